"""Checks a problem by playing a few fixed episodes of random picks, called probes."""

from collections import OrderedDict
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State
from envs.episodes import Split, open_world, pick_greedily, world_key
from envs.shapes import check_shapes
from envs.support.batching import map_batch
from envs.support.compiling import quick_jit
from envs.support.precision import matmul_precision
from envs.support.validation import InputError

_PROBES = 16
_BAD_REWARD = "apply_night() gave a reward that is NaN or infinite"

Faults = OrderedDict[str, Array]  # Whether each occurred. JAX would sort the keys of a plain dict.


class Probe(NamedTuple):
    """What one probe found. All but `faults` have an entry for each day."""

    faults: Faults
    daily_faults: Faults
    any_available: Array
    rewards: Array
    observations: Array  # Each observation, reduced to one number.


def check_problem(env: Env, instances: Instances | None = None) -> None:
    """Raises an InputError that names the first fault in a problem, if it has any."""
    play_probes(env, env.instances() if instances is None else instances)


@matmul_precision()
def play_probes(env: Env, instances: Instances) -> Probe:
    """The probes of a problem, stacked. A fault in it raises an InputError."""

    def play_all(instances: Instances) -> Probe:
        return map_batch(lambda index: _probe(env, instances, index), jnp.arange(_PROBES))

    try:
        if env.horizon < 1 or env.budget < 0:
            raise InputError("the horizon must be at least 1, and the budget at least 0")
        check_shapes(env, instances)
        probes = jax.device_get(quick_jit(play_all)(instances))
        _refuse_faults(probes)
    except InputError as error:
        raise InputError(f"{type(env).__name__}: {error}") from None
    return probes


def check_rewards(env: Env, rewards: np.ndarray) -> None:
    """Refuses to score episodes, [episodes, T], in which a fault escaped the probes."""
    _refuse_on_first_day(f"{type(env).__name__}: {_BAD_REWARD}", ~np.isfinite(rewards))


def _refuse_faults(probes: Probe) -> None:
    for fault, occurred in probes.faults.items():
        if occurred.any():
            raise InputError(fault)
    if not probes.any_available.any():
        raise InputError("available() allowed no node on any day, so nothing can be picked")
    for fault, occurred in probes.daily_faults.items():
        _refuse_on_first_day(fault, occurred)


def _refuse_on_first_day(fault: str, occurred: np.ndarray | Array) -> None:
    if occurred.any():
        day = occurred.any(axis=0).argmax()
        raise InputError(f"{fault}, on day {day + 1} (state.day is {day})")


def _probe(env: Env, instances: Instances, index: Array) -> Probe:
    instance, chance, key = open_world(env, instances, world_key(Split.VALIDATION, index))

    def day(state: State, key: Array) -> tuple[State, tuple]:
        picks = _probe_picks(env, index, key, instance, state)
        afterstate = env.pick_all(instance, state, picks)
        next_state, reward = env.end_day(instance, afterstate, chance)
        shares = env.pick_rewards(instance, state, picks, chance)
        # On the first day, no earlier pick can have a part in the reward.
        totals = reward - jnp.array([0, env.end_day(instance, state, chance)[1]])
        adds_up = jnp.isclose(shares.sum(), totals, 1e-3, 1e-4 * (1 + abs(reward))).any()
        credit = env.credit(key, instance, state, picks[:1])[0]
        graph = env.observe(instance, afterstate)
        edge_ends = jnp.append(graph.senders, graph.receivers)
        faults = OrderedDict()
        faults["apply_pick() changed the day"] = afterstate.day != state.day
        faults["apply_night() added to the budget"] = (
            next_state.budget_left > afterstate.budget_left
        )
        faults[_BAD_REWARD] = ~jnp.isfinite(reward)
        faults["observe() gave NaN or infinity"] = ~_finite(graph, env.observe(instance, state))
        faults["observe() gave an edge to a node that does not exist"] = jnp.any(
            (edge_ends < 0) | (edge_ends > len(graph.nodes))
        )
        faults["credit() gave NaN or infinity"] = (picks[0] != NO_PICK) & ~_finite(credit)
        faults["pick_rewards() gave NaN or infinity"] = ~_finite(shares)
        faults["pick_rewards() was not 0 at NO_PICK"] = jnp.any((picks == NO_PICK) & (shares != 0))
        faults["pick_rewards() did not add up to the reward"] = (state.day == 0) & ~adds_up
        observation = sum(map(_summarise, (graph.nodes, graph.edges, graph.globals)))
        any_available = env.available(instance, state).any()
        return next_state, (picks, faults, any_available, reward, observation)

    start, keys = env.reset(instance), jax.random.split(key, env.horizon)
    picks, *daily = jax.lax.scan(day, start, keys)[1]
    faults = OrderedDict()
    faults["reset() must give day=0"] = start.day != 0
    faults["reset() must give budget_left=self.budget"] = start.budget_left != env.budget
    if type(env).return_scale is not Env.return_scale:  # The default is slow, and always positive.
        faults["return_scale() must be above 0"] = ~jnp.asarray(env.return_scale(instance) > 0)
    if env.picks_each_node_once:
        ordered = jnp.sort(picks.ravel())
        repeated = jnp.any((ordered[1:] == ordered[:-1]) & (ordered[1:] != NO_PICK))
        node = picks[0, 0]
        stays = (node != NO_PICK) & env.available(instance, env.pick(instance, start, node))[node]
        faults["picks_each_node_once is set, but a picked node stays available"] = repeated | stays
    return Probe(faults, *daily)


def _probe_picks(env: Env, index: Array, key: Array, instance: Instance, state: State) -> Array:
    """Probes take turns to spend evenly, all at first, all at last, and in random amounts."""
    budget_key, node_key = jax.random.split(key)
    even = jnp.ceil(env.even_share(state)).astype(int)
    at_last = jnp.where(env.days_left(state) == 1, state.budget_left, 0)
    at_random = jax.random.randint(budget_key, (), 0, 2 * even + 1)
    budgets = jnp.array([even, state.budget_left, at_last, at_random])

    def scores(now: State, picks_left: Array) -> Array:
        shape = env.available(instance, now).shape
        return jax.random.uniform(jax.random.fold_in(node_key, picks_left), shape)

    return pick_greedily(env, instance, state, budgets[index % budgets.size], scores)[1]


def _summarise(features: Array) -> Array:
    """A weighted mean, in which the order matters and large entries do not drown the others."""
    entries = jnp.arcsinh(jnp.ravel(features).astype(float))
    return jnp.sum(entries * jnp.linspace(1, 2, entries.size)) / max(entries.size, 1)


def _finite(*trees: object) -> Array:
    return jnp.array([jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(trees)]).all()
