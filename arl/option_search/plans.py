"""A plan as the model foresees it, and cutting the needless steps out of one."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from arl.option_search.candidates import CandidateOptions

STEP_COST = 0.02  # beside 1 for an object that is not at its goal

_NOTHING = -1  # in place of an option, as padding or where one is left out
_SHORTEST_PADDING = 32


@dataclasses.dataclass(frozen=True)
class Plan:
    """L options, from `scenes[0]` toward `goal`. Scenes are in tolerances of the success rule."""

    options: list[int]  # places in the candidates
    scenes: np.ndarray  # [L + 1, G]
    probabilities: np.ndarray  # [L]
    goal: np.ndarray  # [G]
    margin: float
    reaches_goal: bool
    nodes: int = 0  # that the search took up; none if an earlier plan still held

    @property
    def risk(self) -> float:
        return float(risk_of(self.probabilities).sum())


def risk_of(probabilities: np.ndarray) -> np.ndarray:
    """Good probabilities cost next to nothing, or the model's noise would add up along a plan."""
    return -np.log(np.maximum(probabilities, 1e-9)) * (1 - probabilities) ** 2


def remaining(candidates: CandidateOptions, scenes: Array, goal: Array, margin: float) -> Array:
    """[...] The objects that are not at their goal. Nearer ones count for a little less."""
    distances = candidates.weights.repertoire.distances(scenes, goal)
    return jnp.sum((distances > margin) * (1 + 0.01 * distances), axis=-1)


def replay(
    candidates: CandidateOptions,
    scene: np.ndarray,
    goal: np.ndarray,
    margin: float,
    options: list[int],
) -> Plan:
    count = len(options)
    scenes, probabilities, left = map(
        np.asarray, _foresee(candidates, scene, goal, margin, _padded(options))
    )
    return Plan(options, scenes[: count + 1], probabilities[:count], goal, margin, bool(left == 0))


def shorten(candidates: CandidateOptions, plan: Plan, retry_risks: np.ndarray) -> Plan:
    """Leaves out one option, or two of the same, as long as the model finds the rest as good."""

    def cost(plan: Plan) -> float:
        return plan.risk + retry_risks[plan.options[0]] + STEP_COST * len(plan.options)

    while len(plan.options) > 1:
        options, start = _padded(plan.options), (candidates, plan.scenes[0], plan.goal, plan.margin)
        index = np.arange(len(options))
        repeats = np.triu(options[:, None] == options, 1)
        again = np.where(repeats.any(axis=1), repeats.argmax(axis=1), index)
        alone = index[:, None] == index
        trials = np.where(np.vstack([alone | (again[:, None] == index), alone]), _NOTHING, options)
        lengths = np.sum(trials != _NOTHING, axis=1)
        works = (np.asarray(_left_after(*start, trials)) == 0) & (lengths < len(plan.options))
        shorter = (replay(*start, t[t != _NOTHING].tolist()) for t in trials[works & (lengths > 0)])
        if not (better := next((one for one in shorter if cost(one) < cost(plan)), None)):
            break
        plan = better
    return plan


def _padded(options: list[int]) -> np.ndarray:
    """To a power of four, so that few programs are compiled."""
    length = _SHORTEST_PADDING
    while length < len(options):
        length *= 4
    return np.array(options + [_NOTHING] * (length - len(options)))


def _follow(
    candidates: CandidateOptions, scene: Array, goal: Array, options: Array
) -> tuple[Array, Array]:
    def take(now: Array, option: Array) -> tuple[Array, Array]:
        after = jnp.where(option == _NOTHING, now, candidates.outcome(now, option, goal))
        return after, after

    return jax.lax.scan(take, scene, options)


@jax.jit
def _foresee(
    candidates: CandidateOptions, scene: Array, goal: Array, margin: float, options: Array
) -> tuple[Array, Array, Array]:
    end, outcomes = _follow(candidates, scene, goal, options)
    scenes = jnp.vstack([scene, outcomes])
    probabilities = jax.vmap(candidates.probability)(scenes[:-1], options, outcomes)
    return scenes, probabilities, remaining(candidates, end, goal, margin)


@jax.jit
def _left_after(
    candidates: CandidateOptions, scene: Array, goal: Array, margin: float, trials: Array
) -> Array:
    ends = jax.vmap(lambda options: _follow(candidates, scene, goal, options)[0])(trials)
    return remaining(candidates, ends, goal, margin)
