"""A mean with its standard error."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike


@dataclasses.dataclass(frozen=True)
class Estimate:
    mean: float
    sem: float | None  # This is None if there is only one sample.

    @classmethod
    def of(cls, samples: ArrayLike) -> "Estimate":
        values = np.asarray(samples, float)
        sem = float(values.std(ddof=1) / np.sqrt(values.size)) if values.size > 1 else None
        return cls(float(values.mean()), sem)

    def as_dict(self) -> dict[str, float | None]:
        return dataclasses.asdict(self)

    def __format__(self, sign: str) -> str:
        digits = decimals(max(abs(self.mean), self.sem or 0))
        error = "" if self.sem is None else f" ± {self.sem:.{digits}f}"
        return f"{self.mean:{sign}.{digits}f}{error}"


def decimals(value: float) -> int:
    """The decimals to print: two, or enough to show three digits of a number below 0.1."""
    return 2 - math.floor(math.log10(abs(value))) if 1e-9 < abs(value) < 0.1 else 2
