"""Checks that a problem's methods return arrays of the right shapes and types."""

import jax
import jax.numpy as jnp
import jraph
import numpy as np
from jax import Array

from envs.base import NO_PICK, Env, Instances, State
from envs.episodes import open_world
from envs.support.validation import InputError

_CANDIDATES = 3
_ARRAY = Array | np.ndarray | np.number | int | float


def check_shapes(env: Env, instances: Instances) -> None:
    """Traces each method once without running it, which takes a moment at any size."""
    if not hasattr(instances, "draw"):
        raise InputError("instances() must return an object with draw(key)")
    if not all(isinstance(leaf, _ARRAY) for leaf in jax.tree.leaves(instances)):
        raise InputError("instances() must return a pytree, such as envs.Pool or envs.Drawn")
    jax.eval_shape(lambda *world: _trace(env, *world), instances, jax.random.key(0))


def _trace(env: Env, instances: Instances, key: Array) -> None:
    instance, chance, key = jax.tree.map(jnp.asarray, open_world(env, instances, key))
    state = env.reset(instance)
    if not isinstance(state, State):
        raise InputError("reset() must return a subclass of envs.State")
    state = jax.tree.map(jnp.asarray, state)
    _expect("the state's day", state.day, (), jnp.integer)
    _expect("the state's budget_left", state.budget_left, (), jnp.integer)
    available = env.available(instance, state)
    _expect("available()", available, ("N",), jnp.bool_)
    _expect_same("apply_pick()", state, env.apply_pick(instance, state, jnp.int32(0)))
    outcome = env.apply_night(instance, state, chance)
    if not (isinstance(outcome, tuple) and len(outcome) == 2):
        raise InputError("apply_night() must return the next state and the day's reward")
    _expect_same("apply_night()", state, outcome[0])
    _expect("the reward of apply_night()", outcome[1], ())

    graph = env.observe(instance, state)
    if not isinstance(graph, jraph.GraphsTuple):
        raise InputError("observe() must use envs.single_graph")
    _expect("the nodes of observe()", graph.nodes, (available.size, "F"))
    _expect("the senders of observe()", graph.senders, ("E",), jnp.integer)
    _expect("the receivers of observe()", graph.receivers, np.shape(graph.senders), jnp.integer)
    _expect("the weights of observe()", graph.edges, np.shape(graph.senders))
    _expect("the globals of observe()", graph.globals, (1, "G"))

    picks, nodes = jnp.full(env.max_picks(instance), NO_PICK), jnp.zeros(_CANDIDATES, int)
    _expect("pick_rewards()", env.pick_rewards(instance, state, picks, chance), picks.shape)
    _expect("credit()", env.credit(key, instance, state, nodes), nodes.shape)
    _expect("greedy_scores()", env.greedy_scores(key, instance, state), available.shape)


def _expect(
    what: str, value: object, shape: tuple[int | str, ...], kind: type | None = None
) -> None:
    """Refuses a value of another shape or kind. A letter in `shape` stands for any length."""
    if not isinstance(value, _ARRAY):
        raise InputError(f"{what} must be an array, not {type(value).__name__}")
    array = jnp.asarray(value)
    fits = array.ndim == len(shape) and all(
        isinstance(wanted, str) or wanted == length
        for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits:
        wanted = ", ".join(map(str, shape))
        raise InputError(f"{what} has shape {list(array.shape)}, and must have [{wanted}]")
    if kind and not jnp.issubdtype(array.dtype, kind):
        raise InputError(f"{what} holds {array.dtype}, and must hold {kind.__name__}")


def _expect_same(method: str, before: State, after: State) -> None:
    """A compiled loop needs a state whose shapes and types never change."""
    if jax.tree.structure(after) != jax.tree.structure(before):  # type: ignore[operator]
        raise InputError(f"{method} must return a state like that of reset()")
    pairs = zip(jax.tree.leaves_with_path(before), jax.tree.leaves(after), strict=True)
    for (path, old), new in pairs:
        what = f"state{jax.tree_util.keystr(path)} after {method}"
        _expect(what, new, old.shape)
        if jnp.result_type(old, new) != old.dtype:
            found = jnp.result_type(new)
            raise InputError(f"{what} holds {found}, but reset() made it {old.dtype}")
