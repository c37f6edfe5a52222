"""A campaign's report, as text and as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from envs.readers.labels import guarded
from envs.support.validation import Json

_MOST_SHOWN = 8  # labels in a line of text


def as_text(report: Json) -> str:
    end, runs = report["forecast"], report["simulations"]
    lines = [f"Policy: {report['policy']}; {report['reason']}", f"So far: {report['score']:,.6g}"]
    if runs:
        band = (
            f"; 8 in 10 of {runs} simulations end between {end['low']:,.5g} and {end['high']:,.5g}"
        )
        lines.append(f"Forecast: {end['score']:,.5g}{band * (runs > 1)}")
    lines += ["", f"{'day':>4}{'picks':>7}{'score':>11}  {'':9}which"]
    for day in report["days"]:
        shown = day["picks"] if "stops" in day else day["picks"][:_MOST_SHOWN]
        which = ", ".join(shown + ["…"] * (shown != day["picks"]))
        status = "observed" if day["observed"] else "forecast"
        lines.append(f"{day['day']:>4}{day['count']:>7.3g}{day['score']:>11,.5g}  {status} {which}")
    if report["extras"]:
        lines += ["(The picks to come are those of one typical simulation.)", ""]
    for extra in report["extras"]:
        error = "" if extra["sem"] is None else f" ± {extra['sem']:.2g}"
        lines.append(f"With {_describe(extra)}: {extra['gain']:+,.4g}{error}")
    return "\n".join(line.rstrip() for line in lines)


def as_csv(report: Json) -> str:
    """One row for each day, each pick and each extra. `row` says which it is."""
    rows: list[list[object]] = [
        ["row", "day", "node", "picks", "score", "low", "high", "gain", "sem"]
    ]
    for day in report["days"]:
        status = "observed" if day["observed"] else "forecast"
        rows.append([status, day["day"], "", *(day[k] for k in ("count", "score", "low", "high"))])
        rows += [[f"{status} pick", day["day"], pick] for pick in day["picks"]]
    rows += [[_describe(e), *[""] * 6, e["gain"], e["sem"]] for e in report["extras"]]
    return to_csv(row + [""] * (len(rows[0]) - len(row)) for row in rows)


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().removesuffix("\n")


def _describe(extra: Json) -> str:
    count, unit = (extra["budget"], "pick") if extra["budget"] else (extra["days"], "day")
    return f"{count} more {unit}{'s' * (count > 1)}"
