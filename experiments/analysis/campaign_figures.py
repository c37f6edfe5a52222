"""A campaign's spread by day, or its routes on the map."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.analysis.curves import save_figure

_MOST_LABELS = 60
_MOST_IN_LEGEND = 12


def draw_report(path: Path, report: dict[str, Any]) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    (_draw_spread if report["problem"] == "aim" else _draw_routes)(axes, report)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a label in a script that the font lacks
        save_figure(figure, path)


def _draw_spread(axes: Axes, report: dict[str, Any]) -> None:
    days = [dict.fromkeys(("day", "score", "low", "high", "count"), 0), *report["days"]]
    day, score, low, high, count = np.array([[d[name] for name in days[0]] for d in days]).T
    now = sum(d["observed"] for d in report["days"])
    axes.bar(day[1:], count[1:], color="0.8", label="picks that day")
    if now:
        axes.plot(day[: now + 1], score[: now + 1], "o-", color="black", label="observed")
    if report["simulations"]:
        axes.plot(day[now:], score[now:], "--", color="C0", label="forecast")
        axes.fill_between(day[now:], low[now:], high[now:], alpha=0.25, label="8 in 10 simulations")
    axes.set(
        xlabel="day", ylabel="reached so far, by value", title=f"Spread under {report['policy']}"
    )
    axes.locator_params(axis="x", integer=True)
    axes.legend()


def _draw_routes(axes: Axes, report: dict[str, Any]) -> None:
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
