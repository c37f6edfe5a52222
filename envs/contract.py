"""What every problem must promise, as checks whose failures name their cause."""

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State
from envs.derived import random_policy
from envs.episodes import Split, open_world, world_key
from envs.support.validation import InputError

_WORLDS = 4
_CANDIDATES = 3


def check_problem(env: Env, instances: Instances | None = None) -> None:
    """Plays a few random episodes, and raises an InputError at the first promise that is broken."""
    instances = env.instances() if instances is None else instances
    check_shapes(env, instances)
    worlds = jax.vmap(lambda world: world_key(Split.VALIDATION, world))(jnp.arange(_WORLDS))
    kept = jax.jit(jax.vmap(lambda *world: _promises(env, *world), (None, 0)))(instances, worlds)
    for promise, held in kept.items():
        _require(env, bool(held.all()), promise)


def check_shapes(env: Env, instances: Instances) -> None:
    """Traces each method once without running it, which takes a moment at any size."""
    _require(env, hasattr(instances, "draw"), "instances() must return an object with draw(key)")
    _require(
        env,
        all(
            isinstance(x, Array | np.ndarray | np.number | int | float)
            for x in jax.tree.leaves(instances)
        ),
        "instances() must return a pytree, such as envs.Pool or envs.Drawn(function)",
    )
    jax.eval_shape(lambda *world: _trace(env, *world), instances, jax.random.key(0))


def _trace(env: Env, instances: Instances, key: Array) -> None:
    instance, chance, key = jax.tree.map(jnp.asarray, open_world(env, instances, key))
    state = env.reset(instance)
    _require(env, isinstance(state, State), "reset() must return a subclass of envs.State")
    state, node = jax.tree.map(jnp.asarray, state), jnp.int32(0)
    _expect(env, "the state's day", state.day, (), jnp.integer)
    _expect(env, "the state's budget_left", state.budget_left, (), jnp.integer)
    available = env.available(instance, state)
    _expect(env, "available()", available, ("N",), jnp.bool_)
    _expect_same(env, "apply_pick()", state, env.apply_pick(instance, state, node))
    night = env.apply_night(instance, state, chance)
    is_pair = isinstance(night, tuple) and len(night) == 2
    _require(env, is_pair, "apply_night() must return the next state and the day's reward")
    _expect_same(env, "apply_night()", state, night[0])
    _expect(env, "the reward of apply_night()", night[1], ())

    graph = env.observe(instance, state)
    _require(env, isinstance(graph, jraph.GraphsTuple), "observe() must use envs.single_graph")
    _expect(env, "the nodes of observe()", graph.nodes, (available.size, "F"))
    _expect(env, "the senders of observe()", graph.senders, ("E",), jnp.integer)
    _expect(
        env, "the receivers of observe()", graph.receivers, np.shape(graph.senders), jnp.integer
    )
    _expect(env, "the weights of observe()", graph.edges, np.shape(graph.senders))
    _expect(env, "the globals of observe()", graph.globals, (1, "G"))

    picks, nodes = jnp.full(env.max_picks(instance), NO_PICK), jnp.zeros(_CANDIDATES, int)
    _expect(env, "pick_rewards()", env.pick_rewards(instance, state, picks, chance), picks.shape)
    _expect(env, "credit()", env.credit(key, instance, state, nodes), nodes.shape)
    _expect(env, "greedy_scores()", env.greedy_scores(key, instance, state), available.shape)


def _promises(env: Env, instances: Instances, key: Array) -> dict[str, Array]:
    """Whether each holds on each day of one episode."""
    instance, chance, key = open_world(env, instances, key)

    def day(morning: State, key: Array) -> tuple[State, tuple[Array, dict[str, Array]]]:
        picks = random_policy(env)(key, instance, morning)
        evening, made = env.pick_all(instance, morning, picks), picks != NO_PICK
        state, reward = env.end_day(instance, evening, chance)
        shares = env.pick_rewards(instance, morning, picks, chance)
        # On the first day, no earlier pick can have a part in the reward.
        totals = reward - jnp.array([0, env.end_day(instance, morning, chance)[1]])
        adding_up = jnp.isclose(shares.sum(), totals, 1e-3, 1e-4).any() | (morning.day > 0)
        gain = env.credit(key, instance, morning, picks[:1])
        seen = _is_finite(env, instance, morning) & _is_finite(env, instance, evening)
        kept = {
            "apply_pick() must not change the day": evening.day == morning.day,
            "apply_night() must not add to the budget": state.budget_left <= evening.budget_left,
            "a reward is NaN or infinite": jnp.isfinite(reward),
            "observe() gave NaN or infinity": seen,
            "credit() gave NaN or infinity": jnp.isfinite(gain).all() | ~made[0],
            "pick_rewards() must be 0 at NO_PICK": jnp.all(made | (shares == 0)),
            "pick_rewards() must add up to what the first day's picks brought": adding_up,
        }
        return state, (picks, kept)

    start = env.reset(instance)
    picks, kept = jax.lax.scan(day, start, jax.random.split(key, env.horizon))[1]
    first = env.pick(instance, start, picks[0, 0])
    ordered = jnp.sort(picks.ravel())
    repeated = jnp.any((ordered[1:] == ordered[:-1]) & (ordered[1:] != NO_PICK))
    repeated |= env.available(instance, first)[picks[0, 0]] & (picks[0, 0] != NO_PICK)
    return kept | {
        "reset() must start on day 0 with the whole budget": (start.day == 0)
        & (start.budget_left == env.budget),
        "return_scale() must be above 0": jnp.asarray(env.return_scale(instance) > 0),
        "picks_each_node_once is set, but a picked node stays available": ~(
            repeated & env.picks_each_node_once
        ),
    }


def _is_finite(env: Env, instance: Instance, state: State) -> Array:
    leaves = jax.tree.leaves(env.observe(instance, state))
    return jnp.all(jnp.array([jnp.isfinite(leaf).all() for leaf in leaves]))


def _expect(
    env: Env, what: str, value: object, shape: tuple[int | str, ...], kind: type | None = None
) -> None:
    """A letter in `shape` stands for any length."""
    is_array = isinstance(value, Array | np.ndarray | np.number | int | float)
    _require(env, is_array, f"{what} must be an array, not {type(value).__name__}")
    array = jnp.asarray(value)
    fits = array.ndim == len(shape) and all(
        isinstance(wanted, str) or wanted == length
        for wanted, length in zip(shape, array.shape, strict=True)
    )
    wanted = f"[{', '.join(map(str, shape))}]"
    _require(env, fits, f"{what} has shape {list(array.shape)}, and must have {wanted}")
    if kind and not jnp.issubdtype(array.dtype, kind):
        _require(env, False, f"{what} holds {array.dtype}, and must hold {kind.__name__}")


def _expect_same(env: Env, method: str, before: State, after: State) -> None:
    """A compiled loop needs a state whose shapes and types never change."""
    alike = len({jax.tree.structure(after), jax.tree.structure(before)}) == 1
    _require(env, alike, f"{method} must return a state like that of reset()")
    pairs = zip(jax.tree.leaves_with_path(before), jax.tree.leaves(after), strict=True)
    for (path, old), new in pairs:
        what = f"state{jax.tree_util.keystr(path)} after {method}"
        _expect(env, what, new, old.shape)
        widened = jnp.result_type(old, new) != old.dtype
        _require(
            env,
            not widened,
            f"{what} holds {jnp.result_type(new)}, but reset() made it {old.dtype}",
        )


def _require(env: Env, holds: bool, promise: str) -> None:
    if not holds:
        raise InputError(f"{type(env).__name__}: {promise}")
