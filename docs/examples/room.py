"""A goal-reaching environment of one's own: a point in a square room.

Run as a script, it writes random walks to room.npz.
"""

import gymnasium
import numpy as np


class Room(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform(-1, 1, (2, 2))
        return self.position, {"goal": self.goal}

    def step(self, action: np.ndarray) -> tuple:
        self.position = np.clip(self.position + 0.1 * action, -1, 1)
        success = bool(reached(self.position, self.goal))
        return self.position, float(success), success, False, {"success": success}


def make_env() -> gymnasium.Env:
    return gymnasium.wrappers.TimeLimit(Room(), 50)


def reached(observation: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """It gets batches of JAX arrays too, so it uses only what those have in common with NumPy's."""
    return ((observation - goal) ** 2).sum(axis=-1) < 0.1**2


if __name__ == "__main__":
    room, rows = Room(), 100
    actions = np.random.default_rng(0).uniform(-1, 1, (200, rows // 5, 2)).repeat(5, axis=1)
    observations = []
    for episode, walk in enumerate(actions):
        observations.append(room.reset(seed=episode)[0])
        observations += [room.step(action)[0] for action in walk[:-1]]
    terminals = np.arange(len(observations)) % rows == rows - 1
    np.savez("room.npz", observations=observations, actions=np.vstack(actions), terminals=terminals)
