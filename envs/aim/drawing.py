"""Pictures of a graph, and of a campaign on one."""

from typing import TYPE_CHECKING

import numpy as np

from envs.case import Axes
from envs.support.validation import Json

if TYPE_CHECKING:
    from envs.aim.graph import Graph


def draw_graph(axes: Axes, graph: "Graph") -> np.ndarray:
    import networkx as nx  # slow to import

    arcs = np.array([graph.tails, graph.heads]).T[np.array(graph.probabilities) > 0]
    drawn = nx.empty_graph(graph.num_nodes, nx.DiGraph)
    drawn.add_edges_from(arcs.tolist())
    positions = np.array(list(nx.spring_layout(drawn.to_undirected(), seed=0).values()))
    axes.plot(*positions[arcs].T, color="0.88", lw=0.5, zorder=0)
    return np.array([*positions.T, [10 + 14 * degree for _, degree in drawn.out_degree]])


def draw_spread(axes: Axes, report: Json) -> None:
    days = [dict.fromkeys(("day", "score", "low", "high", "count"), 0), *report["days"]]
    day, score, low, high, count = np.array([[d[name] for name in days[0]] for d in days]).T
    now = sum(d["observed"] for d in report["days"])
    axes.bar(day[1:], count[1:], color="0.8", label="picks that day")
    if now:
        foreseen = [[0, 0, 0], *(list(d["expected"].values()) for d in report["days"][:now])]
        mean, *band = np.array(foreseen).T
        axes.plot(day[: now + 1], mean, ":", color="C1", label="as forecast before")
        axes.fill_between(day[: now + 1], *band, color="C1", alpha=0.15, lw=0)
        axes.plot(day[: now + 1], score[: now + 1], "o-", color="black", label="observed")
    if report["simulations"]:
        axes.plot(day[now:], score[now:], "--", color="C0", label="forecast")
        axes.fill_between(
            day[now:], low[now:], high[now:], color="C0", alpha=0.25, label="8 in 10 simulations"
        )
    axes.set(
        xlabel="day", ylabel="reached so far, by value", title=f"Spread under {report['policy']}"
    )
    axes.locator_params(axis="x", integer=True)
    axes.legend()
