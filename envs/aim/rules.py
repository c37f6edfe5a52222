"""The rules of AIM: an independent cascade that moves one hop a day."""

import jax
import jax.numpy as jnp
import jraph
from jax import Array

from envs.aim.graph import Graph
from envs.base import NO_PICK, Env, State, single_graph
from envs.schedules import average
from envs.support.validation import settings


class AimState(State):
    """A node is inactive until it is reached, active for one day, and after that neither."""

    inactive: Array  # [N]
    active: Array  # [N]
    seeds_today: Array  # []


@settings
class AimRules(Env[Graph, AimState]):
    """Pick seeds so that the cascade reaches as many nodes as it can by the last day.

    An arc is tried at most once, so an episode's chance is one coin flip for each arc, [E].
    """

    picks_each_node_once = True
    even_budget = average  # This is the paper's even schedule.

    def reset(self, instance: Graph) -> AimState:
        return AimState(
            day=jnp.int32(0),
            budget_left=jnp.int32(self.budget),
            inactive=jnp.ones(instance.num_nodes, bool),
            active=jnp.zeros(instance.num_nodes, bool),
            seeds_today=jnp.int32(0),
        )

    def draw_chance(self, key: Array, instance: Graph) -> Array:
        return jax.random.bernoulli(key, instance.probabilities)

    def available(self, instance: Graph, state: AimState) -> Array:
        return state.inactive

    def apply_pick(self, instance: Graph, state: AimState, node: Array) -> AimState:
        seed = jnp.arange(instance.num_nodes) == node
        return state.replace(
            inactive=state.inactive & ~seed,
            active=state.active | seed,
            seeds_today=state.seeds_today + 1,
        )

    def apply_night(
        self, instance: Graph, state: AimState, chance: Array
    ) -> tuple[AimState, Array]:
        reached = state.inactive & (_hits(instance, state.active, chance) > 0)
        next_state = state.replace(
            inactive=state.inactive & ~reached, active=reached, seeds_today=jnp.int32(0)
        )
        return next_state, (state.seeds_today + reached.sum()).astype(jnp.float32)

    def observe(self, instance: Graph, state: AimState) -> jraph.GraphsTuple:
        """Messages run against the arcs: a node's worth lies in the inactive nodes ahead of it."""
        pressure = instance.sum_in(instance.probabilities * state.active[instance.tails])
        return single_graph(
            nodes=jnp.stack([state.inactive, state.active, pressure * state.inactive], axis=-1),
            senders=instance.heads,
            receivers=instance.tails,
            weights=instance.probabilities * state.inactive[instance.heads],
            globals_=jnp.append(self.clock_features(state), state.inactive.mean()),
        )

    def return_scale(self, instance: Graph) -> float:
        return instance.num_nodes

    def pick_rewards(self, instance: Graph, state: AimState, picks: Array, chance: Array) -> Array:
        """A seed earns 1 for itself, and an equal part of each node that it helped to reach."""
        afterstate = self.pick_all(instance, state, picks)
        hits = _hits(instance, afterstate.active, chance)
        part = afterstate.inactive / jnp.maximum(hits, 1)
        share = instance.sum_out(chance * part[instance.heads])
        return jnp.where(picks != NO_PICK, 1 + share[picks], 0.0)

    def credit(self, key: Array, instance: Graph, state: AimState, nodes: Array) -> Array:
        """How many more nodes the cascade reaches by the last day with each seed than without."""
        coins = self.draw_chance(key, instance)[:, None]
        # Each column is one cascade, so all share a pass over the arcs. The last has no new seed.
        seeds = jnp.arange(instance.num_nodes)[:, None] == jnp.append(nodes, NO_PICK)

        def spreading(cascades: tuple[Array, Array, Array]) -> Array:
            day, _, active = cascades
            return (day < self.horizon) & (active.sum() > 0)

        def spread(cascades: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            day, inactive, active = cascades
            reached = inactive * jnp.minimum(_hits(instance, active, coins), 1)
            return day + 1, inactive - reached, reached

        # The masks are floats, since the sums over the arcs are.
        inactive = (state.inactive[:, None] & ~seeds).astype(jnp.float32)
        active = (state.active[:, None] | seeds).astype(jnp.float32)
        missed = jax.lax.while_loop(spreading, spread, (state.day, inactive, active))[1].sum(axis=0)
        return missed[-1] - missed[:-1]

    def greedy_scores(self, key: Array, instance: Graph, state: AimState) -> Array:
        """The expected number of nodes that each seed reaches today, ignoring other seeds."""
        return instance.sum_out(instance.probabilities * state.inactive[instance.heads])


def _hits(graph: Graph, active: Array, coins: Array) -> Array:
    """[N, ...] For each node, the number of active nodes whose arc to it succeeds."""
    return graph.sum_in(active[graph.tails].astype(jnp.float32) * coins.astype(jnp.float32))
