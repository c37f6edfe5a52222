"""Training the ant's expert by the cross-entropy method, and steering it through a maze."""

import functools

import numpy as np

from envs.ogbench import ant
from envs.ogbench.evaluation import GoalPolicy
from envs.ogbench.experts import ShortestPaths
from envs.ogbench.simulator import make_simulator
from envs.ogbench.tasks import TASKS
from envs.support.progress import progress_bar

MAZE = TASKS["antmaze-giant-navigate-v0"]

_POPULATION = 32
_ELITES = 8
_SPREADS = (0.3, 0.07)  # The search narrows on a schedule, since the scores are noisy.
_HEADINGS = 3  # An episode has so many random headings,
_STEPS_PER_HEADING = 30  # each for about the time that a cell takes.
_START_NOISE = 0.1  # This is the noise of OGBench's resets.
# The costs are for moving sideways, for tilting, and for turning away from the x axis.
_DRIFT_COST, _TILT_COST, _YAW_COST = 0.2, 12.0, 2.0


def train_expert(generations: int, seed: int) -> np.ndarray:
    """Returns the weights for `ant.ant_action`."""
    floor, random, weights = _OpenFloor(), np.random.default_rng(seed), _first_trot()
    with progress_bar("training", generations, "generation") as bar:
        for spread in np.geomspace(*_SPREADS, generations):
            steps = random.normal(0, spread, (_POPULATION // 2, *ant.WEIGHTS_SHAPE))
            population = weights + np.concatenate([steps, -steps])
            scores = floor.scores(population, random)
            weights = population[np.argsort(scores)[-_ELITES:]].mean(axis=0)
            bar.set_postfix(score=np.median(scores), refresh=False)
            bar.update()
    return weights.round(4)


def on_shortest_paths(weights: np.ndarray) -> GoalPolicy:
    """The ant's expert with the map of `MAZE` and without noise, as a policy to evaluate."""
    paths = ShortestPaths(make_simulator(MAZE).unwrapped)

    def act(goals: np.ndarray, observations: np.ndarray) -> np.ndarray:
        headings = np.array(list(map(paths.heading, observations[:, :2], goals[:, :2])))
        return ant.ant_action(weights, observations, headings)

    return lambda goals: functools.partial(act, goals)


def _first_trot() -> np.ndarray:
    """The search starts from a slow shuffle, because an ant that stands still has no phase."""
    weights = np.zeros(ant.WEIGHTS_SHAPE)
    hip, ankle = (dict(zip(ant.INPUTS, joint, strict=True)) for joint in weights)
    for joint in (hip, ankle):
        joint["angle"][:] = (-0.6, 0, 0)
        joint["angle rate"][:] = (-0.3, 0, 0)
    ankle["yaw rate or one"][:] = (0, 0, 0.8)  # Pushing an ankle on its way keeps it swinging.
    hip["heading"][:] = (0, -1, -1)  # A foot on the ground sweeps backwards.
    return weights


class _OpenFloor:
    """The maze's ant without the walls, which take about half of the simulator's time."""

    def __init__(self) -> None:
        maze = make_simulator(MAZE).unwrapped
        import mujoco  # It must be imported after `make_simulator` has turned rendering off.

        self._model = mujoco.MjModel.from_xml_path(maze.xml_file)
        self._ants = [mujoco.MjData(self._model) for _ in range(_POPULATION)]
        self._mujoco, self._frame_skip, self._seconds_per_step = mujoco, maze.frame_skip, maze.dt

    def scores(self, population: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Each member's mean speed along the heading, less its costs. All meet the same chance."""
        observations, rewards = self._reset(random), []
        for angle in np.repeat(2 * np.pi * random.random(_HEADINGS), _STEPS_PER_HEADING):
            heading = np.array([np.cos(angle), np.sin(angle)])
            actions = ant.ant_action(population, observations, heading)
            actions += random.normal(0, ant.ACTION_NOISE, MAZE.action_size)
            before, observations = observations, self._step(actions)
            move = (observations - before)[:, :2] @ (1, 1j)
            velocity = move / complex(*heading) / self._seconds_per_step
            x, y, z = observations.T[4:7]  # These are of the torso's quaternion.
            costs = _DRIFT_COST * abs(velocity.imag) + _TILT_COST * (x**2 + y**2) + _YAW_COST * z**2
            rewards.append(velocity.real - costs)
        return np.mean(rewards, axis=0)

    def _reset(self, random: np.random.Generator) -> np.ndarray:
        pose = self._model.qpos0 + random.uniform(-_START_NOISE, _START_NOISE, self._model.nq)
        velocities = random.normal(0, _START_NOISE, self._model.nv)
        for state in self._ants:
            self._mujoco.mj_resetData(self._model, state)
            state.qpos, state.qvel = pose, velocities
        return self._observations()

    def _step(self, actions: np.ndarray) -> np.ndarray:
        for state, action in zip(self._ants, actions, strict=True):
            state.ctrl = action
            self._mujoco.mj_step(self._model, state, self._frame_skip)
        return self._observations()

    def _observations(self) -> np.ndarray:
        return np.array([np.concatenate([state.qpos, state.qvel]) for state in self._ants])
