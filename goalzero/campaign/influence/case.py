"""A campaign on a user's network: its options, its planners, and what can be observed."""

import dataclasses
import functools
from typing import ClassVar, Self

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import Outcome, case_fields, plural
from goalzero.campaign.checker import check_invitations
from goalzero.campaign.influence import reasons
from goalzero.campaign.influence.options import AMOUNTS, apply_options
from goalzero.campaign.influence.rr_greedy import SCHEDULES, rr_greedy
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState
from goalzero.campaign.influence.simple_rule import value_per_cost
from goalzero.campaign.influence.ties import ARC_FIELDS
from goalzero.campaign.labels import Labels

_ANY_TIME = ["horizon", "budget", "daily_cap", *AMOUNTS, "money", "excluded", "probability"]
# `auto` tries the compiled policies only on networks of about the size that they were made for.
_MOST_NODES, _MOST_WORK = 600, 10**7  # the work is picks times nodes and arcs


@case_fields
class InfluenceCase(InfluenceRules):
    source = Network
    options: ClassVar = [*_ANY_TIME, "reached", "active"]
    amendable: ClassVar = [*_ANY_TIME, "people", "ties", "included"]
    file_amendment = "ties"
    simple_rule = "value-per-cost"
    planners: ClassVar = {
        f"rr-greedy-{name}": functools.partial(rr_greedy, schedule)
        for name, schedule in SCHEDULES.items()
    } | {simple_rule: value_per_cost}
    families = ("rr-greedy",)
    plans_ahead = False
    explain = reasons.explain
    check_plan = check_invitations

    @classmethod
    def from_source(cls, network: Network, labels: Labels, options: Json) -> Self:
        count, uncapped = len(network.labels), "money" in options
        fields: Json = dict.fromkeys(("reached", "active", "excluded"), np.zeros(count, bool))
        fields |= {name: getattr(network, name) for name in ARC_FIELDS}
        return cls(horizon=10, budget=10, uncapped=uncapped, values=np.ones(count), **fields)

    def with_options(
        self, state: InfluenceState, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        fields, labels = apply_options(self.fields(), labels, options, reading)
        return type(self)(**fields), labels

    def carry_over(self, state: InfluenceState, before: Self) -> InfluenceState:
        new = (0, self.values.size - before.values.size)
        inactive = np.pad(state.inactive, new, constant_values=True)
        return dataclasses.replace(
            state,
            budget_left=int(inactive.sum()) if self.uncapped else self.budget - state.picks_used,
            inactive=inactive,
            active=np.pad(state.active, new),
            barred=self.mask(list(state.declined)) | self.excluded,
            plan=(),
            plan_is_current=False,
        )

    def check(self, state: InfluenceState, labels: Labels) -> None:
        super().check(state, labels)
        if self.money is not None and self.costs is None:
            raise InputError("money needs costs: give --costs a file, or one number for everyone")
        if self.money_left(state) < 0:
            spent = f"{state.spent:,.12g} is spent"
            raise InputError(f"money={self.money:g}: it counts from day 1, and {spent}")
        self._check_costs(state.pickable, labels)

    def _check_costs(self, people: np.ndarray, labels: Labels) -> None:
        if self.costs is not None and (missing := np.isnan(self.costs) & people).any():
            who = listed(map(quoted, labels.named(np.flatnonzero(missing))))
            raise InputError(f"no cost is given for {who}; give one with --costs, or exclude them")

    def observe(
        self, state: InfluenceState, outcome: Outcome, labels: Labels
    ) -> tuple[InfluenceState, Json]:
        picks, activated, declined, profits = outcome
        if profits:
            raise InputError("profits are for a map; on a network, say who was activated")
        asked = picks + declined
        labels.refuse(
            (n for n in asked + activated if not state.inactive[n]), "was already reached"
        )
        labels.refuse((n for n in asked if self.excluded[n]), "is excluded from picks")
        twice = sorted({*picks} & {*activated, *declined})
        labels.refuse(twice, "is chosen, so cannot be listed again")
        self._check_costs(self.mask(asked), labels)
        if self.money_left(state, asked) < 0:
            raise InputError(
                f"that costs {self.cost_of(asked):,.12g}, and {self.money_left(state):,.12g} is "
                "left; if more was spent, amend the money first"
            )
        stored = {"activated": labels.named(activated), "declined": labels.named(declined)}
        return self.end_day(state, picks, activated, declined), stored

    def candidates(self, state: InfluenceState) -> list[str]:
        order = ["brisk", "even", "early"] if self.money is None else ["front", "brisk", "early"]
        names = [f"rr-greedy-{name}" for name in order[: 3 if self.days_left(state) > 1 else 1]]
        work = min(self.budget, self.values.size) * self.size
        if self.has_money_or_no_shows or self.values.size > _MOST_NODES or work > _MOST_WORK:
            return [*names, self.simple_rule]
        return [*names, "mean-field", "goalzero", "average-score", self.simple_rule]

    def ignored_by(self, policy: str) -> str | None:
        if policy in self.planners or policy in self.families or not self.has_money_or_no_shows:
            return None
        return "attendance" if self.money is None else "money"

    def describe(self, state: InfluenceState, picks: list[int], labels: Labels) -> str:
        cost = "" if self.costs is None else f", for {self.cost_of(picks):,.12g}"
        picks_left = state.budget_left - len(picks)
        left = str(picks_left)
        if self.money is not None:
            left = f"{self.money_left(state, picks):,.12g} of the money"
            left += "" if self.uncapped else f" and {plural(picks_left, 'pick')}"
        return f"{plural(len(picks), 'pick')}{cost}. That leaves {left}."

    def day_facts(self, state: InfluenceState, picks: list[int], labels: Labels) -> Json:
        return {} if self.costs is None else {"costs": self.costs[picks].tolist()}

    def accounts(self, state: InfluenceState) -> Json:
        spent = {} if self.costs is None else {"money_spent": state.spent}
        return spent | ({} if self.money is None else {"money_left": self.money_left(state)})
