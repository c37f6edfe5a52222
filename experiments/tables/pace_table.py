"""Our addition to the paper's tables: what each part of `tuned` is worth on AIM and SOP."""

from experiments.tables.exhibits import Entry, Slot, Table, grid
from experiments.tables.goalzero_tables import PROBLEMS, TUNED
from experiments.tables.tiers import Setting, Tier

WHOLE, NO_SEARCH, EVEN = "GoalZero, tuned", "with no search: its pace", "with even budgets"

_MEASURES = {WHOLE: "score", NO_SEARCH: "simulations@1", EVEN: "evenly"}
_SCARCE = Setting("aim", budget=60, nodes=2500, full_test=True)
_COLUMNS = {
    "AIM": PROBLEMS["AIM"],
    "AIM, N=2,500, K=60": _SCARCE,
    "SOP": PROBLEMS["SOP"],
    "SOP, T=20, K=10": Setting("sop", 20, 10),
    "sop-tight, K=60": Setting("sop-tight", budget=60),
}


def pace_table(tier: Tier) -> Table:
    def slot(row: str, setting: Setting) -> Slot:
        if row in _MEASURES:
            return Entry(tier.learner(TUNED[WHOLE], setting), _MEASURES[row])
        plays = (row == "beam") == (setting.problem != "aim")
        return Entry(tier.planner(row, setting)) if plays else None

    rows = [*_MEASURES, "mean-field", "mean-field-halving", "beam"]
    return Table(
        "goalzero-pace",
        "Our addition: what the pace and the search add on AIM and SOP",
        f"Test returns on {tier.episodes} worlds, at N=500, T=10 and K=70 unless a column says "
        "otherwise. The first three rows have the same weights.",
        grid({row: row for row in rows}, _COLUMNS, slot),
        reference=WHOLE,
    )
