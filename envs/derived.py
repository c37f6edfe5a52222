"""What learners and yardsticks need of a problem, worked out from its rules alone.

These serve any problem. One that has a closed form can override them for speed.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
from jax import Array

from envs.episodes import Split, pick_greedily, play_world, world_key
from envs.instances import Instances
from envs.rules import NO_PICK, Instance, Policy, Rules, State

# (key, instance, state) -> [N]. Minus infinity rules a node out.
Scores = Callable[..., Array]

_SCALE_WORLDS = 16
_scales: dict[tuple[type, str], float] = {}  # by `repr`, since a list as a field cannot be hashed


def pick_rewards(
    env: Rules, instance: Instance, morning: State, picks: Array, chance: Array
) -> Array:
    """[max_picks] How much each pick changed what the day would bring if it ended there."""

    def pick(index: Array, carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        state, before, rewards = carry
        state = env.pick(instance, state, picks[index])
        after = env.end_day(instance, state, chance)[1]
        return state, after, rewards.at[index].set(after - before)

    start = (morning, env.end_day(instance, morning, chance)[1], jnp.zeros(picks.size))
    end = jnp.max(jnp.where(picks != NO_PICK, jnp.arange(picks.size) + 1, 0))
    return jax.lax.fori_loop(0, end, pick, start)[2]


def credit(env: Rules, key: Array, instance: Instance, state: State, nodes: Array) -> Array:
    """[C] The rest of the episode with each pick, less that without it, on the same chance."""
    chance = env.draw_chance(key, instance)

    def day(_: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        morning, reward = env.end_day(instance, carry[0], chance)
        return morning, carry[1] + reward

    def rest_of_episode(node: Array) -> Array:
        start = (env.pick(instance, state, node), jnp.float32(0))
        return jax.lax.fori_loop(state.day, env.horizon, day, start)[1]

    returns = jax.vmap(rest_of_episode)(jnp.append(nodes, NO_PICK))
    return returns[:-1] - returns[-1]


def spend_evenly(env: Rules, scores: Scores) -> Policy:
    """Each day picks the nodes of highest score, up to the even budget."""

    def policy(key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, picks_left: Array) -> Array:
            return scores(jax.random.fold_in(key, picks_left), instance, now)

        return pick_greedily(env, instance, state, env.even_budget(state), score)[1]

    return policy


def random_policy(env: Rules) -> Policy:
    return spend_evenly(env, lambda key, *now: jax.random.uniform(key, env.legal(*now).shape))


def return_scale(env: Rules, scores: Scores, source: Callable[[], Instances]) -> float:
    """The most that greedy or random play gains and loses in any of a few training worlds."""

    def turnover(instances: Instances, world: Array) -> Array:
        policies, key = (
            (spend_evenly(env, scores), random_policy(env)),
            world_key(Split.TRAIN, world),
        )
        rewards = jnp.stack([play_world(env, each, instances, key).rewards for each in policies])
        return jnp.abs(rewards).sum(axis=1).max()

    def measure() -> float:
        instances, play = source(), jax.jit(turnover)
        return max(float(play(instances, world)) for world in range(_SCALE_WORLDS)) or 1.0

    if (identity := (type(env), repr(env))) not in _scales:
        # The caller is usually being traced. A new thread is outside that trace, and gets a number.
        with ThreadPoolExecutor(1) as outside:
            _scales[identity] = outside.submit(measure).result()
    return _scales[identity]
