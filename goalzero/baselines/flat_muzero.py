"""Flat MuZero: a search before every step, over a sample of the nodes and the end of the day."""

import dataclasses
import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from flax import struct
from jax import Array

from envs.base import Env, Instance, Instances, Policy, State
from envs.episodes import pick_greedily
from envs.support.batching import map_batch
from goalzero.acting.decisions import Weights
from goalzero.acting.search import search
from goalzero.baselines.config import AgentConfig
from goalzero.baselines.step_model import StepModel, unroll_model
from goalzero.baselines.steps import END_DAY, Notes, StepAgent
from goalzero.learning import losses
from goalzero.learning.replay import at
from goalzero.learning.training import Metrics, Phase, TrainState, end_epoch
from goalzero.networks.layers import Mlp, Params, unit_variance

_IMPOSSIBLE = -1e9


class Networks(nn.Module):
    config: AgentConfig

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
    """A latent, with what the rules say of it whatever the chance."""

    latent: Array
    clock: State
    open: Array  # [B, C] the candidates that can still be taken


@dataclasses.dataclass(frozen=True)
class _Candidates:
    """The model that `search` sees. Its actions are a root's candidates; the last ends the day."""

    env: Env
    networks: Networks
    embeddings: Array  # [B, C, width]

    def next_latent(self, node: _Node, subgoal: Array) -> _Node:
        picking, embedding = self._meaning(node, subgoal)
        clock = State(node.clock.day + ~picking, node.clock.budget_left - picking)
        slots = jnp.arange(node.open.shape[1])
        taken = (slots == subgoal[:, None]) & self.env.picks_each_node_once
        spent = taken | (clock.budget_left[:, None] == 0)
        still_open = (node.open & ~spent).at[:, END_DAY].set(True)
        return _Node(self.networks.model.next_latent(node.latent, embedding), clock, still_open)

    def reward_logits(self, node: _Node, subgoal: Array) -> Array:
        logits = self.networks.model.reward_logits(node.latent, self._meaning(node, subgoal)[1])
        return logits * self._running(node)[:, None]  # equal logits are a reward of 0

    def policy_logits(self, node: _Node) -> Array:
        return jnp.where(
            node.open, self.networks.preferences(node.latent, self.embeddings), _IMPOSSIBLE
        )

    def value(self, node: _Node) -> Array:
        return self.networks.value(node.latent) * self._running(node)

    def _running(self, node: _Node) -> Array:
        return self.env.days_left(node.clock) > 0

    def _meaning(self, node: _Node, slot: Array) -> tuple[Array, Array]:
        """Whether it is a pick, and its embedding. A candidate that is not open ends the day."""
        roots = jnp.arange(len(slot))
        picking = node.open[roots, slot] & (slot < node.open.shape[1] - 1)
        return picking, self.embeddings[roots, jnp.where(picking, slot, END_DAY)]


class FlatMuZero(StepAgent):
    """`high.subgoals` is its number of candidates."""

    names = ("flat-muzero",)

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        graph = self.env.observe(instance, self.env.reset(instance))
        return Weights(high=Networks(self.config).init(key, graph), low=None)

    def policy(self, weights: Weights) -> Policy:
        def policy(key: Array, instance: Instance, state: State) -> Array:
            def score(now: State, picks_left: Array) -> Array:
                batch = at((instance, now), None)
                action = self._plan(weights, jax.random.fold_in(key, picks_left), *batch)[0][0]
                nodes = jnp.arange(self.env.legal(instance, now).size)
                return jnp.where(nodes == action, 0.0, -jnp.inf)

            return pick_greedily(self.env, instance, state, state.budget_left, score)[1]

        return policy

    @property
    def phases(self) -> list[Phase]:
        return [self._play, self._train]

    def _blank_notes(self) -> Notes:
        slots = jnp.zeros(self.config.high.subgoals)
        return {"candidates": slots.astype(int), "policy": slots, "value": jnp.float32(0)}

    def _explore(
        self, state: TrainState, key: Array, instances: Instance, states: State, notes: Notes
    ) -> tuple[Array, Notes]:
        progress = state.epoch / self.config.train.epochs
        return self._plan(state.weights, key, instances, states, progress)

    def _plan(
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
        plan = search(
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
        picks = plan.policy * (candidates != END_DAY)
        policy = picks.at[:, END_DAY].set(1 - picks.sum(axis=1))
        notes = {"candidates": candidates, "policy": policy, "value": plan.value}
        return candidates[jnp.arange(len(candidates)), plan.subgoal], notes

    def _train(self, state: TrainState, source: Instances) -> tuple[TrainState, Metrics]:
        high, terms = self.config.high, functools.partial(self._terms, state, source)
        scales = {"value": high.value_weight, "consistency": high.consistency_weight}
        return end_epoch(*self._minimise_mean(state, "high", terms, **scales))

    def _terms(
        self, state: TrainState, source: Instances, weights: Params, _: Params, key: Array
    ) -> Metrics:
        """MuZero's losses along one stretch of a game."""
        config, high = self.config, self.config.high
        networks = Networks(config).bind(weights)
        frozen = Networks(config).bind(jax.lax.stop_gradient(weights))
        length = high.unroll + 1
        instance, steps, inside = self._sample(state.replay, source, key, length + high.td_steps)
        unit = high.reward_unit * self.env.return_scale(instance)
        rewards = steps.rewards / unit
        returns = losses.n_step_returns(
            rewards,
            steps.notes["value"] * inside,
            jnp.zeros_like(inside),
            high.td_steps,
            config.train.discount,
        )
        steps = steps.replace(instance_key=None, rewards=rewards)
        steps, inside, returns = at((steps, inside, returns), jnp.s_[:length])
        latents, embeddings, terms = unroll_model(
            self.env, networks.model, frozen.model, instance, steps, inside
        )
        candidates = steps.notes["candidates"]
        logits = networks.preferences(latents, embeddings[candidates])
        logits = jnp.where(_distinct(candidates), logits, _IMPOSSIBLE)
        return terms | {
            "policy": jnp.mean(losses.policy_loss(logits, steps.notes["policy"]) * inside),
            "value": jnp.mean(losses.value_loss(networks.value(latents), returns) * inside),
            "error/value": unit * jnp.abs(networks.value(latents[0]) - returns[0]),
            "policy/entropy": losses.entropy(logits[0]),
            "search/entropy": jax.scipy.special.entr(
                jnp.maximum(steps.notes["policy"][0], 0)
            ).sum(),
        }


def _distinct(candidates: Array) -> Array:
    """[B, C] Where there are too few legal nodes, the end of the day fills the slots."""
    return (candidates != END_DAY).at[:, END_DAY].set(True)
