"""The picture of a campaign on a map."""

import numpy as np

from envs.support.validation import Json
from goalzero.campaign.case import Axes

_MOST_LABELS = 60
_MOST_IN_LEGEND = 12


def draw_routes(axes: Axes, report: Json) -> None:
    places = report["positions"]
    axes.plot(*np.array(list(places.values())).T, "o", markersize=4, color="0.7")
    for day in report["days"]:
        style, label = ("-", "") if day["observed"] else ("--", ", planned")
        route = np.array([places[stop] for stop in day["stops"]])
        axes.plot(*route.T, f"o{style}", markersize=4, label=f"day {day['day']}{label}")
    depot = report["days"][0]["stops"][0]
    axes.plot(*places[depot], "s", markersize=8, color="black", zorder=3, label="depot")
    visited = dict.fromkeys(stop for day in report["days"] for stop in day["stops"])
    for label in visited if len(visited) <= _MOST_LABELS else [depot]:
        axes.annotate(
            label[:30],
            places[label],
            (4, 4),
            textcoords="offset points",
            fontsize=7,
            parse_math=False,
        )
    axes.set(aspect="equal", adjustable="datalim", xticks=[], yticks=[])
    axes.set_title(f"Routes under {report['policy']}")
    if len(report["days"]) <= _MOST_IN_LEGEND:
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
