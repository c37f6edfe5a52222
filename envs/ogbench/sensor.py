"""A noisy sensor, which adds independent Gaussian noise to every entry of every reading."""

import dataclasses

import numpy as np

from envs.ogbench.dataset import Transitions

_DATA_STREAM, _EPISODE_STREAM = 20, 21  # These keep the noise apart from an episode's own chance.


@dataclasses.dataclass(frozen=True)
class Sensor:
    deviations: np.ndarray  # [D]
    random: np.random.Generator

    @classmethod
    def of_episode(cls, deviations: np.ndarray, seed: int) -> "Sensor":
        return cls(deviations, np.random.default_rng([_EPISODE_STREAM, seed]))

    def read(self, observations: np.ndarray) -> np.ndarray:
        """[..., D] -> [..., D]"""
        noise = self.random.standard_normal(observations.shape, np.float32)
        return observations + self.deviations * noise


def with_noise(data: Transitions, share: float) -> tuple[Transitions, np.ndarray]:
    """The data as a sensor would have logged it, and that sensor's deviations [D].

    Those are `share` times each entry's deviation in the data. The noise is the same in every run.
    """
    deviations = np.array([share * own.std(dtype=float) for own in data.observations.T], np.float32)
    logged = Sensor(deviations, np.random.default_rng(_DATA_STREAM)).read(data.observations)
    return dataclasses.replace(data, observations=logged), deviations
