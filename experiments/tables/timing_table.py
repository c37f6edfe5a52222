"""Our addition to the paper's tables: what search is worth where the optimum is known."""

from experiments.tables.exhibits import Entry, Slot, Table, grid
from experiments.tables.statistics import mean_and_error, worst_seed
from experiments.tables.tiers import TIMING, Method, Setting, Tier

_TUNED = Method(preset="tuned")
_WORST = "Its worst seed"
# Each row's learner or planner, and the measure.
_ROWS: dict[str, tuple[Method | str, str]] = {
    "`optimal`": ("optimal", "score"),
    "GoalZero, tuned: 64 simulations": (_TUNED, "score"),
    _WORST: (_TUNED, "score"),
    "The same weights, with 256 simulations": (_TUNED, "simulations@256"),
    "with 16": (_TUNED, "simulations@16"),
    "with 4": (_TUNED, "simulations@4"),
    "with no search: the prior's first choice": (_TUNED, "simulations@1"),
    "with even budgets": (_TUNED, "evenly"),
    "even-learned, tuned": (Method("even-learned", preset="tuned"), "score"),
    "`best-first`": ("best-first", "score"),
    "`fixed-plan`": ("fixed-plan", "score"),
    "`greedy`": ("greedy", "score"),
    "`random`": ("random", "score"),
}
_ON_MARKET_ALONE = {"best-first", "fixed-plan", *(f"simulations@{n}" for n in (4, 16, 256))}


def timing_table(tier: Tier) -> Table:
    def slot(row: str, setting: Setting) -> Slot:
        who, measure = _ROWS[row]
        if setting.problem != "market" and {who, measure} & _ON_MARKET_ALONE:
            return None
        cell = tier.planner(who, setting) if isinstance(who, str) else tier.learner(who, setting)
        statistic = worst_seed if row == _WORST else mean_and_error
        optimum = Entry(tier.planner("optimal", setting))
        return Entry(cell, measure, statistic=statistic, percent_of=optimum)

    return Table(
        "goalzero-timing",
        "Our addition: problems in which timing decides",
        f"Test returns in percent of the exact planner's, on the same {10 * tier.episodes:,} "
        "worlds. All three problems get the same settings.",
        grid({row: row for row in _ROWS}, {name: Setting(name) for name in TIMING}, slot),
        digits=1,
    )
