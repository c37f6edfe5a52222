"""Toy worlds whose rules are structure, and the agent `plan` trained on their play."""

import functools
import runpy
import types
from pathlib import Path

import jax
import numpy as np

from arl import PlanConfig
from arl.option_search.agent import PlanAgent
from arl.option_search.config import LowLevelConfig, OptionModelConfig
from arl.option_search.discovery import discover

lamps = types.SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[3] / "docs/examples/lamps.py"))
)

SMALL = PlanConfig(
    low_level=LowLevelConfig(width=32, blocks=1, batch=64, learning_rate=1e-2),
    model=OptionModelConfig(width=32, batch=32, every=2, learning_rate=1e-2),
)
UPDATES = 1500

# The yard: a hand's place and angle, two pucks, the first puck's angle, a lock and a door.
# Pucks lie in bays, one in each at most. The door moves only while the lock is 0.
HAND, HAND_ANGLE, PUCKS, PUCK_ANGLE, LOCK, DOOR = [0, 1], [2, 3], [[4, 5], [6, 7]], [8, 9], 10, 11
BAYS = np.array([[-0.9, -0.3], [-0.3, 0.9], [0.3, -0.9], [0.9, 0.3]])
_HANDLES = {LOCK: (0, 1.0), DOOR: (0, -1.0)}


def yard(first, second, lock=0, door=0):
    """The observation with the pucks in these bays."""
    return np.array([0, 0, 1, 0, *BAYS[first], *BAYS[second], 1, 0, lock, door], np.float32)


def yard_reached(observations, goals):
    return (abs(observations - goals)[..., np.array([4, 5, 6, 7, LOCK, DOOR])] < 0.2).all(axis=-1)


def yard_play(options=800):
    random, bays, rows = np.random.default_rng(0), [0, 1], [yard(0, 1)]

    def move(place, puck=None):
        turn = np.exp(1j * random.choice([-0.3, 0.3]))
        for point in np.linspace(rows[-1][HAND], place, 6)[1:]:
            row = rows[-1].copy()
            row[HAND] = point
            for entries in [HAND_ANGLE, PUCK_ANGLE] if puck == 0 else [HAND_ANGLE]:
                turned = complex(*row[entries]) * turn
                row[entries] = turned.real, turned.imag
            if puck is not None:
                row[PUCKS[puck]] = point
            rows.append(row)

    for _ in range(options):
        choice = random.choice([0, 1, LOCK] + [DOOR] * (rows[-1][LOCK] == 0).item())
        if choice in _HANDLES:
            move(_HANDLES[choice])
            rows[-1][choice] = 1 - rows[-1][choice]
        else:
            move(rows[-1][PUCKS[choice]])
            bays[choice] = random.choice(np.setdiff1d(range(4), bays))
            move(BAYS[bays[choice]] + random.normal(0, 0.01, 2), choice)
        move(random.uniform(-1, 1, 2))
    observations = np.array(rows)
    return {
        "observations": observations,
        "actions": np.diff(observations[:, HAND], axis=0, append=observations[-1:, HAND]),
        "terminals": np.arange(len(rows)) == len(rows) - 1,
    }


def through_sensor(play, share):
    exact = play["observations"]
    noise = np.random.default_rng(0).normal(size=exact.shape)
    return play | {"observations": exact + share * exact.std(axis=0) * noise}


def experience(rule, play, config=SMALL):
    arrays = (np.float32(play["observations"]), np.float32(play["actions"]), play["terminals"])
    return discover(config, rule, *arrays)


def trained(data):
    agent = PlanAgent(SMALL, UPDATES)
    step = functools.partial(agent.step, updates=UPDATES)
    return jax.jit(lambda key, data: step(agent.init(key, data), data)[0].weights)(
        jax.random.key(0), data
    )
