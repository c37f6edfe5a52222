"""Each environment's test of success, as a function of an observation and a goal observation.

The tolerances are the simulator's, in the units of its observations.
"""

import jax.numpy as jnp
from jax import Array

ARM_SIZE = 19  # In manipulation, so many entries come before those of the objects.
CUBE_SIZE = 9
BUTTON_SIZE = 4

_MAZE_RADIUS = {"pointmaze": 1.0, "antmaze": 0.5, "humanoidmaze": 0.5}
_CUBE_RADIUS = 0.4
# Index and tolerance of the scene's two buttons, its drawer and its window.
_SCENE_ENTRIES = ((29, 0.5), (33, 0.5), (36, 0.72), (38, 0.6))


def reached(family: str, observation: Array, goal: Array, maze_radius: float = 0.0) -> Array:
    """[..., D] -> [...] Whether each goal is reached. A `maze_radius` of 0 is the maze's own."""
    gap = observation - goal
    if family in _MAZE_RADIUS:
        return jnp.linalg.norm(gap[..., :2], axis=-1) <= (maze_radius or _MAZE_RADIUS[family])
    objects = gap[..., ARM_SIZE:]
    if family == "cube":
        positions = objects.reshape(*gap.shape[:-1], -1, CUBE_SIZE)[..., :3]
        return jnp.all(jnp.linalg.norm(positions, axis=-1) <= _CUBE_RADIUS, axis=-1)
    if family == "puzzle":
        return jnp.all(jnp.abs(objects[..., 1::BUTTON_SIZE]) < 0.5, axis=-1)
    if family == "scene":
        success = jnp.linalg.norm(objects[..., :3], axis=-1) <= _CUBE_RADIUS
        for index, tolerance in _SCENE_ENTRIES:
            success &= jnp.abs(gap[..., index]) <= tolerance
        return success
    raise ValueError(f"no success rule for {family}")
