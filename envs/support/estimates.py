"""A mean with its standard error."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike


@dataclasses.dataclass(frozen=True)
class Estimate:
    mean: float
    sem: float | None  # one sample gives none

    @classmethod
    def of(cls, samples: ArrayLike) -> "Estimate":
        values = np.asarray(samples, float)
        sem = float(values.std(ddof=1) / np.sqrt(values.size)) if values.size > 1 else None
        return cls(float(values.mean()), sem)

    def as_dict(self) -> dict[str, float | None]:
        return dataclasses.asdict(self)

    def __format__(self, sign: str) -> str:
        return f"{self.mean:{sign}.2f}" + ("" if self.sem is None else f" ± {self.sem:.2f}")
