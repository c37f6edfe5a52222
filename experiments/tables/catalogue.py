"""All the tables and figures of a tier, and the cells that they need."""

import dataclasses

from envs.support.validation import unknown
from experiments.tables.arl_additions import arl_additions
from experiments.tables.arl_figures import arl_figures
from experiments.tables.arl_tables import arl_tables
from experiments.tables.cells import POWER_2500, Cell, merge
from experiments.tables.exhibits import Exhibit, Table
from experiments.tables.goalzero_figures import goalzero_figures
from experiments.tables.goalzero_tables import goalzero_tables
from experiments.tables.pace_table import pace_table
from experiments.tables.results import Results
from experiments.tables.tiers import Tier
from experiments.tables.timing_table import timing_table


@dataclasses.dataclass(frozen=True)
class Catalogue:
    tier: Tier
    exhibits: dict[str, Exhibit]

    @classmethod
    def of(cls, tier: Tier, real_graph: bool) -> "Catalogue":
        offline = arl_tables(tier)
        exhibits: list[Exhibit] = [
            timing_table(tier),
            pace_table(tier),
            *goalzero_tables(tier, real_graph),
            *goalzero_figures(tier, real_graph),
            *offline,
            *arl_figures(offline[0]),
            *arl_additions(tier),
        ]
        return cls(tier, {exhibit.name: exhibit for exhibit in exhibits})

    @classmethod
    def for_results(cls, tier: Tier, results: Results, graph_given: bool = False) -> "Catalogue":
        """With Power-2500 if its file is at hand or the results have it; else with its stand-in."""
        real = cls.of(tier, real_graph=True)
        stored = any(c.data == POWER_2500 and results.records(c) for c in real.cells().values())
        return real if graph_given or stored else cls.of(tier, real_graph=False)

    def table(self, name: str) -> Table:
        table = self.exhibits[name]
        assert isinstance(table, Table)
        return table

    def select(self, names: list[str]) -> list[str]:
        """Full names. `3` stands for goalzero-3, and `arl` for all that begin so."""
        chosen = []
        for name in names:
            whole = [known for known in self.exhibits if known in (name, f"goalzero-{name}")]
            if not (found := whole or [k for k in self.exhibits if k.startswith(f"{name}-")]):
                raise unknown("table", name, self.exhibits)
            chosen += found
        return list(dict.fromkeys(chosen))

    def cells(self, names: list[str] | None = None) -> dict[str, Cell]:
        """In the order of `names`. A cell always runs with all that any table asks of it."""
        everything = merge(e.request for shown in self.exhibits.values() for e in shown.entries)
        entries = (
            entry for name in names or self.exhibits for entry in self.exhibits[name].entries
        )
        return {entry.cell.key: everything[entry.cell.key] for entry in entries}
