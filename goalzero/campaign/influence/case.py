"""A campaign on a user's network: its options, its planners, and what can be observed."""

import dataclasses
import functools
from typing import Any, ClassVar, Self

import numpy as np

from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import Benchmark, Outcome, case_fields, plural
from goalzero.campaign.influence import reasons
from goalzero.campaign.influence.drawing import draw_spread
from goalzero.campaign.influence.options import (
    ROSTERS,
    changed,
    check_costs,
    with_people,
    with_ties,
)
from goalzero.campaign.influence.rr_greedy import SCHEDULES, rr_greedy
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState
from goalzero.campaign.influence.simple_rule import value_per_cost
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.roster import with_roster

# `auto` tries the compiled policies only on networks of about the size that they were made for.
_MOST_NODES, _MOST_WORK = 600, 10**7  # the work is picks times nodes and arcs


@case_fields
class InfluenceCase(InfluenceRules):
    source = Network
    options: ClassVar = [*ROSTERS, "money", "reached", "active", "excluded"]
    amendable: ClassVar = [*ROSTERS, "money", "people", "ties", "excluded", "included"]
    addition = "ties"
    simple_rule = "value-per-cost"
    planners: ClassVar = {
        f"rr-greedy-{schedule}": functools.partial(rr_greedy, schedule) for schedule in SCHEDULES
    } | {simple_rule: value_per_cost}
    families = ("rr-greedy",)
    draw_report = staticmethod(draw_spread)

    @classmethod
    def set_up(cls, network: Network, options: Json, encoding: str | None) -> tuple[Self, Labels]:
        network = with_roster(network, _rosters(options), encoding)
        labels, count = Labels(network.labels, encoding), len(network.labels)
        labels.notes += network.notes
        uncapped = "money" in options and "budget" not in options
        arcs = ("tails", "heads", "probabilities", "by_in_degree")
        fields = {name: getattr(network, name) for name in arcs}
        fields |= {name: labels.mask(options.pop(name, ())) for name in ("reached", "active")}
        fields |= {"horizon": 10, "budget": count if uncapped else 10, "uncapped": uncapped}
        case = cls(**changed(fields | {"values": np.ones(count)}, labels, options))
        check_costs(case.costs, case.first_morning().open_to_picks, labels)
        return case, labels

    def amend(
        self, morning: InfluenceState, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        fields, labels = with_people(self.fields(), labels, options.pop("people", ()))
        known = Network(labels.names, self.tails, self.heads, self.probabilities, notes=[])
        listed = with_roster(known, _rosters(options), labels.encoding).labels
        fields, labels = with_people(fields, labels, listed[len(labels.names) :])
        if "ties" in options:
            fields = with_ties(fields, labels, options.pop("ties"), reading)
        fields["uncapped"] = self.uncapped and "budget" not in options
        fields["budget"] = len(labels.names) if self.uncapped else self.budget
        case = type(self)(**changed(fields, labels, options))
        case.check_amended(morning)
        if case.money_left(morning) < 0:
            raise InputError(
                f"money={case.money:g}: it counts from day 1, and {morning.spent:,.12g} is spent"
            )
        check_costs(case.costs, case.carried(morning, self).open_to_picks, labels)
        return case, labels

    def carried(self, morning: InfluenceState, before: Self) -> InfluenceState:
        new = (0, self.values.size - before.values.size)
        inactive = np.pad(morning.inactive, new, constant_values=True)
        return dataclasses.replace(
            morning,
            budget_left=int(inactive.sum()) if self.uncapped else self.budget - morning.asked,
            inactive=inactive,
            active=np.pad(morning.active, new),
            barred=np.pad(morning.barred & ~before.excluded, new) | self.excluded,
        )

    @classmethod
    def from_benchmark(cls, env: Any, graph: Any) -> Self:
        real = np.asarray(graph.tails) < graph.num_nodes
        arcs = (np.asarray(part)[real] for part in (graph.tails, graph.heads, graph.probabilities))
        network = Network([""] * graph.num_nodes, *arcs, notes=[])  # type: ignore[misc]
        return cls.set_up(network, {"horizon": env.horizon, "budget": env.budget}, None)[0]

    @staticmethod
    def morning_of(state: Any) -> InfluenceState:
        masks = np.array([state.inactive, state.active, np.zeros_like(state.active)])
        return InfluenceState(int(state.day), int(state.budget_left), 0, *masks)

    def as_benchmark(self) -> Benchmark:
        from goalzero.campaign.influence.benchmark import as_benchmark  # it imports JAX

        return as_benchmark(self)

    def candidates(self, morning: InfluenceState) -> list[str]:
        order = ["brisk", "even", "early"] if self.money is None else ["front", "brisk", "early"]
        names = [f"rr-greedy-{name}" for name in order[: 3 if self.days_left(morning) > 1 else 1]]
        work = min(self.budget, self.values.size) * self.size
        if self.priced or self.values.size > _MOST_NODES or work > _MOST_WORK:
            return [*names, self.simple_rule]
        return [*names, "mean-field", "goalzero", "average-score"]

    def ignored_by(self, policy: str) -> str | None:
        if policy in self.planners or policy in self.families or not self.priced:
            return None
        return "attendance" if self.money is None else "money"

    def observe(
        self, morning: InfluenceState, outcome: Outcome, labels: Labels
    ) -> tuple[InfluenceState, Json]:
        picks, joined, declined, profits = outcome
        if profits:
            raise InputError("profits are for a map; on a network, say who was activated")
        asked = picks + declined
        labels.refuse((n for n in asked + joined if not morning.inactive[n]), "was already reached")
        labels.refuse((n for n in asked if self.excluded[n]), "is excluded from picks")
        twice = sorted({*picks} & {*joined, *declined})
        labels.refuse(twice, "is chosen, so cannot be listed again")
        check_costs(self.costs, self.mask(asked), labels)
        if self.money_left(morning, asked) < 0:
            raise InputError(
                f"that costs {self.cost_of(asked):,.12g}, and {self.money_left(morning):,.12g} is "
                "left; if more was spent, amend the money first"
            )
        stored = {"activated": labels.named(joined), "declined": labels.named(declined)}
        return self.end_day(morning, picks, joined, declined), stored

    def describe(self, morning: InfluenceState, picks: list[int], labels: Labels) -> str:
        cost = f", for {self.cost_of(picks):,.12g}" * (self.costs is not None)
        left = morning.budget_left - len(picks)
        if self.money is not None:
            money = f"{self.money_left(morning, picks):,.12g} of the money"
            left = money + f" and {plural(left, 'pick')}" * (not self.uncapped)  # type: ignore[assignment]
        return f"{plural(len(picks), 'pick')}{cost}. That leaves {left}."

    def explain(
        self, morning: InfluenceState, picks: list[int], labels: Labels, random: np.random.Generator
    ) -> Json:
        return reasons.explain(self, morning, picks, labels, random)

    def day_facts(self, morning: InfluenceState, picks: list[int], labels: Labels) -> Json:
        return {} if self.costs is None else {"costs": self.costs[picks].tolist()}

    def accounts(self, morning: InfluenceState) -> Json:
        spent = {} if self.costs is None else {"money_spent": morning.spent}
        return spent | ({} if self.money is None else {"money_left": self.money_left(morning)})


def _rosters(options: Json) -> Json:
    return {wanted: options[name] for name, wanted in ROSTERS.items() if name in options}
