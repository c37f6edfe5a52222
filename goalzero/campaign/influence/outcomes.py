"""The record of a campaign's real days, from which it learns. Simulated days are not in it."""

import dataclasses
from typing import Self

import numpy as np

NEVER = 2**20  # a day after any deadline


@dataclasses.dataclass(frozen=True, eq=False)
class Outcomes:
    days: int
    known_from: np.ndarray  # [N] the day on which the person was added
    spreads_on: np.ndarray  # [N] the day of their tries, or -1 if that was before the campaign
    activated: np.ndarray  # [N] whether they joined without an invitation, on the day before that
    came: np.ndarray  # [N] when invited
    declined: np.ndarray  # [N]

    @classmethod
    def at_start(cls, reached: np.ndarray, active: np.ndarray) -> Self:
        spreads_on = np.select([active, reached], [0, -1], NEVER)
        nobody = np.zeros(reached.size, bool)
        return cls(0, np.zeros(reached.size, int), spreads_on, nobody, nobody, nobody)

    def after_day(self, came: np.ndarray, activated: np.ndarray, declined: np.ndarray) -> Self:
        return dataclasses.replace(
            self,
            days=self.days + 1,
            spreads_on=np.select([came, activated], [self.days, self.days + 1], self.spreads_on),
            activated=self.activated | activated,
            came=self.came | came,
            declined=self.declined | declined,
        )

    def amended(self, added: int, new_attendance: np.ndarray) -> Self:
        """Adds people, and forgets the invitations of those whose attendance was given anew."""
        new = (0, added)
        return dataclasses.replace(
            self,
            known_from=np.pad(self.known_from, new, constant_values=self.days),
            spreads_on=np.pad(self.spreads_on, new, constant_values=NEVER),
            activated=np.pad(self.activated, new),
            came=np.pad(self.came & ~new_attendance, new),
            declined=np.pad(self.declined & ~new_attendance, new),
        )

    def could_join(self, people: np.ndarray, days: np.ndarray | int) -> np.ndarray:
        """Whether each person was waiting on that day: not yet reached, and not a guest."""
        return (self.known_from[people] <= days) & (days < self.waits_until[people])

    def joined(self, people: np.ndarray, days: np.ndarray | int) -> np.ndarray:
        return self.activated[people] & (self.spreads_on[people] == days + 1)

    def daily_counts(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[days] How many of these people were waiting on each day, and how many joined."""

        def by_day(days: np.ndarray) -> np.ndarray:
            return np.bincount(days, minlength=self.days)[: self.days]

        waiting = np.cumsum(by_day(self.known_from[people]) - by_day(self.waits_until[people]))
        return waiting, by_day(self.spreads_on[people[self.activated[people]]] - 1)

    @property
    def waits_until(self) -> np.ndarray:
        return np.clip(self.spreads_on, 0, self.days)
