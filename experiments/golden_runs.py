"""A tiny run of every agent and planner, whose figures show when an algorithm has changed.

  python -m experiments.golden_runs NAME ...

records those runs anew in results/golden.json. Do that only for a change that is meant, and raise
the method's version in experiments/tables/cells.py too, so that its cells in the tables run again.
"""

import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from absl import flags

from envs import Split
from envs.ogbench.collection import collect_dataset
from envs.support.compiling import quick_jit
from envs.support.files import write_atomically
from envs.support.validation import flatten, unknown, validate
from experiments.arl_runs import job as arl_job
from experiments.arl_runs.config import config_class
from experiments.cli.command import as_main
from experiments.cli.goalzero_config import read_run_config
from experiments.configs import aim, any_problem, arl, sop
from experiments.goalzero_runs.config import make_run_config
from experiments.goalzero_runs.job import make_job
from experiments.goalzero_runs.players import make_player
from experiments.runner.job import Job, PyTree
from experiments.runner.seeds import SeedAxis, unstack
from goalzero.core.agent import run_phases

FILE = Path(__file__).parents[1] / "results" / "golden.json"
TOLERANCE = 2e-3  # It allows for another machine's rounding.

Figures = dict[str, float]

_PROBLEMS: dict[str, Any] = {"aim": aim, "sop": sop, "market": any_problem}
# The preset of each agent of goalzero-train.
_PRESETS = {
    "goalzero": "aim:paper-small",
    "even-learned": "aim:tuned",
    **dict.fromkeys(["budget-schedule", "ws-option"], "sop:tuned"),
    "model-search": "market:learned-model",
    **dict.fromkeys(["rollout-search", "even-patient"], "market:tuned"),
    **dict.fromkeys(
        ["subgoal-dqn", "flat-dqn", "flat-muzero", "director", "ga"], "sop:paper-small"
    ),
}
AGENTS = [*_PRESETS, "iql", "hiql1vr", "hiql2v", "hiql2vr", "arli", "arle", "plan"]
PLANNERS = [
    *(
        f"aim:{days}-{rule}"
        for days in ("average", "normal", "static")
        for rule in ("degree", "score")
    ),
    *("aim:mean-field", "aim:rr-greedy", "sop:greedy", "sop:beam"),
    "market:optimal",
]

_TINY = {
    "train.epochs": 2,
    "train.games": 4,
    "train.replay_games": 8,
    "train_env.pool": 4,
    "train_env.num_nodes": 0,
    "high.encoder.width": 4,
    "high.latent": 8,
    "high.hidden": 8,
    "high.unroll": 1,
    "high.updates": 2,
    "high.batch": 2,
    "search.simulations": 4,
    "low.torso.width": 16,
    "low.hidden": 8,
    "low.updates": 2,
    "low.batch": 2,
    "budget.warmup_epochs": 1,
    "schedule.warmup_epochs": 1,
}
_SMALL_SETTING = {"env.num_nodes": 30, "env.horizon": 3, "env.budget": 6}
_SMALLEST_SIZE = 5e-4  # A smaller figure is judged as if it were this large.


def recorded() -> dict[str, Figures]:
    return json.loads(FILE.read_bytes())


def tiny_job(agent: str) -> Job:
    if agent not in _PRESETS:
        return _tiny_arl_job(agent)
    problem, preset = _PRESETS[agent].split(":")
    values = _PROBLEMS[problem].get_config(preset, agent)
    changes = _TINY if problem == "market" else _TINY | _SMALL_SETTING
    fields = dict(flatten(values.to_dict()))
    values.update_from_flattened_dict({k: v for k, v in changes.items() if k in fields})
    config = make_run_config(values.to_dict())
    return make_job(config, config.env.instances())


def whole_run(job: Job, seeds: int) -> Callable[[np.ndarray, PyTree], Any]:
    """A function from (seeds, data) to each seed's metrics of the last epoch."""

    def run(seed: jax.Array, data: PyTree) -> dict:
        start = job.init(jax.random.key(seed), data)
        _, metrics = jax.lax.scan(
            lambda state, _: run_phases(job.phases, state, data), start, length=job.epochs
        )
        return {name: values[-1] for name, values in metrics.items()}

    return SeedAxis(seeds, "auto", 1).map(run)


def figures_of(name: str, seeds: int = 1) -> Figures:
    """A planner's score, or the figures of an agent's first seed."""
    if name in PLANNERS:
        problem, planner = name.split(":")
        env = read_run_config(None, f"{problem}:smoke", {}).env
        episodes = 80 if planner == "optimal" else 8
        return {
            "score": float(make_player(planner, env, env.instances())(Split.TEST, episodes).mean())
        }
    job = tiny_job(name)
    metrics = unstack(quick_jit(whole_run(job, seeds))(np.arange(seeds), job.data))[0]
    return {
        k: float(v) for k, v in metrics.items() if k.startswith(("loss/", "train/", "schedule/"))
    }


def largest_gap(figures: Figures, reference: Figures) -> tuple[str, float]:
    """The figure that differs most for its size, and by how much. A new one does not count."""

    def gap(name: str) -> float:
        new, old = figures.get(name, math.nan), reference[name]
        size = max(abs(old), abs(new), _SMALLEST_SIZE)
        return abs(new - old) / size if math.isfinite(new) else math.inf

    name = max(reference, key=gap)
    return name, gap(name)


def _tiny_arl_job(agent: str) -> Job:
    if agent == "plan":
        values = arl.get_config("plan-smoke", "cube-single-play-v0").to_dict()
    else:
        values = arl.get_config("smoke", "pointmaze-giant-navigate-v0").to_dict()
        # Raw coordinates saturate GELU, and Adam then magnifies the compiler's rounding.
        values |= {"agent": agent, "standardise": True}
    config: Any = validate(config_class(values), values)
    with tempfile.TemporaryDirectory() as folder:
        dataset = collect_dataset(config.ogbench_task, Path(folder), 1, seed=0, workers=1)
        return arl_job.make_job(config, dataset)


def _record(*names: str) -> None:
    figures = recorded()
    for name in names:
        if name not in AGENTS + PLANNERS:
            raise unknown("golden run", name, AGENTS + PLANNERS)
        figures[name] = figures_of(name)
    write_atomically(FILE, f"{json.dumps(figures, indent=1)}\n".encode())


main = as_main(_record, flags.FlagValues(), __doc__)

if __name__ == "__main__":
    main()
