"""The picture of a map."""

from typing import TYPE_CHECKING

import numpy as np

from envs.sop.city_map import CityMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_map(axes: "Axes", city_map: CityMap) -> np.ndarray:
    positions = np.array(city_map.positions)
    axes.plot(*positions[0], "ks", label="depot")
    return np.array([*positions.T, 10 + 150 * np.array(city_map.profits) ** 3])
