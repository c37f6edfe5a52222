"""Flat MuZero: a search before every step, over a sample of the nodes and the end of the day."""

import dataclasses
import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from flax import struct
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.episodes import pick_greedily
from envs.support.batching import map_batch
from goalzero.baselines.config import FlatMuZeroConfig
from goalzero.baselines.step_model import StepModel, unroll_model
from goalzero.baselines.steps import END_DAY, Notes, StepAgent, advance_clock
from goalzero.core import losses
from goalzero.core.agent import Metrics, Phase, Weights
from goalzero.core.layers import IMPOSSIBLE, Mlp, Params, unit_variance
from goalzero.core.replay import at
from goalzero.core.training import TrainState, batch_loss, end_epoch
from goalzero.paper.search import tree_search


class Networks(nn.Module):
    config: FlatMuZeroConfig

    def setup(self) -> None:
        self.model = StepModel(self.config.high, self.config.low.torso)
        self.policy_head = Mlp(self.config.high.hidden, 1)
        self.value_head = Mlp(self.config.high.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> None:
        latent, actions = self.model(graph)
        self.preferences(latent, actions)
        self.value(latent)

    def preferences(self, latent: Array, actions: Array) -> Array:
        """[..., C] The policy's logits, from actions' embeddings [..., C, width]."""
        return self.policy_head(unit_variance(latent)[..., None, :], actions)[..., 0]

    def value(self, latent: Array) -> Array:
        return self.value_head(unit_variance(latent))[..., 0]


class _Node(struct.PyTreeNode):
    """A latent, with the day, the budget and the open candidates, which follow from the rules."""

    latent: Array
    clock: State
    open: Array  # [B, C] The candidates that can still be taken.


@dataclasses.dataclass(frozen=True)
class _Candidates:
    """The model that the search sees. An action is a candidate, and the last one ends the day."""

    env: Env
    networks: Networks
    embeddings: Array  # [B, C, width]

    def next_latent(self, node: _Node, subgoal: Array) -> _Node:
        picking, embedding = self._meaning(node, subgoal)
        clock = advance_clock(node.clock, picking)
        slots = jnp.arange(node.open.shape[1])
        taken = (slots == subgoal[:, None]) & self.env.picks_each_node_once
        spent = taken | (clock.budget_left[:, None] == 0)
        still_open = (node.open & ~spent).at[:, END_DAY].set(True)
        return _Node(self.networks.model.next_latent(node.latent, embedding), clock, still_open)

    def reward_logits(self, node: _Node, subgoal: Array) -> Array:
        logits = self.networks.model.reward_logits(node.latent, self._meaning(node, subgoal)[1])
        # Equal logits mean a reward of 0.
        return jnp.where(self._running(node)[:, None], logits, 0)

    def policy_logits(self, node: _Node) -> Array:
        logits = self.networks.preferences(node.latent, self.embeddings)
        return jnp.where(node.open, logits, IMPOSSIBLE)

    def value(self, node: _Node) -> Array:
        return jnp.where(self._running(node), self.networks.value(node.latent), 0)

    def _running(self, node: _Node) -> Array:
        return self.env.days_left(node.clock) > 0

    def _meaning(self, node: _Node, slot: Array) -> tuple[Array, Array]:
        """Whether it is a pick, and its embedding. A candidate that is not open ends the day."""
        roots = jnp.arange(len(slot))
        picking = node.open[roots, slot] & (slot < node.open.shape[1] - 1)
        return picking, self.embeddings[roots, jnp.where(picking, slot, END_DAY)]


class FlatMuZero(StepAgent[FlatMuZeroConfig]):
    """`high.subgoals` is its number of candidates."""

    config_type = FlatMuZeroConfig

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        graph = self.env.observe(instance, self.env.reset(instance))
        return Weights(high=Networks(self.config).init(key, graph), low=None)

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, picks_left: Array) -> Array:
            batch = at((instance, now), None)
            action = self._search(weights, jax.random.fold_in(key, picks_left), *batch)[0][0]
            nodes = jnp.arange(self.env.legal(instance, now).size)
            return jnp.where(nodes == action, 0.0, -jnp.inf)

        return pick_greedily(self.env, instance, state, state.budget_left, score)[1]

    @property
    def phases(self) -> list[Phase]:
        return [self.collect, self.train_high]

    def _blank_notes(self) -> Notes:
        slots = jnp.zeros(self.config.high.subgoals)
        return {"candidates": slots.astype(int), "policy": slots, "value": jnp.float32(0)}

    def _explore(
        self, training: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        progress = training.epoch / self.config.train.epochs
        return self._search(training.weights, key, instances, states, progress)

    def _search(
        self,
        weights: Weights,
        key: Array,
        instances: Instance,
        states: State,
        progress: Array | None = None,
    ) -> tuple[Array, Notes]:
        env, config = self.env, self.config
        networks, count = Networks(config).bind(weights.high), config.high.subgoals

        def shortlist(key: Array, instance: Instance, state: State) -> tuple[Array, Array, Array]:
            """The policy's favourite nodes; in training, a sample from it."""
            latent, embeddings = networks.model.encode(env.observe(instance, state))
            logits = networks.preferences(latent, embeddings[:END_DAY])
            if progress is not None:
                logits += jax.random.gumbel(key, logits.shape)
            logits = jnp.where(env.legal(instance, state), logits, -jnp.inf)
            best, nodes = jax.lax.top_k(logits, min(count - 1, logits.size))
            slots = jnp.full(count, END_DAY).at[: nodes.size]
            candidates = slots.set(jnp.where(best > -jnp.inf, nodes, END_DAY))
            return latent, candidates, embeddings[candidates]

        shortlist_key, search_key = jax.random.split(key)
        latents, candidates, embeddings = map_batch(
            shortlist, jax.random.split(shortlist_key, len(states.day)), instances, states
        )
        search = tree_search(
            config.search,
            _Candidates(env, networks, embeddings),
            search_key,
            _Node(latents, State(states.day, states.budget_left), _distinct(candidates)),
            env.days_left(states) + states.budget_left,
            discount=config.train.discount,
            max_depth=env.horizon + env.budget,
            progress=progress,
        )
        # Several slots may end the day. Their probabilities all go to the last slot.
        picks = jnp.where(candidates != END_DAY, search.policy, 0)
        policy = picks.at[:, END_DAY].set(1 - picks.sum(axis=1))
        notes = {"candidates": candidates, "policy": policy, "value": search.value}
        return candidates[jnp.arange(len(candidates)), search.subgoal], notes

    def train_high(self, training: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        return end_epoch(*super().train_high(training, source))

    def high_loss(
        self, training: TrainState, source: Instances, weights: Params, targets: Params, key: Array
    ) -> tuple[Array, Metrics]:
        high, terms = self.config.high, functools.partial(self._terms, training, source, weights)
        scales = {"value": high.value_weight, "consistency": high.consistency_weight}
        return batch_loss(terms, key, high.batch, **scales)

    def _terms(
        self, training: TrainState, source: Instances, weights: Params, key: Array
    ) -> Metrics:
        """MuZero's losses along one stretch of a game."""
        config, high = self.config, self.config.high
        networks = Networks(config).bind(weights)
        frozen = Networks(config).bind(jax.lax.stop_gradient(weights))
        length = high.unroll + 1
        instance, steps, inside = self._sample(training.replay, source, key, length + high.td_steps)
        unit = high.reward_unit * self.env.return_scale(instance)
        rewards, values = steps.rewards / unit, steps.notes["value"] * inside
        returns = losses.n_step_returns(rewards, values, high.td_steps, config.train.discount)
        steps = steps.replace(instance_key=None, rewards=rewards)
        steps, inside, returns = at((steps, inside, returns), jnp.s_[:length])
        latents, embeddings, terms = unroll_model(
            self.env, networks.model, frozen.model, instance, steps, inside
        )
        candidates, policy = steps.notes["candidates"], steps.notes["policy"]
        logits = networks.preferences(latents, embeddings[candidates])
        logits = jnp.where(_distinct(candidates), logits, IMPOSSIBLE)
        return terms | {
            "policy": jnp.mean(losses.policy_loss(logits, policy) * inside),
            "value": jnp.mean(losses.value_loss(networks.value(latents), returns) * inside),
            "error/value": unit * jnp.abs(networks.value(latents[0]) - returns[0]),
            "policy/entropy": losses.entropy(logits[0]),
            "search/entropy": jax.scipy.special.entr(jnp.maximum(policy[0], 0)).sum(),
        }


def _distinct(candidates: Array) -> Array:
    """[B, C] False for the copies of the end of the day that pad a short list of nodes."""
    return (candidates != END_DAY).at[:, END_DAY].set(True)
