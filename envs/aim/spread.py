"""Influence on a user's network: AIM, with values, exclusions and a cap."""

import dataclasses

import numpy as np

from envs.case import Case, Morning, case_fields

_WORK = 400_000  # simulations times nodes and arcs
_FEWEST, _MOST = 6, 48


@dataclasses.dataclass(frozen=True)
class SpreadMorning(Morning):
    inactive: np.ndarray  # [N]
    active: np.ndarray  # [N] those who spread today
    barred: np.ndarray  # [N] they may be reached, but not picked


@case_fields
class Spread(Case[SpreadMorning]):
    problem = "aim"

    tails: np.ndarray  # [E]
    heads: np.ndarray  # [E]
    probabilities: np.ndarray  # [E]
    values: np.ndarray  # [N]
    reached: np.ndarray  # [N] reached before the campaign, and no longer spreading
    active: np.ndarray  # [N] reached just before it, so they spread on its first day
    excluded: np.ndarray  # [N]

    def first_morning(self) -> SpreadMorning:
        return SpreadMorning(
            day=0,
            budget_left=self.budget,
            score=0.0,
            inactive=~(self.reached | self.active),
            active=self.active,
            barred=self.excluded,
        )

    def draw_chance(self, random: np.random.Generator) -> np.ndarray:
        """The arcs that would succeed."""
        return np.flatnonzero(random.random(self.tails.size) < self.probabilities)

    def simulate_day(
        self, morning: SpreadMorning, picks: list[int], chance: np.ndarray
    ) -> SpreadMorning:
        spreading = morning.active | self._mask(picks)
        hit = self._mask(self.heads[chance[spreading[self.tails[chance]]]])
        joined = np.flatnonzero(hit & morning.inactive & ~spreading).tolist()
        return self.end_day(morning, picks, joined, declined=[])

    def end_day(
        self, morning: SpreadMorning, picks: list[int], joined: list[int], declined: list[int]
    ) -> SpreadMorning:
        """Asking someone who declines uses up a pick."""
        won = self._mask(picks + joined)
        return SpreadMorning(
            day=morning.day + 1,
            budget_left=morning.budget_left - len(picks) - len(declined),
            score=morning.score + float(self.values[won].sum()),
            inactive=morning.inactive & ~won,
            active=self._mask(joined),
            barred=morning.barred | self._mask(declined),
        )

    @property
    def size(self) -> int:
        return self.values.size + self.tails.size

    @property
    def simulations(self) -> int:
        return int(np.clip(_WORK // self.size, _FEWEST, _MOST))

    def _mask(self, nodes: list[int] | np.ndarray) -> np.ndarray:
        mask = np.zeros(self.values.size, bool)
        mask[nodes] = True
        return mask
