"""The subgoal-conditioned Q-network (Section 4.4)."""

import flax.linen as nn
import jax.numpy as jnp
import jraph
from jax import Array

from goalzero.config import LowConfig
from goalzero.networks.layers import ALL_NODES, Mlp, Torso
from goalzero.networks.scales import Standardised


class PickValues(nn.Module):
    config: LowConfig

    @nn.compact
    def __call__(
        self,
        graph: jraph.GraphsTuple,
        subgoal: Array,
        picks_left: Array,
        nodes: Array | slice = ALL_NODES,
    ) -> Array:
        """Q(s, · | z), unmasked.

        Args:
          subgoal: [Z] the subgoal's embedding.
          picks_left: [] what remains of today's budget, this pick included.
          nodes: [C] the nodes to value, if not all N.
        """
        graph = Standardised()(graph) if self.config.torso.standardise else graph
        picks_left = jnp.maximum(picks_left, 1)
        context = jnp.append(graph.globals[0], 1 / picks_left)
        context = context if self.config.sees_globals else jnp.zeros(1)
        embeddings = Torso(self.config.torso)(graph, context, nodes)
        values = Mlp(self.config.hidden, 1)(subgoal, embeddings)[:, 0]
        if self.config.look_ahead:
            # Each pick to come is worth about the same, so what they add is a rate times a count.
            rate = Mlp(self.config.hidden, 1)(jnp.append(context, jnp.log(picks_left)))[0]
            values += picks_left * rate
        return values
