"""How large the runs are. A tier makes a cell of a method and a setting."""

import dataclasses
import functools
from typing import Any

from envs import Env
from envs.ogbench.collection import can_collect
from envs.ogbench.tasks import TASKS, Task
from envs.support.validation import validate
from experiments.arl_runs import config as offline
from experiments.cli.goalzero_config import read_run_config
from experiments.configs import arl
from experiments.configs.presets import Changes
from experiments.runner.job import Settings
from experiments.tables import cells
from experiments.tables.cells import OFFICIAL, POWER_2500, Cell
from experiments.tables.specs import EntrySpec

TIMING = ("market", "repairs", "orchard")  # Timing decides these. They keep their own sizes.

_STANDARD_NODES = 500
_EPISODES_FOR_ADDITIONS = {"cube": 100, "scene": 100, "puzzle": 50}
_PROBLEM_OF_PLANNER = {"mean-field": "aim", "mean-field-halving": "aim", "rr-greedy": "aim"}
_PROBLEM_OF_PLANNER |= {"average-score": "aim", "greedy": "sop", "beam": "sop"}
POINT_MAZES = ("pointmaze-giant-navigate-v0", "pointmaze-giant-stitch-v0")


@dataclasses.dataclass(frozen=True)
class Setting:
    problem: str
    horizon: int = 10
    budget: int = 70
    nodes: int = _STANDARD_NODES
    graph: str = ""  # POWER_2500, or a generator's name
    full_test: bool = False  # test on as many worlds as at N=500

    @property
    def data(self) -> str:
        return POWER_2500 if self.graph == POWER_2500 else ""

    def __str__(self) -> str:
        if self.problem in TIMING:
            return self.problem
        return f"{self.graph or self.problem} N={self.nodes} T={self.horizon} K={self.budget}"


@dataclasses.dataclass(frozen=True)
class Method:
    agent: str = "goalzero"
    variant: str = ""
    preset: str = ""  # empty means the tier's
    changes: tuple[tuple[str, Any], ...] = ()  # to the preset, by dotted key


@dataclasses.dataclass(frozen=True)
class PlannerConfig:
    env: Env
    episodes: int


