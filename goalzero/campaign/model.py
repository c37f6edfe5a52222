"""What a campaign needs of a problem.

The environments in `envs` are the benchmarks, compiled and fixed. These models add what real cases
bring: values, exclusions, hard limits and distances of any kind. Tests hold the two together.
"""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from envs.validation import InputError


@dataclasses.dataclass(frozen=True, kw_only=True)
class Morning:
    """What the states of all models share."""

    day: int  # from 0
    budget_left: int
    score: float  # so far


# (model, morning, its own randomness) -> today's picks, in order.
Planner = Callable[[Any, Any, np.random.Generator], list[int]]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Model(abc.ABC):
    problem: ClassVar[str]

    horizon: int
    budget: int
    daily_cap: int | None = None

    def __post_init__(self) -> None:
        bounds = {"horizon": (1, 10_000), "budget": (0, 10**8), "daily_cap": (1, 10**8)}
        for name, (lowest, highest) in bounds.items():
            value = getattr(self, name)
            if value is None and name == "daily_cap":
                continue
            whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
            if not (whole and lowest <= value <= highest):
                raise InputError(
                    f"{name} must be a whole number from {lowest} to {highest:,}, not {value!r}"
                )

    @abc.abstractmethod
    def first_morning(self) -> Morning: ...

    @abc.abstractmethod
    def draw_chance(self, random: np.random.Generator) -> np.ndarray:
        """All the chance of one simulation. More days or budget leave its beginning as it is."""

    @abc.abstractmethod
    def simulate_day(self, morning: Any, picks: list[int], chance: np.ndarray) -> Morning:
        """The next morning, after legal picks."""

    @property
    @abc.abstractmethod
    def simulations(self) -> int:
        """How many it takes to compare planners here, and can be afforded."""

    def days_left(self, morning: Morning) -> int:
        return self.horizon - morning.day

    def most_today(self, morning: Morning) -> int:
        return min(morning.budget_left, self.daily_cap or morning.budget_left)

    def extended(self, budget: int = 0, days: int = 0) -> Self:
        return dataclasses.replace(self, budget=self.budget + budget, horizon=self.horizon + days)
