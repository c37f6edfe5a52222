"""The rules of influence on a user's network: AIM with values, money, no-shows and exclusions."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from envs.support.validation import Json, NonNegative
from goalzero.campaign.case import EXTRA_SHARE, Case, CaseState, case_fields
from goalzero.campaign.influence.outcomes import NEVER, Outcomes

_COMPARISON_WORK = 400_000  # simulations times nodes and arcs
_FORECAST_WORK = 20_000_000  # simulations times nodes and arcs times days
_DIGITS = 12  # significant digits of a sum of money, so that 0.1 and 0.2 fit into 0.3


@dataclasses.dataclass(frozen=True, eq=False)
class InfluenceState(CaseState):
    inactive: np.ndarray  # [N] not reached yet
    active: np.ndarray  # [N] those who spread today
    barred: np.ndarray  # [N] they may be reached, but not picked
    spent: float = 0.0
    declined: frozenset[int] = frozenset()  # they stay barred, whatever is amended
    outcomes: Outcomes | None = None  # a simulated day drops them

    @property
    def pickable(self) -> np.ndarray:
        return self.inactive & ~self.barred


class Chance(NamedTuple):
    live_arcs: np.ndarray  # the indices of the arcs that would succeed
    willing: np.ndarray  # [N] who would come if invited
    joins_on: np.ndarray | int = NEVER  # [N] the day on which each would join unprompted


@case_fields
class InfluenceRules(Case[InfluenceState]):
    problem = "aim"

    tails: np.ndarray  # [E]
    heads: np.ndarray  # [E]
    probabilities: np.ndarray  # [E]
    values: np.ndarray  # [N]
    reached: np.ndarray  # [N] reached before the campaign, and no longer spreading
    active: np.ndarray  # [N] reached just before it, so they spread on its first day
    excluded: np.ndarray  # [N]
    costs: np.ndarray | None = None  # [N] NaN only for people who cannot be invited
    money: NonNegative | None = None  # the total to spend
    attendance: np.ndarray | None = None  # [N] the chance that an invited person takes part
    by_in_degree: bool = False  # whether the probabilities are 1 / in-degree
    # These are as in `Network`, if the ties have kinds.
    tie_arcs: np.ndarray | None = None
    tie_kinds: np.ndarray | None = None
    tie_probabilities: np.ndarray | None = None
    # Amending the ties sets these, with an entry for each tie.
    tie_given: np.ndarray | None = None  # whether its probability is the user's own
    tie_since: np.ndarray | None = None  # the day on which it was added, or given that probability
    learn: bool = False  # a new campaign does, unless it is told not to
    # An earlier campaign's posterior, as `SpreadModel.as_prior` gives it.
    prior_kinds: np.ndarray | None = None
    prior_mean: np.ndarray | None = None
    prior_covariance: np.ndarray | None = None
    belief: Any = None  # the `Belief` of a case that `informed_by` made; it is never stored

    def initial_state(self) -> InfluenceState:
        inactive = ~(self.reached | self.active)
        budget = int(inactive.sum()) if self.uncapped else self.budget
        nothing = Outcomes.at_start(self.reached, self.active)
        return InfluenceState(
            0, budget, 0.0, inactive, self.active, self.excluded, outcomes=nothing
        )

    def draw_chance(self, rng: Generator) -> Chance:
        """Where the numbers are being learned, they are drawn too, from the posterior."""
        probabilities, attendance, joins_on = self.probabilities, self.attendance_rates, NEVER
        if self.belief is not None:
            probabilities, attendance, joins_on = self.belief.draw(rng)
        live_arcs = np.flatnonzero(rng.random(self.tails.size) < probabilities)
        return Chance(live_arcs, rng.random(self.values.size) < attendance, joins_on)

    def simulate_day(
        self, state: InfluenceState, picks: list[int], chance: Chance
    ) -> InfluenceState:
        came = [pick for pick in picks if chance.willing[pick]]
        declined = [pick for pick in picks if not chance.willing[pick]]
        spreading, live = state.active | self.mask(came), chance.live_arcs
        hit = self.mask(self.heads[live[spreading[self.tails[live]]]])
        hit |= chance.joins_on == state.day
        activated = np.flatnonzero(hit & state.inactive & ~spreading).tolist()
        return self.end_day(state, came, activated, declined)

    def end_day(
        self, state: InfluenceState, picks: list[int], activated: list[int], declined: list[int]
    ) -> InfluenceState:
        """Someone who declines still uses up a pick, and is paid for."""
        won, asked = self.mask(picks + activated), picks + declined
        inactive = state.inactive & ~won
        return InfluenceState(
            day=state.day + 1,
            budget_left=int(inactive.sum()) if self.uncapped else state.budget_left - len(asked),
            score=state.score + float(self.values[won].sum()),
            picks_used=state.picks_used + len(asked),
            inactive=inactive,
            active=self.mask(activated),
            barred=state.barred | self.mask(declined),
            declined=state.declined.union(declined),
            spent=_rounded(state.spent + self.cost_of(asked)),
        )

    def cost_of(self, asked: Sequence[int]) -> float:
        return 0.0 if self.costs is None else _rounded(math.fsum(self.costs[list(asked)]))

    def money_left(self, state: InfluenceState, asked: Sequence[int] = ()) -> float:
        """The money left after also inviting `asked`. It is negative if they cost too much."""
        if self.money is None:
            return math.inf
        left = self.money - state.spent - self.cost_of(asked)
        return round(left, _DIGITS - math.ceil(math.log10(self.money or 1))) + 0.0  # never -0.0

    def can_invite(self, state: InfluenceState, asked: Sequence[int] = ()) -> np.ndarray:
        """[N] Who may be picked and can still be afforded after `asked`."""
        able = state.pickable & (state.budget_left > 0)
        if self.money is None:
            return able
        return able & (self.prices <= self.money_left(state, asked) + 1e-14 * self.money)

    def extras(self, state: InfluenceState) -> list[tuple[Json, Json]]:
        if not self.money:
            return super().extras(state)
        more = _rounded(EXTRA_SHARE * self.money)
        return [({"money": more}, {"money": self.money + more}), *super().extras(state)]

    def simulation_counts(self) -> tuple[int, int]:
        comparison = int(np.clip(_COMPARISON_WORK // self.size, 6, 48))
        return comparison, min(_FORECAST_WORK // (self.size * self.horizon), 400)

    @functools.cached_property
    def prices(self) -> np.ndarray:
        """[N] What each invitation takes of the money, or one pick where there is no money."""
        if self.costs is None or self.money is None:
            return np.ones(self.values.size)
        return np.nan_to_num(self.costs)

    @functools.cached_property
    def attendance_rates(self) -> np.ndarray:
        return np.ones(self.values.size) if self.attendance is None else self.attendance

    @property
    def has_money_or_no_shows(self) -> bool:
        return self.money is not None or bool((self.attendance_rates < 1).any())

    @property
    def size(self) -> int:
        return self.values.size + self.tails.size

    def mask(self, nodes: list[int] | np.ndarray) -> np.ndarray:
        mask = np.zeros(self.values.size, bool)
        mask[nodes] = True
        return mask


def _rounded(amount: float) -> float:
    return float(f"{amount:.15g}")
