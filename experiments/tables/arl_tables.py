"""The tables on OGBench: the ARL paper's, and our additions to them."""

import functools
from statistics import fmean

from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.tasks import TASKS, Task
from experiments.arl_runs.scoring import CAUSES
from experiments.configs.presets import Changes
from experiments.tables.cells import Cell
from experiments.tables.specs import EntrySpec, Grid, TableSpec, grid
from experiments.tables.statistics import Summary, bootstrapped_mean
from experiments.tables.tiers import POINT_MAZES, Tier

AGENTS = {name: name.lower() for name in ("IQL", "HIQL1vr", "HIQL2v", "HIQL2vr", "ARLi", "ARLe")}
RELATIVE = ("ARLi", "ARLe")
PAPERS_TASKS = {
    name.removesuffix("-v0"): task
    for name, task in TASKS.items()
    if not {"medium", "large", "single", "noisy"} & set(name.split("-"))
}

_MANIPULATION = {name: task for name, task in PAPERS_TASKS.items() if not task.is_maze}
_SUCCESS = "Success in percent, with 95% bootstrap intervals over seeds."
NO_VALIDATION: Changes = {"eval.validation_episodes": 0}  # our tables show only the test
_CURVE: Changes = {"eval.every": 15, "eval.validation_episodes": 10}
_AT_THE_END: Changes = {"eval.every": 60, "eval.validation_episodes": 40}
_COMPARED_SEEDS = 2
_ANT_MAZES = ("antmaze-giant-navigate-v0", "antmaze-giant-stitch-v0")
# Collecting is slow, so these tasks get less than the official amount of data.
_EPISODES = dict(zip(_ANT_MAZES, (200, 2000), strict=True))
_EPISODES |= {"puzzle-3x3-play-v0": 150, "puzzle-4x4-play-v0": 300}
_BY_GOAL = {f"Goal {goal + 1}": ("success_by_goal", goal) for goal in range(TEST_GOALS)}
MAZE_DIAGNOSIS: dict[str, tuple] = {
    "Success": ("score",),
    "The value leads to the goal": ("maze", "value_leads_to_goal"),
    "The advantage has the right sign": ("maze", "advantage_sign"),
    "The low level succeeds": ("maze", "low_level_success"),
}

_percentages = functools.partial(TableSpec, digits=0)


def arl_tables(tier: Tier) -> list[TableSpec]:
    def by_goal(mazes: bool) -> Grid:
        rows = {
            f"{name}, goal {goal + 1}": (task, goal)
            for name, task in PAPERS_TASKS.items()
            for goal in range(TEST_GOALS)
            if task.is_maze == mazes
        }
        entry = functools.partial(_entry, tier, "success_by_goal")
        return grid(rows, AGENTS, lambda row, agent: entry(row[0], agent, row[1]))

    return [
        _percentages(
            "arl-1",
            "Table 1: success on each task",
            f"{_SUCCESS} With 4 seeds such an interval covers the truth far less often than 95% "
            "of the time. The humanoid mazes need the official data.",
            grid(PAPERS_TASKS, AGENTS, functools.partial(_entry, tier, "score")),
        ),
        _percentages("arl-2", "Table 2: each goal in the mazes", _SUCCESS, by_goal(True)),
        _percentages("arl-3", "Table 3: each goal in manipulation", _SUCCESS, by_goal(False)),
    ]


def arl_additions(tier: Tier) -> list[TableSpec]:
    def compared(preset: str, tasks: tuple[str, ...]) -> Grid:
        def entry(task: Task, agent: str) -> EntrySpec:
            changes = {"agent": agent, "train.epochs": 20} | NO_VALIDATION
            if agent == "iql":
                changes["value_steps"] = 1
            return EntrySpec(tier.addition(preset, task, changes, _COMPARED_SEEDS))

        return grid({name.removesuffix("-v0"): TASKS[name] for name in tasks}, AGENTS, entry)

    def with_mlps(task: Task, agent: str) -> EntrySpec:
        cell = tier.addition("cpu-mlp", task, {"agent": agent} | _AT_THE_END, tier.arl_seeds)
        return EntrySpec(cell, "score", None, bootstrapped_mean)

    mazes = {name.removesuffix("-v0"): TASKS[name] for name in POINT_MAZES}
    return [
        _giant_mazes(tier),
        _manipulation(tier),
        _percentages(
            "arl-mlp",
            "The giant point mazes with plain MLPs",
            f"{_SUCCESS} Each agent has the `cpu-mlp` preset.",
            grid(mazes, AGENTS, with_mlps),
        ),
        *_plan_tables(tier),
        _percentages(
            "arl-graph-search",
            "Graph search",
            "Success in percent. Each agent has the `cpu-graph` preset and 10,000 updates. IQL's "
            "critic values a single action, so it lacks that preset's k-step value.",
            compared("cpu-graph", POINT_MAZES),
        ),
        _percentages(
            "arl-small-puzzle",
            "A puzzle at a small size",
            "Success in percent. Each of the paper's agents has the `cpu` preset, 10,000 updates "
            "and the data of `plan`.",
            compared("cpu", ("puzzle-3x3-play-v0",)),
        ),
        _percentages(
            "arl-random-goals",
            "Random starts and goals",
            f"{_SUCCESS} These are the last validations of Table 1's runs. Random goals are mostly "
            "nearer than the test's, so they can tell apart agents that all fail the test.",
            grid(PAPERS_TASKS, AGENTS, functools.partial(_entry, tier, "random_goals")),
        ),
    ]


