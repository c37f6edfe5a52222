"""Tree search over subgoals (Section 4.1, Appendix C), on mctx."""

import functools
from typing import Any, Protocol

import chex
import jax
import jax.numpy as jnp
import mctx
from flax import struct
from jax import Array

from goalzero.core import two_hot
from goalzero.paper.config import SearchConfig

Latent = Any  # An array [B, D], or a tree of such arrays.

_VISIT_OFFSET = 50.0  # Gumbel MuZero's c_visit.


class SearchModel(Protocol):
    """What search needs of a world model. Every argument has a leading batch axis."""

    def next_latent(self, latent: Latent, subgoal: Array) -> Latent: ...
    def reward_logits(self, latent: Latent, subgoal: Array) -> Array: ...
    def policy_logits(self, latent: Latent) -> Array: ...
    def value(self, latent: Latent) -> Array: ...


class SearchOutput(struct.PyTreeNode):
    subgoal: Array  # [B]
    policy: Array  # [B, subgoals] The policy head's target.
    value: Array  # [B]
    visits: Array  # [B, subgoals]
    q_values: Array  # [B, subgoals] An unvisited subgoal has the root's value.


def tree_search(
    config: SearchConfig,
    model: SearchModel,
    key: Array,
    latents: Latent,
    days_left: Array,
    *,
    discount: float,
    max_depth: int,
    progress: Array | None = None,
) -> SearchOutput:
    """Chooses a subgoal for each root.

    Args:
      days_left: [B]. Nothing is earned deeper in the tree than this.
      progress: the part of training done, from 0 to 1. If None, search does not explore.
    """
    chex.assert_rank(days_left, 1)
    chex.assert_tree_shape_prefix(latents, days_left.shape)

    def predict(latent: Array, days_left: Array) -> tuple[Array, Array]:
        prior = jax.nn.softmax(model.policy_logits(latent))
        prior = (1 - config.uniform_mix) * prior + config.uniform_mix / prior.shape[-1]
        return jnp.log(prior + 1e-30), jnp.where(days_left > 0, model.value(latent), 0.0)

    def expand(
        _: None, key: Array, subgoal: Array, node: tuple[Array, Array]
    ) -> tuple[mctx.RecurrentFnOutput, tuple[Array, Array]]:
        latent, days_left = node
        reward = two_hot.from_logits(model.reward_logits(latent, subgoal))
        child = (model.next_latent(latent, subgoal), days_left - 1)
        prior_logits, value = predict(*child)
        output = mctx.RecurrentFnOutput(
            reward=jnp.where(days_left > 0, reward, 0.0),
            discount=jnp.full_like(reward, discount),
            prior_logits=prior_logits,
            value=value,
        )
        return output, child

    prior_logits, value = predict(latents, days_left)
    arguments = {
        "params": None,
        "rng_key": key,
        "root": mctx.RootFnOutput(
            prior_logits=prior_logits, value=value, embedding=(latents, days_left)
        ),
        "recurrent_fn": expand,
        "num_simulations": config.simulations,
        "max_depth": min(max_depth, config.simulations),
    }
    if config.kind == "puct":
        return _puct(config, arguments, progress)
    return _gumbel(config, arguments, progress)


def _puct(config: SearchConfig, arguments: dict, progress: Array | None) -> SearchOutput:
    output = mctx.muzero_policy(
        **arguments,
        qtransform=_scaled_by_tree if config.scale_q else _unvisited_get_parent_value,
        pb_c_init=config.c_init,
        dirichlet_alpha=config.dirichlet_alpha,
        dirichlet_fraction=0.0 if progress is None else config.dirichlet_fraction,
        temperature=(
            0.0
            if progress is None
            else config.temperature + progress * (config.final_temperature - config.temperature)
        ),
    )
    summary = output.search_tree.summary()
    subgoal = output.action
    if progress is None:
        # Take the most visited subgoal. Visits are few and often tie, so values break ties.
        most_visited = summary.visit_counts == summary.visit_counts.max(axis=-1, keepdims=True)
        subgoal = jnp.where(most_visited, summary.qvalues, -jnp.inf).argmax(axis=-1)
    return SearchOutput(subgoal, output.action_weights, summary.value, *_by_subgoal(summary))


def _gumbel(config: SearchConfig, arguments: dict, progress: Array | None) -> SearchOutput:
    output = mctx.gumbel_muzero_policy(
        **arguments,
        # Rescaling the values would magnify the model's noise when subgoals are about equal.
        qtransform=functools.partial(
            mctx.qtransform_completed_by_mix_value,
            value_scale=config.value_nats / _VISIT_OFFSET,
            maxvisit_init=_VISIT_OFFSET,
            rescale_values=False,
        ),
        max_num_considered_actions=min(
            arguments["root"].prior_logits.shape[-1], config.simulations
        ),
        gumbel_scale=0.0 if progress is None else 1.0,
    )
    # Sequential halving visits bad subgoals on purpose, so the mean over visits is too low.
    visits, values = _by_subgoal(output.search_tree.summary())
    value = jnp.sum(output.action_weights * values, -1)
    return SearchOutput(output.action, output.action_weights, value, visits, values)


def _by_subgoal(summary: Any) -> tuple[Array, Array]:
    visits = summary.visit_counts.astype(int)
    return visits, jnp.where(visits > 0, summary.qvalues, summary.value[:, None])


def _unvisited_get_parent_value(tree: mctx.Tree, node: Array) -> Array:
    """mctx's default scores unvisited subgoals lowest, and so locks on to the first few."""
    return jnp.where(tree.children_visits[node] > 0, tree.qvalues(node), tree.node_values[node])


def _scaled_by_tree(tree: mctx.Tree, node: Array) -> Array:
    """Scales Q to [0, 1] over the whole tree. An unvisited subgoal gets its siblings' mean."""
    edges, expanded = (tree.parents, tree.action_from_parent), tree.parents >= 0
    every = tree.children_rewards[edges] + tree.children_discounts[edges] * tree.node_values
    least = every.min(where=expanded, initial=jnp.inf)
    spread = every.max(where=expanded, initial=-jnp.inf) - least
    visits = tree.children_visits[node]
    values = jnp.where((visits > 0) & (spread > 0), (tree.qvalues(node) - least) / spread, 0.0)
    return jnp.where(visits > 0, values, values @ visits / jnp.maximum(visits.sum(), 1))
