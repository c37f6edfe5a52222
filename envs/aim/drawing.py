"""The picture of a graph."""

from typing import TYPE_CHECKING

import numpy as np

from envs.aim.graph import Graph

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_graph(axes: "Axes", graph: Graph) -> np.ndarray:
    import networkx as nx  # slow to import

    arcs = np.array([graph.tails, graph.heads]).T[np.array(graph.probabilities) > 0]
    drawn = nx.empty_graph(graph.num_nodes, nx.DiGraph)
    drawn.add_edges_from(arcs.tolist())
    positions = np.array(list(nx.spring_layout(drawn.to_undirected(), seed=0).values()))
    axes.plot(*positions[arcs].T, color="0.88", lw=0.5, zorder=0)
    return np.array([*positions.T, [10 + 14 * degree for _, degree in drawn.out_degree]])
