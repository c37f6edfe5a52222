"""The pictures of a campaign's report."""

import numpy as np
from matplotlib.axes import Axes

from envs.support.validation import Json

_MOST_LABELS = 60
_MOST_IN_LEGEND = 12


def draw_spread(axes: Axes, report: Json) -> None:
    days = [dict.fromkeys(("day", "score", "low", "high", "count"), 0), *report["days"]]
    day, score, low, high, count = np.array([[d[name] for name in days[0]] for d in days]).T
    expected = [list(d["expected"].values()) for d in report["days"] if d["observed"]]
    past, future = slice(len(expected) + 1), slice(len(expected), None)
    axes.bar(day[1:], count[1:], color="0.8", label="picks that day")
    if expected:
        mean, *band = np.transpose([[0, 0, 0], *expected])
        axes.plot(day[past], mean, ":", color="C1", label="as forecast before")
        axes.fill_between(day[past], *band, color="C1", alpha=0.15, lw=0)
        axes.plot(day[past], score[past], "o-", color="black", label="observed")
    if report["simulations"]:
        axes.plot(day[future], score[future], "--", color="C0", label="forecast")
        band = [low[future], high[future]]
        axes.fill_between(day[future], *band, color="C0", alpha=0.25, label="8 in 10 simulations")
    title = f"Spread under {report['policy']}"
    axes.set(xlabel="day", ylabel="reached so far, by value", title=title)
    axes.locator_params(axis="x", integer=True)
    axes.legend()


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
    lettering: Json = {"textcoords": "offset points", "fontsize": 7, "parse_math": False}
    for label in visited if len(visited) <= _MOST_LABELS else [depot]:
        axes.annotate(label[:30], places[label], (4, 4), **lettering)
    axes.set(aspect="equal", adjustable="datalim", xticks=[], yticks=[])
    layout = "" if report["has_coordinates"] else ", laid out by travel times"
    axes.set_title(f"Routes under {report['policy']}{layout}")
    if len(report["days"]) <= _MOST_IN_LEGEND:
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
