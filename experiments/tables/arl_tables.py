"""The ARL paper's tables, as declarations of their cells."""

import functools

from envs.ogbench.goals import TEST_GOALS
from envs.ogbench.tasks import TASKS, Task
from experiments.tables.exhibits import Entry, Slot, Table, grid
from experiments.tables.statistics import bootstrapped_mean
from experiments.tables.tiers import Tier

AGENTS = {name: name.lower() for name in ("IQL", "HIQL1vr", "HIQL2v", "HIQL2vr", "ARLi", "ARLe")}
RELATIVE = ("ARLi", "ARLe")
PAPERS_TASKS = {
    name.removesuffix("-v0"): task
    for name, task in TASKS.items()
    if not {"medium", "large", "single"} & set(name.split("-"))
}

_INTERVALS = "with 95% bootstrap intervals over seeds"


def arl_tables(tier: Tier) -> list[Table]:
    def slot(task: Task, agent: str, measure: str = "score", part: int | None = None) -> Slot:
        cell = tier.offline(agent, task)
        return cell if isinstance(cell, str) else Entry(cell, measure, part, bootstrapped_mean)

    def by_goal(number: int, what: str, mazes: bool) -> Table:
        rows = {
            f"{name}, goal {goal + 1}": (task, goal)
            for name, task in PAPERS_TASKS.items()
            for goal in range(TEST_GOALS)
            if task.is_maze == mazes
        }
        return Table(
            f"arl-{number}",
            f"Table {number}: each goal in {what}",
            f"Success in percent, {_INTERVALS}. Table 1 has each task's mean.",
            grid(rows, AGENTS, lambda row, agent: slot(row[0], agent, "success_by_goal", row[1])),
            digits=0,
        )

    run = {
        name: task for name, task in PAPERS_TASKS.items() if isinstance(slot(task, "iql"), Entry)
    }
    return [
        Table(
            "arl-1",
            "Table 1: success on each task",
            f"In percent, over the five test goals, {_INTERVALS}. With 4 seeds such an interval "
            "covers the truth far less often than 95% of the time.",
            grid(PAPERS_TASKS, AGENTS, slot),
            digits=0,
        ),
        by_goal(2, "the mazes", mazes=True),
        by_goal(3, "manipulation", mazes=False),
        Table(
            "arl-random-goals",
            "Our addition: success from random starts to random goals",
            f"The last validation, in percent, {_INTERVALS}. These goals are mostly nearer than "
            "the test's, so they can tell agents apart that all fail those.",
            grid(run, AGENTS, functools.partial(slot, measure="random_goals")),
            digits=0,
        ),
    ]
