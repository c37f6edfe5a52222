"""All the tables and figures of a tier, and the cells that they need."""

import dataclasses

from envs.support.validation import unknown
from experiments.tables.arl_comparison import arl_comparison
from experiments.tables.arl_figures import arl_figures
from experiments.tables.arl_tables import arl_additions, arl_tables
from experiments.tables.cells import Cell
from experiments.tables.goalzero_additions import goalzero_additions
from experiments.tables.goalzero_figures import goalzero_figures
from experiments.tables.goalzero_tables import goalzero_tables
from experiments.tables.model_tables import model_tables
from experiments.tables.noise_tables import noise_tables
from experiments.tables.specs import Spec, TableSpec
from experiments.tables.tiers import Tier


class Catalogue:
    def __init__(self, tier: Tier, real_graph: bool) -> None:
        """Without `real_graph`, a generated graph stands in for Power-2500."""
        offline = arl_tables(tier)
        self.tier = tier
        self.sections: dict[str, list[Spec]] = {
            "goalzero": [*goalzero_tables(tier, real_graph), *goalzero_figures(tier, real_graph)],
            "arl": [*offline, *arl_figures(offline[0])],
            "goalzero_additions": [*goalzero_additions(tier, real_graph), *model_tables(tier)],
            "arl_additions": [*arl_comparison(tier), *arl_additions(tier), *noise_tables(tier)],
        }
        self.specs = {spec.name: spec for section in self.sections.values() for spec in section}
        self.tables = {name: s for name, s in self.specs.items() if isinstance(s, TableSpec)}

    def select(self, names: list[str]) -> list[str]:
        """Completes names: `3` stands for goalzero-3, and `arl` for all that begin with it."""
        chosen = []
        for name in names:
            whole = [known for known in self.specs if known in (name, f"goalzero-{name}")]
            if not (found := whole or [k for k in self.specs if k.startswith(f"{name}-")]):
                raise unknown("table", name, self.specs)
            chosen += found
        return chosen

    def cells(self, names: list[str] | None = None) -> dict[str, Cell]:
        """The named specs' cells by key, each with the seeds and measures that any spec asks."""
        merged: dict[str, Cell] = {}
        for spec in self.specs.values():
            for entry in spec.entries:
                known = merged.get(entry.cell.key, entry.cell)
                larger = max(known, entry.cell, key=lambda cell: cell.seeds)
                measures = known.measures | entry.extra_measures
                merged[entry.cell.key] = dataclasses.replace(larger, measures=measures)
        keys = [e.cell.key for name in names or self.specs for e in self.specs[name].entries]
        return {key: merged[key] for key in keys}
