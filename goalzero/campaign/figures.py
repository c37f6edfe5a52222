"""The pictures of a campaign's report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from envs.support.validation import Json

_MOST_LABELS = 60
_MOST_IN_LEGEND = 12
_PANELS = {
    "chance of success": ("tie", "attendance"),
    "factor on a tie's chance, if the\nperson has twice as many ties": (
        "receiver_dilution",
        "sender_dilution",
    ),
    "daily chance of\njoining unprompted": ("unprompted",),
}


def draw_report(figure: Figure, report: Json) -> None:
    if not report.get("learned"):
        draw = _draw_routes if "positions" in report else _draw_spread
        draw(figure.subplots(), report)
        return
    figure.set_figheight(1.5 * figure.get_figheight())
    above, below = figure.subfigures(2, height_ratios=(3, 2), squeeze=False)[:, 0]
    _draw_spread(above.subplots(), report)
    panels = below.subplots(1, 3, width_ratios=(3, 2, 2))
    for axes, (label, shown) in zip(panels, _PANELS.items(), strict=True):
        _draw_estimates(axes, [row for row in report["learned"]["estimates"] if row["of"] in shown])
        axes.set_xlabel(label)
    panels[0].set_xlim(left=0)
    panels[1].axvline(1, color="black", linewidth=0.5)
    panels[2].set(xscale="log", yticks=[])
    below.legend(*panels[2].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    if report["learned"]["misfit"]:
        below.suptitle("The outcomes fit no model of ours, so do not rely on these", color="C3")
    else:
        below.suptitle("What is known, with intervals that hold 8 in 10")


def _draw_estimates(axes: Axes, rows: list[Json]) -> None:
    for place, row in enumerate(rows):
        for found, shift, color, label in (
            (row["prior"], -0.12, "0.65", "before any outcome"),
            (row, 0.12, "C0", "now"),
        ):
            if found:
                axes.hlines(place + shift, found["low"], found["high"], color, linewidth=2.5)
                axes.plot(found["estimate"], place + shift, "o", color=color, label=label)
    names = [row.get("kind") or row["of"].removesuffix("_dilution") for row in rows]
    axes.set_yticks(range(len(rows)), [name[:20] for name in names], parse_math=False)
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)


def _draw_spread(axes: Axes, report: Json) -> None:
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


def _draw_routes(axes: Axes, report: Json) -> None:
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
