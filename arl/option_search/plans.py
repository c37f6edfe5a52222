"""Predicting where a sequence of options leads, and removing its needless steps."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from arl.option_search.candidates import CandidateOptions
from envs.support.precision import matmul_precision

STEP_COST = 0.02  # Each option costs this. An object that is not at its goal costs 1.

_NO_OPTION = -1  # This pads a sequence, or stands where an option is left out.
_SHORTEST_PADDING = 32


class SearchProblem(struct.PyTreeNode):
    candidates: CandidateOptions
    scene: np.ndarray  # [G]
    goal: np.ndarray  # [G]
    margin: float  # An object is at its goal within this many tolerances.
    retry_risks: np.ndarray  # [O] The extra risk of starting with an option that has failed here.

    def outcome(self, scene: Array, option: Array) -> Array:
        return self.candidates.outcome(scene, option, self.goal)

    def heuristic(self, scenes: Array) -> Array:
        """[...] Counts the objects that are not at their goal. Nearer ones count a little less."""
        distances = self.candidates.weights.structure.distances(scenes, self.goal)
        return jnp.sum(jnp.where(distances > self.margin, 1 + 0.01 * distances, 0), axis=-1)


@dataclasses.dataclass(frozen=True)
class Plan:
    """L options, and the scenes that the model expects on the way from `scenes[0]` to `goal`."""

    options: list[int]  # indices of candidate options
    scenes: np.ndarray  # [L + 1, G]
    probabilities: np.ndarray  # [L] that each option succeeds
    goal: np.ndarray  # [G]
    reaches_goal: bool

    @property
    def risk(self) -> float:
        return float(risk_of(self.probabilities).sum())


def risk_of(probabilities: np.ndarray) -> np.ndarray:
    """The focal loss. Likely options cost almost nothing, so the model's noise does not add up."""
    return -np.log(np.maximum(probabilities, 1e-9)) * (1 - probabilities) ** 2


def simulate(problem: SearchProblem, options: list[int]) -> Plan:
    scenes, probabilities, left = jax.device_get(_predict(problem, _padded(options)))
    count = len(options)
    return Plan(options, scenes[: count + 1], probabilities[:count], problem.goal, bool(left == 0))


def shorten(problem: SearchProblem, plan: Plan) -> Plan:
    """Leaves out one option, or an option and its next repetition, while that lowers the cost."""

    def cost(plan: Plan) -> float:
        return plan.risk + problem.retry_risks[plan.options[0]] + STEP_COST * len(plan.options)

    options = _padded(plan.options)
    index = np.arange(len(options))
    repeats = np.triu(options[:, None] == options, 1)
    repetition = np.where(repeats.any(axis=1), repeats.argmax(axis=1), index)
    single = index[:, None] == index
    left_out = np.vstack([single | (repetition[:, None] == index), single])
    trials = np.where(left_out, _NO_OPTION, options)
    for trial in trials[np.asarray(_reach_goal(problem, trials))]:
        kept = trial[trial != _NO_OPTION].tolist()
        if 0 < len(kept) < len(plan.options):
            shorter = simulate(problem, kept)
            if cost(shorter) < cost(plan):
                return shorten(problem, shorter)
    return plan


def _padded(options: list[int]) -> np.ndarray:
    """Pads to one of a few lengths, so that few programs are compiled."""
    length = _SHORTEST_PADDING
    while length < len(options):
        length *= 4
    return np.array(options + [_NO_OPTION] * (length - len(options)))


def _outcomes(problem: SearchProblem, options: Array) -> Array:
    def take(scene: Array, option: Array) -> tuple[Array, Array]:
        after = jnp.where(option == _NO_OPTION, scene, problem.outcome(scene, option))
        return after, after

    return jax.lax.scan(take, jnp.asarray(problem.scene), options)[1]


@jax.jit
@matmul_precision()
def _predict(problem: SearchProblem, options: Array) -> tuple[Array, Array, Array]:
    scenes = jnp.vstack([problem.scene, _outcomes(problem, options)])
    probabilities = jax.vmap(problem.candidates.probability)(scenes[:-1], options, scenes[1:])
    return scenes, probabilities, problem.heuristic(scenes[-1])


@jax.jit
@matmul_precision()
def _reach_goal(problem: SearchProblem, trials: Array) -> Array:
    return problem.heuristic(jax.vmap(functools.partial(_outcomes, problem))(trials)[:, -1]) == 0
