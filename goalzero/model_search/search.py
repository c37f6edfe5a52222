"""Stochastic MuZero's search (Antonoglou et al., ICLR 2022) in the learned model, on mctx.

An action is a plan: a subgoal with a budget. The low level makes the plan's picks inside the model,
which gives an afterstate. A chance outcome is one of a few nights that the model draws after it.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import jraph
import mctx
from flax import struct
from jax import Array

from envs.support.batching import plain_key
from goalzero.core.layers import IMPOSSIBLE
from goalzero.core.replay import at
from goalzero.model_search.config import TreeConfig
from goalzero.model_search.model import Model, Observed, plan_of

_FIRST = 1e3  # A score above any that PUCT gives.


class DecisionNode(struct.PyTreeNode):
    state: Observed
    key: Array  # All its plans meet the same nights, so that luck cancels in their differences.


class ChanceNode(struct.PyTreeNode):
    afterstate: Observed
    reward: Array  # [] The day's expected reward.
    outcomes: DecisionNode  # [outcomes] The next day, after each night that the tree branches on.
    values: Array  # [outcomes]
    mean_value: Array  # [] The mean value of the next day, over all the imagined nights.


class Compared(struct.PyTreeNode):
    """The plans that a search compared. Each array is [B, considered]."""

    plans: Array  # Indices, which `plan_of` reads.
    priors: Array
    visits: Array
    values: Array  # Minus infinity for a plan that the budget does not allow.
    afterstates: Observed
    rewards: Array


def tree_search(
    config: TreeConfig,
    model_of: Callable[[jraph.GraphsTuple], Model],
    key: Array,
    graphs: jraph.GraphsTuple,
    roots: Observed,
    *,
    explore: bool,
) -> Compared:
    """Compares the likeliest plans of each root, or a sample from its prior if it explores."""
    simulations, nights = config.simulations, config.training_nights if explore else config.nights
    plan_key, night_key, search_key = jax.random.split(key, 3)
    night_keys = plain_key(jax.random.split(night_key, roots.day.size))

    def each_root(function: Callable[..., Any], *batches: Any) -> Any:
        return jax.vmap(lambda graph, *own: function(model_of(graph), *own))(graphs, *batches)

    logits = each_root(lambda model, root: model.plan_logits(root), roots)
    batch, actions = logits.shape
    ranked = _noisy_logits(plan_key, logits, config.uniform_mix) if explore else logits
    plans = jax.lax.top_k(ranked, min(config.considered, simulations, actions))[1]
    rows = jnp.arange(batch)[:, None]
    is_considered = jnp.zeros(logits.shape, bool).at[rows, plans].set(True) & (logits > IMPOSSIBLE)

    # mctx calls both functions in every simulation, and drops the result of one of them.
    def decision_fn(_: None, key: Array, plan: Array, nodes: DecisionNode) -> Any:
        follow = functools.partial(_follow_plan, nights, min(config.outcomes, nights))
        return _if_any(plan < actions, lambda: each_root(follow, plan, nodes))

    def chance_fn(_: None, key: Array, outcome: Array, nodes: ChanceNode) -> Any:
        return _if_any(outcome >= 0, lambda: each_root(_pass_night, outcome, nodes))

    tree = mctx.stochastic_muzero_policy(
        params=None,
        rng_key=search_key,
        root=mctx.RootFnOutput(
            prior_logits=logits,
            value=each_root(lambda model, root: model.value(root), roots),
            embedding=DecisionNode(roots, night_keys),
        ),
        decision_recurrent_fn=decision_fn,
        chance_recurrent_fn=chance_fn,
        num_simulations=simulations,
        invalid_actions=~is_considered,
        max_depth=simulations,
        qtransform=functools.partial(_advantages, config.value_nats),
        dirichlet_fraction=0.0,
    ).search_tree
    summary = tree.summary()
    visits = summary.visit_counts[rows, plans].astype(int)
    children = tree.children_index[:, tree.ROOT_INDEX][rows, plans]
    nodes = at(tree.embeddings.afterstate_embedding, (rows, children))
    return Compared(
        plans=plans,
        priors=jax.nn.softmax(logits)[rows, plans],
        visits=visits,
        values=jnp.where(visits > 0, summary.qvalues[rows, plans], -jnp.inf),
        afterstates=nodes.afterstate,
        rewards=nodes.reward,
    )


def _follow_plan(
    nights: int, outcomes: int, model: Model, plan: Array, node: DecisionNode
) -> tuple[mctx.DecisionRecurrentFnOutput, ChanceNode]:
    """The day's picks, and the nights that may follow them. After the last day nothing counts."""
    state, keys = node.state, jax.random.split(node.key, outcomes + 1)
    subgoal, budget = plan_of(plan, model.max_picks)
    is_needed = (state.day < model.horizon) & (subgoal < model.network.config.high.subgoals)
    afterstate, reward = model.follow(state, subgoal, jnp.where(is_needed, budget, 0))
    reward = jnp.where(is_needed, reward, 0.0)
    states = model.nights(keys[0], afterstate, nights)
    values = jax.vmap(model.value)(states)
    output = mctx.DecisionRecurrentFnOutput(
        chance_logits=jnp.zeros(outcomes),
        afterstate_value=reward + model.network.config.train.discount * values.mean(),
    )
    branches = DecisionNode(at(states, slice(outcomes)), keys[1:])
    return output, ChanceNode(afterstate, reward, branches, values[:outcomes], values.mean())


def _pass_night(
    model: Model, outcome: Array, node: ChanceNode
) -> tuple[mctx.ChanceRecurrentFnOutput, DecisionNode]:
    """The reward takes the outcome's luck away again, as a control variate.

    That leaves the mean over all outcomes as it is. Without it, a plan's value would depend more
    on which outcomes it had visited so far than on its merit.
    """
    child, value = at((node.outcomes, node.values), outcome)
    discount = jnp.float32(model.network.config.train.discount)
    output = mctx.ChanceRecurrentFnOutput(
        action_logits=model.plan_logits(child.state),
        value=value,
        reward=node.reward - discount * (value - node.mean_value),
        discount=discount,
    )
    return output, child


def _advantages(scale: float, tree: mctx.Tree, node: Array) -> Array:
    """The root tries each of its plans once first. Deeper down, an untried plan has advantage 0."""
    untried = jnp.where(node == tree.ROOT_INDEX, _FIRST, 0.0)
    advantages = scale * (tree.qvalues(node) - tree.node_values[node])
    return jnp.where(tree.children_visits[node] > 0, jnp.tanh(advantages), untried)


def _noisy_logits(key: Array, logits: Array, uniform_mix: float) -> Array:
    """The top entries are a sample without replacement from the prior, mixed with a uniform one."""
    allowed = logits > IMPOSSIBLE
    uniform = 1 / allowed.sum(axis=-1, keepdims=True)
    prior = (1 - uniform_mix) * jax.nn.softmax(logits) + uniform_mix * uniform + 1e-30
    return jnp.where(allowed, jnp.log(prior) + jax.random.gumbel(key, logits.shape), IMPOSSIBLE)


def _if_any(needed: Array, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, or zeros if no root of the batch needs it."""
    compute = jax.jit(compute)  # It is then traced once, for both of its uses.
    zeros = jax.tree.map(jnp.zeros_like, compute.eval_shape())
    return jax.lax.cond(needed.any(), compute, lambda: zeros)