def _entry(
    tier: Tier, measure: str, task: Task, agent: str, goal: int | None = None
) -> EntrySpec | None:
    cell = tier.offline(agent, task)
    return EntrySpec(cell, measure, goal, bootstrapped_mean) if cell else None


def measured(cell: Cell | None, measure: tuple) -> EntrySpec | None:
    if cell is None:
        return None
    if measure[0] in ("cpu_seconds", "training_seconds", "peak_memory_mib"):
        # Seeds share one process, so they share one measurement, which has no error of its own.
        return EntrySpec(cell, measure[0], statistic=lambda values: Summary(fmean(values)))
    return EntrySpec(cell, *measure)


def _giant_mazes(tier: Tier) -> TableSpec:
    tasks = [TASKS[name] for name in POINT_MAZES]
    cells: dict[str, Cell | None] = {}
    for task in [*tasks, *(TASKS[name] for name in _ANT_MAZES)]:
        seeds = tier.arl_seeds if task in tasks else _COMPARED_SEEDS
        plus = tier.addition("cpu-plus", task, NO_VALIDATION, seeds, _EPISODES.get(task.name, 0))
        cells[f"ARLi `cpu-plus` on {task.family} {task.style}"] = plus
    cells["ARLi `cpu` on antmaze navigate"] = with_curve(tier, "cpu", "antmaze-giant-navigate", {})
    for task in tasks:
        for label, agent in AGENTS.items():
            row = f"{label} `{tier.arl_preset}` on {task.family} {task.style}"
            cells[row] = tier.offline(agent, task)
    columns = MAZE_DIAGNOSIS | {"CPU seconds a seed": ("cpu_seconds",)}
    return _percentages(
        "arl-giant-mazes",
        "The giant mazes",
        "Success and the diagnosis of each part of an agent, in percent. "
        "`cpu-plus` changes the paper's losses. The times include compiling and testing.",
        grid(cells, columns, measured),
        digits=1,
        timed=True,
    )


def with_curve(tier: Tier, preset: str, task: str, changes: Changes) -> Cell:
    """A cell that also validates as it trains."""
    name, changes = f"{task}-v0", _CURVE | changes
    return tier.addition(preset, TASKS[name], changes, _COMPARED_SEEDS, _EPISODES.get(name, 0))


def _manipulation(tier: Tier) -> TableSpec:
    runs = (("ARLe", "cube-double-play"), ("ARLi", "puzzle-3x3-play"))
    cells = {
        f"{label} on {task}": with_curve(tier, "cpu-plus", task, {"agent": AGENTS[label]})
        for label, task in runs
    }
    columns: dict[str, tuple] = {"Success": ("score",), **_BY_GOAL}
    columns |= {"CPU seconds a seed": ("cpu_seconds",), "Peak memory, MiB": ("peak_memory_mib",)}
    return _percentages(
        "arl-manipulation",
        "Cubes and puzzles",
        "Success in percent, with the `cpu-plus` preset. The times include "
        "compiling, validating and testing.",
        grid(cells, columns, measured),
        timed=True,
    )


def _plan_tables(tier: Tier) -> list[TableSpec]:
    def by_task(columns: dict[str, tuple]) -> Grid:
        cells = {k: tier.addition("plan", task, NO_VALIDATION) for k, task in _MANIPULATION.items()}
        return grid(cells, columns, measured)

    def ablated(changes: Changes, task: Task) -> EntrySpec:
        seeds = _COMPARED_SEEDS if changes else 0
        return EntrySpec(tier.addition("plan", task, NO_VALIDATION | changes, seeds))

    outcomes: dict[str, tuple] = {"Success": ("score",), **_BY_GOAL}
    outcomes |= {f"Failed by the {cause}": ("failures", cause) for cause in CAUSES}
    costs: dict[str, tuple] = {"Training a seed": ("training_seconds",)}
    costs |= {f"The {k} decision": ("decision_seconds", k) for k in ("first", "mean", "longest")}
    costs |= {"Peak memory, MiB": ("peak_memory_mib",)}
    ablations = {
        "`plan`": {},
        "No search": {"search.enabled": False},
        "Options of 25 steps": {"options.fixed_steps": 25},
        "Absolute options": {"options.relative": False},
    }
    two_tasks = {name: _MANIPULATION[name] for name in ("cube-double-play", "puzzle-3x3-play")}
    return [
        _percentages(
            "arl-plan",
            "Search over options",
            "Our agent `plan`, in percent of test episodes. The paper's figure is that of its best "
            "agent, under another protocol: on the official data, with the success rule as "
            "a reward.",
            by_task(outcomes),
        ),
        TableSpec(
            "arl-plan-costs",
            "What `plan` costs",
            "In CPU seconds. The first decision is the median over episodes, and the longest may "
            "include compiling. The memory is that of the process that trains and tests all seeds.",
            by_task(costs),
            timed=True,
        ),
        _percentages(
            "arl-plan-ablations",
            "What `plan` needs",
            "Success in percent. Without search, it takes the option whose outcome ranks best.",
            grid(ablations, two_tasks, ablated),
            reference="`plan`",
        ),
    ]
