"""The `plan` agent's best-first search beside mctx's Gumbel search, on a learned 4x5 Lights Out.

Both get the same model, and the same estimate of what is left to do.
"""

import functools
from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
import mctx
import numpy as np
from jax import Array

from arl.option_search.agent import PlanAgent
from arl.option_search.candidates import CandidateOptions
from arl.option_search.config import LowLevelConfig, OptionModelConfig, PlanConfig
from arl.option_search.discovery import discover
from arl.option_search.plans import STEP_COST, SearchProblem
from arl.option_search.search import search
from experiments.benchmarks.timing import Row, time_once

_SHAPE = (4, 5)
_PRESSES, _STEPS_A_PRESS, _UPDATES = 1500, 6, 1000
_GOALS, _MOST_DECISIONS = 10, 30
_MARGIN = 0.9
_CONFIG = PlanConfig(
    low_level=LowLevelConfig(width=8, batch=8), model=OptionModelConfig(width=16, every=1)
)


def option_search() -> Iterator[Row]:
    candidates = _learned_candidates()
    levels = np.asarray(candidates.weights.structure.levels)
    bits = np.random.default_rng(1).integers(2, size=(_GOALS, 2, len(levels)))
    retry_risks = np.zeros(len(candidates.kinds))
    pairs = levels[np.arange(len(levels)), bits]
    tasks = [SearchProblem(candidates, start, goal, _MARGIN, retry_risks) for start, goal in pairs]
    planners: dict[str, Callable[[SearchProblem], bool]] = {
        "best-first": lambda problem: search(problem, _CONFIG.search.nodes).reaches_goal,
        "Gumbel, 128 simulations a press": functools.partial(_by_gumbel, 128),
        "Gumbel, 1,024 simulations a press": functools.partial(_by_gumbel, 1024),
    }
    for name, solves in planners.items():
        solves(tasks[0])  # compiles
        row, solved = time_once(name, functools.partial(sum, map(solves, tasks)))
        cpu, wall = row.cpu_seconds / _GOALS, row.wall_seconds / _GOALS
        yield Row(f"a random goal: {name}", None, cpu, wall, remark=f"{solved} of {_GOALS} solved")


def _learned_candidates() -> CandidateOptions:
    """An observation is the lights, and then the place of the finger."""
    places = np.indices(_SHAPE).reshape(2, -1).T
    toggles = np.abs(places[:, None] - places).sum(axis=-1) <= 1
    presses = np.random.default_rng(0).integers(len(places), size=_PRESSES)
    states = np.column_stack([toggles[presses].cumsum(axis=0) % 2, places[presses]])
    observations = states.repeat(_STEPS_A_PRESS, axis=0).astype(np.float32)
    data = discover(
        _CONFIG,
        lambda rows, goals: (rows == goals)[..., : len(places)].all(axis=-1),
        observations,
        observations[:, -2:],
        np.arange(len(observations)) == len(observations) - 1,
    )
    agent = PlanAgent(_CONFIG, _UPDATES)
    train = jax.jit(lambda key, data: agent.step(agent.init(key, data), data, _UPDATES)[0])
    return CandidateOptions.of(_CONFIG, train(jax.random.key(0), data).weights)


def _by_gumbel(simulations: int, problem: SearchProblem) -> bool:
    scene = problem.scene
    for decision in range(_MOST_DECISIONS):
        scene, left = _decide(problem, simulations, jax.random.key(decision), scene)
        if left == 0:
            return True
    return False


@functools.partial(jax.jit, static_argnums=1)
def _decide(
    problem: SearchProblem, simulations: int, key: Array, scene: Array
) -> tuple[Array, Array]:
    """The scene after the option that mctx chooses, and what is then left to do."""
    options = jnp.arange(len(problem.candidates.kinds))

    def value(scenes: Array) -> Array:
        return -problem.heuristic(scenes)

    def prior(scene: Array) -> Array:
        return value(jax.vmap(problem.outcome, (None, 0))(scene, options))[None]

    def take(_params: None, _key: Array, option: Array, scenes: Array) -> tuple:
        after = problem.outcome(scenes[0], option[0])
        now = value(after[None])
        goes_on = (now < 0).astype(float)
        return mctx.RecurrentFnOutput(
            reward=jnp.full(1, -STEP_COST), discount=goes_on, prior_logits=prior(after), value=now
        ), after[None]

    root = mctx.RootFnOutput(
        prior_logits=prior(scene), value=value(scene[None]), embedding=scene[None]
    )
    chosen = mctx.gumbel_muzero_policy(
        None, key, root, take, simulations, max_num_considered_actions=len(options)
    )
    after = problem.outcome(scene, chosen.action[0])
    return after, -value(after)
