"""The world as the agent imagines it. Nothing here can call a problem's rules."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.base import Env, Instance, State
from goalzero.core.encoder import BUDGET_FEATURES, HighNetwork, budget_features
from goalzero.core.layers import IMPOSSIBLE, unit_variance
from goalzero.model_search.dynamics import Change, Dynamics, Features


class Observed(State):
    """All that the agent knows of a real or an imagined state, apart from the edges."""

    nodes: Array  # [N, F]
    globals: Array  # [G]
    available: Array  # [N]


def observe(env: Env, instance: Instance, state: State) -> tuple[jraph.GraphsTuple, Observed]:
    graph = env.observe(instance, state)
    nodes, globals_ = graph.nodes.astype(float), graph.globals[0].astype(float)
    day, budget_left = jnp.int32(state.day), jnp.int32(state.budget_left)
    return graph, Observed(day, budget_left, nodes, globals_, env.available(instance, state))


class ModelNetwork(HighNetwork):
    """The dynamics, the prior over plans, and the value of the state at the start of a day."""

    def setup(self) -> None:
        super().setup()
        self.dynamics = Dynamics(self.config.model)

    def __call__(self, graph: jraph.GraphsTuple) -> Array:
        """The latent. This also calls every head, so that `init` makes all the weights."""
        latent = self.encode(graph)
        self.dynamics(graph)
        self.value(latent)
        self.plan_logits(latent, jnp.zeros((1, BUDGET_FEATURES)))
        return latent

    def plan_logits(self, latent: Array, budgets: Array) -> Array:
        """[subgoals, B] The prior's logits, for the budgets whose features are [B, F]."""
        subgoals = unit_variance(jnp.asarray(self.embeddings))[:, None]
        return self.budget_head(unit_variance(latent), subgoals, budgets)[..., 0]


@dataclasses.dataclass(frozen=True)
class Model:
    """One instance, under one set of weights. Rewards and values are in the value head's unit."""

    network: ModelNetwork  # It is bound to its weights.
    low_network: Callable[..., Array]  # A `PickValues` that is bound to its weights.
    graph: jraph.GraphsTuple  # A real observation, which gives the edges.
    horizon: int
    max_picks: int

    # One step of the dynamics.

    def features(self, state: Observed) -> Features:
        return self.network.dynamics.features(self._graph_of(state), state.available)

    def pick(self, state: Observed, node: Array) -> tuple[Observed, Array]:
        """The state after a pick, and what the pick adds to the day's reward."""
        change, reward = self.network.dynamics.pick(self.features(state), node)
        return self._apply(change, state).replace(budget_left=state.budget_left - 1), reward

    def nights(self, key: Array, afterstate: Observed, count: int) -> Observed:
        """[count] Equally likely states of the next day.

        The draws are stratified, and the same key gives every afterstate the same luck.
        """
        night = self.network.dynamics.night(self.features(afterstate))
        quantiles = _latin_hypercube(key, count, afterstate.available.size + 1)
        tomorrow = afterstate.replace(day=afterstate.day + 1)
        return jax.vmap(lambda each: self._apply(night.sample(each), tomorrow))(quantiles)

    def change_between(self, before: Observed, after: Observed) -> Change:
        """What the dynamics should have predicted."""
        units = self.network.dynamics.deviations()
        nodes = (_node_table(after) - _node_table(before)) / units.nodes
        return Change(nodes, (after.globals - before.globals) / units.globals)

    # The low level, inside the model.

    def legal(self, state: Observed) -> Array:
        return state.available & (state.budget_left > 0)

    def pick_values(self, state: Observed, subgoal: Array, *nodes: Array) -> Array:
        """Q(s, · | z) of all the nodes, or of those given."""
        embedding = self.network.embed(subgoal)
        return self.low_network(self._graph_of(state), embedding, jnp.int32(1), *nodes)

    def follow(self, state: Observed, subgoal: Array, budget: Array) -> tuple[Observed, Array]:
        """The afterstate of a plan, and the day's expected reward."""
        floor = state.budget_left - budget

        def unfinished(carry: tuple[Observed, Array]) -> Array:
            return (carry[0].budget_left > floor) & self.legal(carry[0]).any()

        def pick_best(carry: tuple[Observed, Array]) -> tuple[Observed, Array]:
            now, earned = carry
            values = jnp.where(now.available, self.pick_values(now, subgoal), -jnp.inf)
            now, reward = self.pick(now, values.argmax())
            return now, earned + reward

        idle_reward = self.network.dynamics.idle_reward(self.features(state))
        return jax.lax.while_loop(unfinished, pick_best, (state, idle_reward))

    # The prior and the value.

    def encode(self, state: Observed) -> Array:
        return self.network.encode(self._graph_of(state))

    def value(self, state: Observed) -> Array:
        return jnp.where(state.day < self.horizon, self.network.value(self.encode(state)), 0.0)

    def afterstate_value(self, key: Array, afterstate: Observed, nights: int) -> Array:
        """The discounted value of tomorrow, as a mean over imagined nights."""
        values = jax.vmap(self.value)(self.nights(key, afterstate, nights))
        return self.network.config.train.discount * values.mean()

    def plan_logits(self, state: Observed) -> Array:
        """[subgoals * (max_picks + 1)] The prior over plans. `plan_of` reads an index."""
        budgets = jnp.arange(self.max_picks + 1)
        even_share = state.budget_left / jnp.maximum(self.horizon - state.day, 1)
        features = budget_features(budgets, even_share, state.budget_left)
        logits = self.network.plan_logits(self.encode(state), features)
        return jnp.where(budgets <= state.budget_left, logits, IMPOSSIBLE).ravel()

    def _graph_of(self, state: Observed) -> jraph.GraphsTuple:
        return self.graph._replace(nodes=state.nodes, globals=state.globals[None])

    def _apply(self, change: Change, state: Observed) -> Observed:
        units = self.network.dynamics.deviations()
        table = _node_table(state) + units.nodes * change.nodes
        globals_ = state.globals + units.globals * change.globals
        return state.replace(nodes=table[:, :-1], available=table[:, -1] > 0.5, globals=globals_)


def plan_of(index: Array, max_picks: int) -> tuple[Array, Array]:
    """The subgoal and the budget of a plan."""
    return jnp.divmod(index, max_picks + 1)


def _node_table(state: Observed) -> Array:
    return jnp.column_stack([state.nodes, state.available.astype(float)])


def _latin_hypercube(key: Array, count: int, dimensions: int) -> Array:
    """[count, dimensions] Uniform numbers. Each column has one in each of `count` equal parts."""
    noise = jax.random.uniform(key, (count + 1, dimensions))
    ranks = jnp.sum(noise[:-1, None] > noise[None, :-1], axis=1)
    return (ranks + noise[-1]) / count