@dataclasses.dataclass(frozen=True)
class Tier:
    name: str
    about: str
    preset: str
    seeds: int
    minor_seeds: int  # for Tables 6 to 11, for `plan`, and for `paper` beside a smaller preset
    episodes: int  # test episodes
    large_episodes: int  # test episodes above N=500
    arl_preset: str
    arl_seeds: int
    arl_changes: tuple[tuple[str, Any], ...] = ()
    arl_tasks: tuple[str, ...] = ()  # on collected data; empty means all tasks, on official data
    arl_episodes: int = 0  # episodes to collect; 0 collects as many as the official data has

    @property
    def is_toy(self) -> bool:
        return self.preset == "smoke"

    def nodes(self, nodes: int) -> int:
        """The size of instance that stands for one of the paper's sizes in this tier."""
        return max(nodes // 25, 30) if self.is_toy else nodes

    def entry(
        self, method: Method | str, setting: Setting, seeds: int = 0, measure: str = "score"
    ) -> EntrySpec | None:
        """`method` is a learner or a planner's name. None if it cannot play the problem."""
        if isinstance(method, Method):
            return EntrySpec(self.learner(method, setting, seeds), measure)
        plays = setting.problem.startswith(_PROBLEM_OF_PLANNER.get(method, ""))
        return EntrySpec(self.planner(method, setting)) if plays else None

    def learner(self, method: Method, setting: Setting, seeds: int = 0) -> Cell:
        preset = self.preset if self.is_toy else method.preset or self.preset
        with_variant = "+".join(filter(None, [preset, method.variant]))
        own = dict(method.changes)
        if (method.agent, setting.problem) == ("budget-schedule", "aim"):
            own.setdefault("search.considered", 3)  # to measure the search that its preset omits
        changes = self._env(setting) | self._evaluation(setting) | own
        if setting.graph and preset == "paper-small":
            changes["train_env.generator"] = "power-law"
        config = _config(f"{setting.problem}:{with_variant}", method.agent, *changes.items())
        words = [config.agent, with_variant, *(f"{key}={value}" for key, value in own.items())]
        name, seeds = f"{' '.join(words)} on {setting}", seeds or self.seeds
        cost = cells.learner_seconds(preset, method.agent, setting.nodes, seeds)
        return Cell("goalzero-train", config.agent, name, config, setting.data, seeds, cost)

    def planner(self, name: str, setting: Setting) -> Cell:
        env = self.learner(Method(), setting).config.env
        config = PlannerConfig(env, self._evaluation(setting)["eval.test_episodes"])
        cost = cells.planner_seconds(name, setting.nodes, config.episodes)
        return Cell("planner", name, f"{name} on {setting}", config, setting.data, 1, cost)

    def offline(self, agent: str, task: Task) -> Cell | None:
        """A cell of the ARL paper's tables, or None if this tier leaves the task out."""
        if self.arl_tasks and not (task.name in self.arl_tasks and can_collect(task)):
            return None
        changes = {"agent": agent, **dict(self.arl_changes)}
        return self._offline_cell(self.arl_preset, task, changes, self.arl_seeds, self.arl_episodes)

    def addition(
        self, preset: str, task: Task, changes: Changes, seeds: int = 0, episodes: int = 0
    ) -> Cell:
        """A cell of one of our own tables on OGBench. Its preset is the same in every real tier."""
        episodes = episodes or _EPISODES_FOR_ADDITIONS.get(task.family, task.episodes)
        if self.is_toy:
            preset, episodes = "plan-smoke" if preset == "plan" else "smoke", self.arl_episodes
            changes = {k: v for k, v in changes.items() if not k.startswith(("train.", "eval."))}
            changes |= dict(self.arl_changes)
            if preset == "plan-smoke":  # one episode of any other task has too few options
                task = TASKS["cube-single-play-v0"]
        return self._offline_cell(preset, task, changes, seeds or self.minor_seeds, episodes)

    def _offline_cell(
        self, preset: str, task: Task, changes: Changes, seeds: int, episodes: int
    ) -> Cell:
        config = _offline_config(preset, task.name, *changes.items())
        unnamed = ("agent", "eval.", "train.epochs")
        variant = [f"{k}={v}" for k, v in changes.items() if not k.startswith(unnamed)]
        name = " ".join([*dict.fromkeys([config.agent, preset]), *variant, "on", task.name])
        data = f"collected {episodes or task.episodes}" if self.arl_tasks else OFFICIAL
        cost = cells.offline_seconds(preset, seeds)
        return Cell("arl-train", config.agent, name, config, data, seeds, cost)

    def _env(self, setting: Setting) -> Changes:
        if setting.problem in TIMING:
            return {}
        changes: Changes = {"env.num_nodes": self.nodes(setting.nodes)}
        if not self.is_toy:
            changes |= {"env.horizon": setting.horizon, "env.budget": setting.budget}
        if setting.graph not in ("", POWER_2500):
            changes["env.generator"] = setting.graph
        return changes

    def _evaluation(self, setting: Setting) -> Changes:
        if setting.problem in TIMING:
            return {"eval.test_episodes": 10 * self.episodes}
        if setting.nodes <= _STANDARD_NODES:
            return {"eval.test_episodes": self.episodes}
        episodes = self.episodes if setting.full_test else self.large_episodes
        return {"eval.test_episodes": episodes, "eval.validation_episodes": max(episodes // 6, 1)}


@functools.cache
def _config(spec: str, agent: str, *changes: tuple[str, Any]) -> Settings:
    return read_run_config(None, spec, {"agent": agent} | {k: str(v) for k, v in changes})


@functools.cache
def _offline_config(preset: str, task: str, *changes: tuple[str, Any]) -> Settings:
    config = arl.get_config(preset, task)
    config.update_from_flattened_dict(dict(changes))
    return validate(offline.config_class(config.to_dict()), config.to_dict())


TIERS = {
    "smoke": Tier(
        name="smoke",
        about="Every setting shrinks to a toy and every learner runs the `smoke` preset, whatever "
        "a row or a column is called. The figures are real, and mean nothing.",
        preset="smoke",
        seeds=2,
        minor_seeds=2,
        episodes=8,
        large_episodes=4,
        arl_preset="smoke",
        arl_seeds=2,
        arl_changes=(("eval.max_steps", 10),),
        arl_tasks=tuple(TASKS),
        arl_episodes=1,
    ),
    "cpu": Tier(
        name="cpu",
        about="Unless a row names another preset, GoalZero and its baselines run `paper-small`: "
        "the paper's algorithm with narrow networks, trained on small instances and scored at the "
        "table's own N. ARL's agents run the `cpu` preset, on data that we collected.",
        preset="paper-small",
        seeds=5,
        minor_seeds=3,
        episodes=200,
        large_episodes=48,
        arl_preset="cpu",
        arl_seeds=4,
        arl_changes=(("eval.every", 15), ("eval.validation_episodes", 20)),
        arl_tasks=POINT_MAZES,
    ),
    "paper": Tier(
        name="paper",
        about="Unless a row names another preset, every learner runs `paper`, and ARL's agents "
        "train on the official data.",
        preset="paper",
        seeds=10,
        minor_seeds=10,
        episodes=500,
        large_episodes=200,
        arl_preset="paper",
        arl_seeds=4,
    ),
}
