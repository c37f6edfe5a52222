"""An environment for the agent `plan`: a hand above a row of switches.

A switch toggles its own lamp and those beside it. An observation is the hand's place along the
row, its height, and the lamps. Run as a script, this writes random presses to lamps.npz.
"""

import gymnasium
import numpy as np

SWITCHES = np.linspace(-0.9, 0.9, 7)  # their places
TOGGLES = abs(np.subtract.outer(range(7), range(7))) <= 1  # [switch, lamp]


class Lamps(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (9,))
    action_space = gymnasium.spaces.Box(-1, 1, (2,))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        super().reset(seed=seed)
        self.hand = np.array([self.np_random.uniform(-1, 1), 1])
        self.lamps, self.goal = self.np_random.random((2, 7)) < 0.5
        return np.append(self.hand, self.lamps), {"goal": np.append(self.hand, self.goal)}

    def step(self, action: np.ndarray) -> tuple:
        was_up, self.hand = self.hand[1] > 0, np.clip(self.hand + 0.25 * action, -1, 1)
        if was_up and self.hand[1] <= 0:
            self.lamps = self.lamps ^ TOGGLES[abs(SWITCHES - self.hand[0]).argmin()]
        success = np.array_equal(self.lamps, self.goal)
        info = {"success": success}
        return np.append(self.hand, self.lamps), float(success), success, False, info


def make_env() -> gymnasium.Env:
    return gymnasium.wrappers.TimeLimit(Lamps(), 200)


def reached(observation: np.ndarray, goal: np.ndarray) -> np.ndarray:
    return (observation == goal)[..., 2:].all(axis=-1)


def play(episodes: int = 20, rows: int = 500) -> dict[str, np.ndarray]:
    """The hand goes to a random switch, presses it, and rises again."""
    env, random, observations, actions = Lamps(), np.random.default_rng(0), [], []
    for episode in range(episodes):
        observation, way = env.reset(seed=episode)[0], []
        for _ in range(rows):
            if not way:
                place = random.choice(SWITCHES)
                way = [(place, 0.8), (place, -0.1), (place, 0.8)]
            observations.append(observation)
            actions.append(np.clip(4 * (way[0] - env.hand) + random.normal(0, 0.1, 2), -1, 1))
            observation = env.step(actions[-1])[0]
            way = way[1:] if abs(way[0] - env.hand).max() < 0.08 else way
    terminals = np.arange(episodes * rows) % rows == rows - 1
    return {
        "observations": np.array(observations),
        "actions": np.array(actions),
        "terminals": terminals,
    }


if __name__ == "__main__":
    np.savez("lamps.npz", **play())
