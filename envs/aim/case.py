"""A campaign on a user's network: its options, its planners, and what can be observed."""

import functools
from typing import Any, ClassVar, Self

import jax
import numpy as np

from envs.aim.drawing import draw_spread
from envs.aim.graph import Graph
from envs.aim.reverse_reachable import SCHEDULES, rr_greedy
from envs.aim.rules import AimRules, AimState
from envs.aim.spread import Spread, SpreadMorning
from envs.case import Benchmark, Outcome, case_fields
from envs.readers.labels import Labels, updated
from envs.readers.network import Network
from envs.support.validation import InputError, Json

_LISTS = ("reached", "active", "excluded")
_LARGE = 10**7  # picks times nodes and arcs, above which `auto` leaves out the slower planners


@case_fields
class NetworkCase(Spread):
    source = Network
    options: ClassVar = ["values", *_LISTS]
    planners: ClassVar = {
        f"rr-greedy-{schedule}": functools.partial(rr_greedy, schedule) for schedule in SCHEDULES
    }
    families: ClassVar = {"rr-greedy": list(planners)}
    draw_report = staticmethod(draw_spread)

    @classmethod
    def set_up(cls, network: Network, labels: Labels, **options: Any) -> Self:
        values = labels.amounts(options.pop("values", {}), "value")
        masks = {name: labels.mask(options.pop(name, ())) for name in _LISTS}
        rules: Json = {"horizon": 10, "budget": 10} | masks | options
        return cls(
            tails=network.tails,
            heads=network.heads,
            probabilities=network.probabilities,
            values=updated(np.ones(len(network.labels)), values),
            **rules,
        )

    @classmethod
    def from_benchmark(cls, env: AimRules, graph: Graph) -> Self:
        real = np.asarray(graph.tails) < graph.num_nodes
        tails, heads, probabilities = (np.asarray(part)[real] for part in jax.tree.leaves(graph))
        network = Network([""] * graph.num_nodes, tails, heads, probabilities, notes=[])
        return cls.set_up(network, Labels(network.labels), horizon=env.horizon, budget=env.budget)

    @staticmethod
    def morning_of(state: AimState) -> SpreadMorning:
        masks = np.array([state.inactive, state.active, np.zeros_like(state.active)])
        return SpreadMorning(int(state.day), int(state.budget_left), 0, *masks)

    def as_benchmark(self) -> Benchmark:
        """Barred nodes count as removed, and all values as equal."""

        def state_of(now: SpreadMorning) -> AimState:
            fields = (now.day, now.budget_left, now.inactive & ~now.barred, now.active, 0)
            return AimState(*fields)  # type: ignore[arg-type]

        graph = Graph.from_arcs(self.values.size, self.tails, self.heads, self.probabilities)
        return Benchmark({}, graph, np.arange(self.values.size), state_of)

    def candidates(self) -> list[str]:
        schedules = list(self.planners)[: None if self.horizon > 1 else 1]
        small = min(self.budget, self.values.size) * self.size <= _LARGE
        return [*schedules, *["mean-field", "goalzero"] * small, "average-score"]

    def observe(
        self, morning: SpreadMorning, outcome: Outcome, labels: Labels
    ) -> tuple[SpreadMorning, Json]:
        picks, joined, declined, profits = outcome
        if profits:
            raise InputError("profits are for a map; on a network, say who was activated")
        asked = picks + declined
        labels.refuse((n for n in asked + joined if not morning.inactive[n]), "was already reached")
        labels.refuse((n for n in asked if self.excluded[n]), "is excluded from picks")
        twice = sorted({*picks} & {*joined, *declined})
        labels.refuse(twice, "is chosen, so cannot be listed again")
        stored = {"activated": labels.named(joined), "declined": labels.named(declined)}
        return self.end_day(morning, picks, joined, declined), stored
