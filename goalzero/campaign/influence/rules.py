"""Influence on a user's network: AIM, with values, money, no-shows, exclusions and a cap."""

import dataclasses
import functools
import math
from typing import NamedTuple, Self

import numpy as np

from envs.support.validation import Json, NonNegative
from goalzero.campaign.case import MORE, Case, CaseState, case_fields

_WORK = 400_000  # simulations times nodes and arcs
_FEWEST, _MOST = 6, 48
_FORECAST_WORK, _MOST_FORECASTS = 20_000_000, 400  # the same, times days
_DIGITS = 12  # of a sum of money, so that 0.1 and 0.2 fit into 0.3


@dataclasses.dataclass(frozen=True, eq=False)
class InfluenceState(CaseState):
    inactive: np.ndarray  # [N]
    active: np.ndarray  # [N] those who spread today
    barred: np.ndarray  # [N] they may be reached, but not picked
    spent: float = 0.0

    @property
    def open_to_picks(self) -> np.ndarray:
        return self.inactive & ~self.barred


class Chance(NamedTuple):
    arcs: np.ndarray  # those that would succeed
    willing: np.ndarray  # [N] who would come if invited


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
    costs: np.ndarray | None = None  # [N] of an invitation; NaN for some who cannot be invited
    money: NonNegative | None = None  # in all
    attendance: np.ndarray | None = None  # [N] the chance that an invited person takes part
    by_in_degree: bool | None = None  # whether the probabilities are 1 / in-degree, if known

    def first_morning(self) -> InfluenceState:
        inactive = ~(self.reached | self.active)
        return InfluenceState(
            day=0,
            budget_left=int(inactive.sum()) if self.uncapped else self.budget,
            score=0.0,
            inactive=inactive,
            active=self.active,
            barred=self.excluded,
        )

    def draw_chance(self, random: np.random.Generator) -> Chance:
        arcs = np.flatnonzero(random.random(self.tails.size) < self.probabilities)
        return Chance(arcs, random.random(self.values.size) < self.turnout)

    def simulate_day(
        self, morning: InfluenceState, picks: list[int], chance: Chance
    ) -> InfluenceState:
        came = [pick for pick in picks if chance.willing[pick]]
        declined = [pick for pick in picks if not chance.willing[pick]]
        spreading = morning.active | self.mask(came)
        hit = self.mask(self.heads[chance.arcs[spreading[self.tails[chance.arcs]]]])
        joined = np.flatnonzero(hit & morning.inactive & ~spreading).tolist()
        return self.end_day(morning, came, joined, declined)

    def end_day(
        self, morning: InfluenceState, picks: list[int], joined: list[int], declined: list[int]
    ) -> InfluenceState:
        """Asking someone who declines uses up a pick, and costs as much as any."""
        won, asked = self.mask(picks + joined), picks + declined
        inactive = morning.inactive & ~won
        return InfluenceState(
            day=morning.day + 1,
            budget_left=int(inactive.sum()) if self.uncapped else morning.budget_left - len(asked),
            score=morning.score + float(self.values[won].sum()),
            asked=morning.asked + len(asked),
            inactive=inactive,
            active=self.mask(joined),
            barred=morning.barred | self.mask(declined),
            spent=_rounded(morning.spent + self.cost_of(asked)),
        )

    def cost_of(self, asked: list[int]) -> float:
        return 0.0 if self.costs is None else _rounded(math.fsum(self.costs[asked]))

    def money_left(self, morning: InfluenceState, asked: list[int] | None = None) -> float:
        """After also inviting `asked`. It is negative if they cost too much."""
        if self.money is None:
            return math.inf
        left = self.money - morning.spent - self.cost_of(asked or [])
        return round(left, _DIGITS - math.ceil(math.log10(self.money or 1))) + 0.0

    def can_invite(self, morning: InfluenceState, asked: list[int] | None = None) -> np.ndarray:
        """[N] Who could be afforded after `asked`."""
        able = morning.open_to_picks & (morning.budget_left > 0)
        if self.money is None:
            return able
        return able & (self.prices <= self.money_left(morning, asked) + 1e-14 * self.money)

    def extras(self, morning: InfluenceState) -> list[Json]:
        money = [{"money": _rounded(MORE * self.money)}] if self.money else []
        return money + super().extras(morning)

    def extended(self, budget: int = 0, days: int = 0, money: float = 0) -> Self:
        total = None if self.money is None else self.money + money
        return dataclasses.replace(super().extended(budget, days), money=total)

    @functools.cached_property
    def prices(self) -> np.ndarray:
        """[N] What each invitation takes of the money, or else one pick."""
        if self.costs is None or self.money is None:
            return np.ones(self.values.size)
        return np.nan_to_num(self.costs)

    @functools.cached_property
    def turnout(self) -> np.ndarray:
        return np.ones(self.values.size) if self.attendance is None else self.attendance

    @property
    def priced(self) -> bool:
        """Whether people differ in what an invitation takes or in whether they come."""
        return self.money is not None or bool((self.turnout < 1).any())

    @property
    def size(self) -> int:
        return self.values.size + self.tails.size

    @property
    def simulations(self) -> int:
        return int(np.clip(_WORK // self.size, _FEWEST, _MOST))

    @property
    def most_simulations(self) -> int:
        return min(_FORECAST_WORK // (self.size * self.horizon), _MOST_FORECASTS)

    def mask(self, nodes: list[int] | np.ndarray) -> np.ndarray:
        mask = np.zeros(self.values.size, bool)
        mask[nodes] = True
        return mask


def _rounded(amount: float) -> float:
    return float(f"{amount:.15g}")
