"""A campaign on a user's network: its options, its planners, and what can be observed."""

import dataclasses
import functools
from typing import Any, ClassVar, Self

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.network import Network
from envs.readers.options import ReadOptions
from envs.support.validation import InputError, Json
from goalzero.campaign.case import Case, Outcome, case_fields, plural
from goalzero.campaign.checker import check_invitations
from goalzero.campaign.influence import reasons
from goalzero.campaign.influence.belief import Belief
from goalzero.campaign.influence.estimates import describe_belief
from goalzero.campaign.influence.options import AMOUNTS, apply_options
from goalzero.campaign.influence.outcomes import Outcomes
from goalzero.campaign.influence.rr_greedy import SCHEDULES, rr_greedy
from goalzero.campaign.influence.rules import InfluenceRules, InfluenceState
from goalzero.campaign.influence.simple_rule import value_per_cost
from goalzero.campaign.influence.spread_model import SpreadModel
from goalzero.campaign.influence.ties import ARC_FIELDS
from goalzero.campaign.labels import Labels

_ANY_TIME = ["horizon", "budget", "daily_cap", *AMOUNTS, "money", "excluded"]
_ANY_TIME += ["probability", "learn"]
# `auto` tries the compiled policies only on networks of about the size that they were made for.
_MOST_NODES, _MOST_WORK = 600, 10**7  # the work is picks times nodes and arcs


@case_fields
class InfluenceCase(InfluenceRules):
    source = Network
    options: ClassVar = [*_ANY_TIME, "reached", "active", "prior"]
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
        fields |= {"values": np.ones(count), "learn": True}
        if "learn" not in options:
            labels.notes.append("each day's outcomes will correct them, unless you give --nolearn")
        return cls(horizon=10, budget=10, uncapped=uncapped, **fields)

    def with_options(
        self, state: InfluenceState, labels: Labels, options: Json, reading: ReadOptions
    ) -> tuple[Self, Labels]:
        fields, options = self.fields(), dict(options)
        if "prior" in options:
            earlier, its_state = options.pop("prior")
            fields |= self._prior_from(earlier, its_state, options, labels)
            if reading.constant is not None:  # as in an amendment, it replaces what was learned
                options["probability"] = reading.constant
        fields, labels = apply_options(fields, labels, options, reading, state.day)
        return type(self)(**fields), labels

    def _prior_from(self, earlier: Case, state: Any, options: Json, labels: Labels) -> Json:
        """The fields that an earlier campaign's outcomes give, even if it did not learn itself."""
        if not isinstance(earlier, InfluenceCase):
            raise InputError("the prior is a campaign on a map; give one on a network")
        if not state.day:
            raise InputError("the prior is a campaign with no day observed, so it tells nothing")
        if not options.get("learn", True):
            raise InputError("a prior is where learning starts, so give --prior or --nolearn")
        belief = _informed(earlier, _outcomes(state)).belief
        fields = belief.model.as_prior(belief.posterior)
        labels.notes.append(f"prior: {plural(state.day, 'day')} of an earlier campaign")
        labels.notes.append("it sets the strength of each kind that --probability gives no number")
        model = _model_of(self)
        if (new := np.unique(model.kinds[~model.known_from(fields["prior_kinds"])])).size:
            kinds = listed(quoted(kind) if kind else "no kind" for kind in new.tolist())
            labels.notes.append(f"it says nothing of the strength of ties of {kinds}")
        if belief.attendance and "attendance" not in options:
            share = belief.expected()[1].mean()
            fields["attendance"] = np.full(self.values.size, share)
            labels.notes.append(f"attendance: {share:.2g}, as in that campaign")
        return fields

    def carry_over(self, state: InfluenceState, before: Self) -> InfluenceState:
        new = (0, self.values.size - before.values.size)
        inactive = np.pad(state.inactive, new, constant_values=True)
        new_attendance = self.attendance_rates[: before.values.size] != before.attendance_rates
        return dataclasses.replace(
            state,
            budget_left=int(inactive.sum()) if self.uncapped else self.budget - state.picks_used,
            inactive=inactive,
            active=np.pad(state.active, new),
            barred=self.mask(list(state.declined)) | self.excluded,
            outcomes=_outcomes(state).amended(new[1], new_attendance),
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
        outcomes = _outcomes(state).after_day(*map(self.mask, (picks, activated, declined)))
        after = self.end_day(state, picks, activated, declined)
        return dataclasses.replace(after, outcomes=outcomes), stored

    def informed_by(self, state: InfluenceState) -> Self:
        return _informed(self, _outcomes(state)) if self.learn else self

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

    def facts(self, state: InfluenceState, labels: Labels) -> Json:
        if not self.learn:
            return {"learned": None}
        before = Belief(self, _model_of(self), Outcomes.at_start(self.reached, self.active))
        return {"learned": describe_belief(self.informed_by(state).belief, before, labels)}

    def accounts(self, state: InfluenceState) -> Json:
        spent = {} if self.costs is None else {"money_spent": state.spent}
        return spent | ({} if self.money is None else {"money_left": self.money_left(state)})


def _outcomes(state: InfluenceState) -> Outcomes:
    assert state.outcomes is not None, "only a real day is learned from"
    return state.outcomes


_model_of = functools.lru_cache(maxsize=1)(SpreadModel)


@functools.lru_cache(maxsize=2)
def _informed(case: InfluenceCase, outcomes: Outcomes) -> Any:
    belief = Belief(case, _model_of(case), outcomes)
    probabilities, attendance = belief.expected()
    return dataclasses.replace(
        case, probabilities=probabilities, attendance=attendance, belief=belief
    )
