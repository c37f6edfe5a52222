"""The learned dynamics: how a pick and a night change the observation, and what they earn.

A pick is deterministic. A night draws one code for the whole graph, and then one for each node, so
a few codes can stand for exponentially many outcomes. Changes are in standard deviations of the
observation's entries. The edges are taken to stay as they are.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp
import jraph
from flax import struct
from jax import Array

from goalzero.core.layers import Mlp, Torso, pool, sum_messages
from goalzero.core.standardising import Standardised
from goalzero.model_search.config import ModelConfig

# The losses are Gaussian likelihoods with this deviation. Outcomes that lie much closer together
# than this share a code.
RESOLUTION = 0.3

_AVAILABILITY_DEVIATION = 0.5


class Change(struct.PyTreeNode):
    nodes: Array  # [N, F + 1] The last column is the change in whether the node is available.
    globals: Array  # [G]


class Night(struct.PyTreeNode):
    """A mixture of changes. A node's code depends on the graph's code, as in a common shock."""

    graph_logits: Array  # [codes]
    node_logits: Array  # [codes, N, codes] For each of the graph's codes.
    changes: Change  # Each array has a leading axis of codes.

    def log_likelihood(self, change: Change) -> Array:
        """The log-likelihood of a real night's change, up to a constant."""
        node_fits = -gaussian_loss(self.changes.nodes, change.nodes).T
        nodes = jax.nn.logsumexp(jax.nn.log_softmax(self.node_logits) + node_fits, axis=-1)
        graph_fits = -gaussian_loss(self.changes.globals, change.globals)
        return jax.nn.logsumexp(
            jax.nn.log_softmax(self.graph_logits) + graph_fits + nodes.sum(axis=-1)
        )

    def sample(self, quantiles: Array) -> Change:
        """The change that `quantiles` [N + 1] choose, for each node and then for the graph."""
        code = _inverse_cdf(self.graph_logits, quantiles[-1])
        node_codes = _inverse_cdf(self.node_logits[code], quantiles[:-1])
        nodes = self.changes.nodes[node_codes, jnp.arange(node_codes.size)]
        return Change(nodes, self.changes.globals[code])


class Features(struct.PyTreeNode):
    """What the heads of the dynamics see of a state."""

    graph: jraph.GraphsTuple  # It is standardised, and its nodes say whether they are available.
    embeddings: Array  # [N, width]

    @property
    def nodes(self) -> Array:
        return jnp.concatenate([self.graph.nodes, self.embeddings], axis=-1)

    @property
    def whole(self) -> Array:
        return jnp.append(self.graph.globals[0], pool(self.embeddings))


class Dynamics(nn.Module):
    config: ModelConfig

    def setup(self) -> None:
        self.standardised = Standardised()
        self.torso = Torso(self.config.torso)
        self.pick = PickHeads(self.config.hidden)
        self.night = NightHeads(self.config.hidden, self.config.codes)
        self.idle_head = Mlp(self.config.hidden, 1)

    def __call__(self, graph: jraph.GraphsTuple) -> None:
        """Calls every head, so that `init` makes all the weights."""
        features = self.features(graph, jnp.ones(len(graph.nodes), bool))
        self.pick(features, jnp.int32(0))
        self.night(features)
        self.idle_reward(features)

    def features(self, graph: jraph.GraphsTuple, available: Array) -> Features:
        graph = self.standardised(graph)
        availability = jnp.where(available, 1.0, -1.0)
        graph = graph._replace(nodes=jnp.column_stack([graph.nodes, availability]))
        return Features(graph, self.torso(graph, graph.globals[0]))

    def idle_reward(self, features: Features) -> Array:
        """What the day that starts in this state would earn without a pick."""
        return self.idle_head(features.graph.globals[0], features.nodes).mean()

    def deviations(self) -> Change:
        """The sizes, in the observation's own units, of a change by 1."""
        nodes, globals_ = self.standardised.deviations()
        return Change(jnp.append(nodes, _AVAILABILITY_DEVIATION), globals_)


class PickHeads(nn.Module):
    hidden: int

    @nn.compact
    def __call__(self, features: Features, node: Array) -> tuple[Change, Array]:
        """The change that picking `node` makes, and what the pick adds to the day's reward.

        The other nodes have a head of their own. It starts at zero, and so stays exact in the
        usual case that a pick leaves them alone.
        """
        graph, picked = features.graph, features.nodes[node]
        count, size = graph.nodes.shape
        is_picked = jax.nn.one_hot(node, count)[:, None]
        ties = sum_messages(is_picked, graph.senders, graph.receivers, graph.edges)
        others = Mlp(self.hidden, size)(picked, features.nodes, ties)
        own = Mlp(self.hidden, size + graph.globals.size)(picked, graph.globals[0])
        reward = Mlp(self.hidden, 1)(picked, features.whole)[0]
        return Change(others.at[node].set(own[:size]), own[size:]), reward


class NightHeads(nn.Module):
    hidden: int
    codes: int

    @nn.compact
    def __call__(self, features: Features) -> Night:
        """The changes start at zero and the logits at random, which is what parts the codes."""
        count, codes = len(features.embeddings), self.codes
        nodes = nn.relu(nn.Dense(self.hidden)(features.nodes))
        whole = nn.relu(nn.Dense(self.hidden)(features.whole))

        def changes(hidden: Array, size: int) -> Array:
            flat = nn.Dense(codes * size, kernel_init=nn.initializers.zeros)(hidden)
            return jnp.moveaxis(flat.reshape(*hidden.shape[:-1], codes, size), -2, 0)

        return Night(
            graph_logits=nn.Dense(codes)(whole),
            node_logits=nn.Dense(codes * codes)(nodes).reshape(count, codes, codes).swapaxes(0, 1),
            changes=Change(
                changes(nodes, features.graph.nodes.shape[1]),
                changes(whole, features.graph.globals.size),
            ),
        )


def gaussian_loss(predicted: Array, real: Array) -> Array:
    """The negative log-likelihood, up to a constant, summed over the last axis."""
    return 0.5 * jnp.sum(((predicted - real) / RESOLUTION) ** 2, axis=-1)


def _inverse_cdf(logits: Array, quantile: Array) -> Array:
    bounds = jnp.cumsum(jax.nn.softmax(logits), axis=-1)[..., :-1]
    return jnp.sum(quantile[..., None] >= bounds, axis=-1)
