"""Our own tables on OGBench: search over options, and ARL beside baselines of equal means."""

from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.tasks import TASKS, Task
from experiments.arl_runs.plan_job import CAUSES
from experiments.configs.presets import Changes
from experiments.tables.arl_tables import AGENTS, PAPERS_TASKS
from experiments.tables.cells import Cell
from experiments.tables.exhibits import Entry, Table, grid
from experiments.tables.tiers import POINT_MAZES, Tier

MANIPULATION = {name: task for name, task in PAPERS_TASKS.items() if not task.is_maze}

_NO_VALIDATION: Changes = {"eval.validation_episodes": 0}  # a table shows only the test
_ABLATIONS: dict[str, Changes] = {
    "`plan`": {},
    "No search": {"search.enabled": False},
    "Options of 25 steps": {"options.fixed_steps": 25},
    "Absolute options": {"options.relative": False},
}
_ABLATED = ("cube-double-play", "puzzle-3x3-play")
_SHORT: Changes = {"train.epochs": 20}  # 10,000 updates
_COMPARED_SEEDS = 2

_Figure = tuple[str, str | int | None]  # a measure, and its part


def arl_additions(tier: Tier) -> list[Table]:
    return [*_plan_tables(tier), *_comparisons(tier)]


def plan_cell(tier: Tier, task: Task, changes: Changes | None = None) -> Cell:
    seeds = _COMPARED_SEEDS if changes else 0
    return tier.addition("plan", task, _NO_VALIDATION | (changes or {}), seeds)


def _plan_tables(tier: Tier) -> list[Table]:
    def by_task(columns: dict[str, _Figure]) -> dict:
        return grid(MANIPULATION, columns, lambda task, what: Entry(plan_cell(tier, task), *what))

    outcomes: dict[str, _Figure] = {"Success": ("score", None)}
    outcomes |= {f"Goal {goal + 1}": ("success_by_goal", goal) for goal in range(TEST_GOALS)}
    outcomes |= {f"Failed by the {cause}": ("failures", cause) for cause in CAUSES}
    costs: dict[str, _Figure] = {
        "Training a seed": ("training_seconds", None),
        "The first decision": ("decision_seconds", "first"),
        "The mean decision": ("decision_seconds", "mean"),
        "The longest": ("decision_seconds", "longest"),
        "Peak memory, MiB": ("peak_memory_mib", None),
    }
    ablated = {name: MANIPULATION[name] for name in _ABLATED}
    return [
        Table(
            "arl-plan",
            "Our addition: search over relative options",
            "The agent `plan`, in percent of test episodes. The paper's figure is that of its best "
            "agent, under another protocol: on the official data, with the success rule as "
            "a reward.",
            by_task(outcomes),
            digits=0,
        ),
        Table(
            "arl-plan-costs",
            "What `plan` costs",
            "In CPU seconds. The first decision is the median over episodes, and the longest may "
            "include compiling. The memory is that of the process that trains and tests all seeds.",
            by_task(costs),
            timed=True,
        ),
        Table(
            "arl-plan-ablations",
            "What `plan` needs",
            "Success in percent. Without search, it takes the option whose outcome ranks best.",
            grid(_ABLATIONS, ablated, lambda changes, task: Entry(plan_cell(tier, task, changes))),
            reference="`plan`",
            digits=0,
        ),
    ]


def _comparisons(tier: Tier) -> list[Table]:
    def compared(preset: str, tasks: tuple[str, ...]) -> dict:
        def slot(task: Task, agent: str) -> Entry:
            changes = {"agent": agent} | _SHORT | _NO_VALIDATION
            if agent == "iql":
                changes["value_steps"] = 1
            return Entry(tier.addition(preset, task, changes, _COMPARED_SEEDS))

        return grid({name.removesuffix("-v0"): TASKS[name] for name in tasks}, AGENTS, slot)

    return [
        Table(
            "arl-small-puzzle",
            "Our addition: the paper's agents on a puzzle, at an equal small size",
            "Success in percent. Each has the `cpu` preset, 10,000 updates and the data of `plan`.",
            compared("cpu", ("puzzle-3x3-play-v0",)),
            digits=0,
        ),
        Table(
            "arl-graph-search",
            "Our addition: every agent with graph search",
            "Success in percent. Each has the `cpu-plus` preset and 10,000 updates. IQL's critic "
            "values a single action, so it lacks that preset's k-step value.",
            compared("cpu-plus", POINT_MAZES),
            digits=0,
        ),
    ]
