"""How the agent plays: search chooses a subgoal, the budget head sizes it, the Q-net picks."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env, Instance, State
from envs.episodes import pick_greedily
from envs.support.batching import vmaps
from goalzero.acting import budgets
from goalzero.acting.search import Plan, search
from goalzero.config import GoalZeroConfig, LowConfig
from goalzero.networks.layers import Params
from goalzero.networks.world_model import WorldModel

# (observation, picks left today, optionally the nodes to value) -> Q-values, under one subgoal.
LowLevel = Callable[..., Array]
# (instance, morning, subgoal, budget, optionally (key, ε)) -> the day's picks.
Execute = Callable[..., Array]

_IMPOSSIBLE = -1e30  # a logit; finite, so that entropies and their gradients are too
_WORTH_COMPILING_TWICE = 2**23  # multiplications in the head


class Weights(struct.PyTreeNode):
    """The weights of both levels. One set serves any N, T and K."""

    high: Params
    low: Params
    # The subclass of the agent that they were trained with, which `make_policy` then plays.
    variant: Any = struct.field(pytree_node=False, default=None)


class Search(struct.PyTreeNode):
    """One morning's search. The arrays have an entry for each choice that it considered.

    A choice is a subgoal. In a rehearsal it is a subgoal and a budget.
    """

    subgoals: Array
    priors: Array  # the policy head's probabilities
    visits: Array
    # The return to come, in the problem's units. `high.shaping` shifts all by the same amount.
    # A subgoal that was never visited has the value of the root.
    values: Array
    budgets: Array  # the picks that the day would get
    chosen: Array  # [] the entry that is played


def budget_logits(
    env: Env, model: WorldModel, instance: Instance, state: State, latent: Array, subgoal: Array
) -> Array:
    """[max_picks + 1] Eq. 2, masked to the budget left."""
    config = model.config
    candidates = jnp.arange(env.max_picks(instance) + 1)
    share, left = env.even_share(state), state.budget_left
    features = budgets.budget_features(candidates, share, left)
    share = share if config.budget.share == "left" else jnp.float32(env.budget / env.horizon)
    prior = budgets.log_prior(config.budget, config.high.subgoals, subgoal, candidates, share, left)
    logits = model.budget_shift(latent, subgoal, features) + (0 if config.rehearses else prior)
    return jnp.where(candidates <= state.budget_left, logits, _IMPOSSIBLE)


def choose_subgoals(
    env: Env,
    model: WorldModel,
    key: Array,
    latents: Array,
    days_left: Array,
    epoch: Array | None = None,
) -> Plan:
    """One for each morning. Explores if `epoch` is given (training); otherwise acts greedily."""
    config = model.config
    if config.search.kind == "dqn":
        return _by_action_values(model, key, latents, epoch)
    return search(
        config.search,
        model,
        key,
        latents,
        days_left,
        discount=config.train.discount,
        max_depth=env.horizon,
        progress=None if epoch is None else epoch / config.train.epochs,
    )


def _by_action_values(model: WorldModel, key: Array, latents: Array, epoch: Array | None) -> Plan:
    """Variant F: ε-greedy on the critic V(s, z), which there is trained as a Q-function."""
    subgoals = model.config.high.subgoals
    values = model.critic(latents[:, None], jnp.arange(subgoals))
    epsilon = 0.0 if epoch is None else model.config.low.epsilon_in(epoch)
    policy = (1 - epsilon) * jax.nn.one_hot(values.argmax(axis=-1), subgoals) + epsilon / subgoals
    subgoal = jax.random.categorical(key, jnp.log(policy))
    return Plan(subgoal, policy, values.max(axis=-1), jnp.zeros(values.shape, int), values)


def even_choice(env: Env, config: GoalZeroConfig, state: State) -> tuple[Array, Array]:
    """The subgoal and the budget of the control, which has no high level."""
    if config.rehearses:
        most_patient = config.subgoals - 1 if config.learns_patience else 0
        return jnp.int32(most_patient), env.even_budget(state)
    return budgets.even_subgoal(config.budget, config.high.subgoals), env.even_budget(state)


def legal_values(config: LowConfig | None, of_nodes: Callable[..., Array], legal: Array) -> Array:
    """[N] `of_nodes()`, at least where `legal`.

    If `config` is a wide network's, its last layers are spared some nodes once enough are illegal.
    """
    cost = config.torso.width * config.hidden * legal.size if config else 0
    if cost < _WORTH_COMPILING_TWICE or vmaps():  # a vmap would run both branches
        return of_nodes()
    few = 3 * legal.size // 4

    def among_few() -> Array:
        (nodes,) = jnp.nonzero(legal, size=few, fill_value=legal.size)
        values = of_nodes(jnp.minimum(nodes, legal.size - 1))
        return jnp.zeros(legal.size, values.dtype).at[nodes].set(values, mode="drop")

    return jax.lax.cond(legal.sum() <= few, among_few, of_nodes)


def execute(
    env: Env,
    low_level: LowLevel,
    instance: Instance,
    state: State,
    budget: Array,
    exploration: tuple[Array, Array] | None = None,
    opening: Array | None = None,
    *,
    config: LowConfig | None = None,
) -> Array:
    """[max_picks] The low level's picks for one day: greedy, or ε-greedy given (key, ε).

    The first pick passes over the `opening` best nodes. `config` is as in `legal_values`.
    """

    def pass_over(_: Array, values: Array) -> Array:
        best = jnp.where(env.legal(instance, state), values, -jnp.inf).argmax()
        return values.at[best].set(_IMPOSSIBLE)

    def values(now: State, picks_left: Array) -> Array:
        of_nodes = functools.partial(low_level, env.observe(instance, now), picks_left)
        values = legal_values(config, of_nodes, env.legal(instance, now))
        if opening is None:
            return values
        return jax.lax.fori_loop(0, opening * (picks_left == budget), pass_over, values)

    def score(now: State, picks_left: Array) -> Array:
        if exploration is None:
            return values(now, picks_left)
        (key, epsilon), nodes = exploration, env.legal(instance, now).size
        noise = jax.random.uniform(jax.random.fold_in(key, picks_left), (nodes + 1,))
        # A random pick spares the network.
        return jax.lax.cond(
            noise[-1] < epsilon, lambda: noise[:-1], lambda: values(now, picks_left)
        )

    return pick_greedily(env, instance, state, budget, score)[1]


def deliberate(env: Env, model: WorldModel, key: Array, instance: Instance, state: State) -> Search:
    """One morning's search over the learned model, without exploration."""
    search_key, budget_key = jax.random.split(key)
    latent = model.encode(env.observe(instance, state))

    def budget_of(subgoal: Array) -> Array:
        logits = budget_logits(env, model, instance, state, latent, subgoal)
        if model.config.budget.sample_in_evaluation:
            return jax.random.categorical(budget_key, logits)
        return jnp.argmax(logits)

    plan = choose_subgoals(env, model, search_key, latent[None], env.days_left(state)[None])
    high, subgoals = model.config.high, jnp.arange(model.config.high.subgoals)
    return Search(
        subgoals=subgoals,
        priors=jax.nn.softmax(model.policy_logits(latent)),
        visits=plan.visits[0],
        values=plan.values[0] * high.reward_unit * env.return_scale(instance),
        budgets=jax.vmap(budget_of)(subgoals),
        chosen=plan.subgoal[0],
    )
