"""The picture of a campaign on a graph."""

import numpy as np

from envs.support.validation import Json
from goalzero.campaign.case import Axes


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
