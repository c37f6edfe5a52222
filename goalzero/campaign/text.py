"""A campaign's report and today's reasons, as text."""

from collections.abc import Sequence

from envs.readers.cells import quoted
from envs.support.validation import Json
from goalzero.campaign.case import plural

_MOST_SHOWN = 8  # labels in a line of text
_MOST_UNSERVABLE = 40


def as_text(report: Json) -> str:
    lines = [f"Policy: {report['policy']}; {report['reason']}", f"So far: {report['score']:,.6g}"]
    if "money_spent" in report:
        left = f", and {report['money_left']:,.12g} left" if "money_left" in report else ""
        lines.append(f"Money: {report['money_spent']:,.12g} spent{left}")
    if runs := report["simulations"]:
        band = f"; 8 in 10 of {runs} simulations end {_between(report['forecast'])}"
        lines.append(f"Forecast: {report['forecast']['score']:,.5g}{band * (runs > 1)}")
    if earlier := report["earlier_forecast"]:
        lines.append(f"The forecast on day {earlier['day']} was {_with_band(earlier)}")
    lines += [*map(describe_amendment, report["amendments"]), "", *_days(report["days"])]
    if runs > 1:
        lines.append("(The picks to come are those of one typical simulation.)")
    lines += ["", *_surprises(report["days"]), *_unservable(report)]
    for extra in report["extras"]:
        lines.append(f"With {describe_extra(extra)}: {extra['gain']:+,.4g}{_error(extra)}")
    if rule := report["simple_rule"]:
        relation = (
            f"{abs(rule['behind']):,.4g}{_error(rule)} {'more' if rule['behind'] < 0 else 'less'}"
        )
        lines.append(
            f"The simple rule, {rule['policy']}, would end at {rule['score']:,.5g} from here, "
            f"which is {relation if rule['behind'] else 'the same'}"
        )
    return "\n".join(lines).rstrip()


def reasons_as_text(day: Json) -> str:
    reasons = day["reasons"]
    costs = any(reason["cost"] is not None for reason in reasons)
    times = ["arrive", "wait", "start", "leave"] * ("timetable" in day)
    rows = [["place" if "stops" in day else "pick", *times, "adds"]]
    rows[0] += [*[day.get("cost_unit", "cost")] * costs, "next best"]
    calls = day.get("timetable", [{}] * (len(reasons) + 1))
    if times:
        rows.append([calls[0]["place"], "", "", "", calls[0]["leave"]])
    for reason, call in zip(reasons, calls[1:], strict=False):
        row = [reason["node"], *(_cell(call[name]) for name in times), _cell(reason["gain"])]
        rows.append([*row, *[_cell(reason["cost"])] * costs, _rival(reason["next_best"])])
    if times and len(calls) > len(reasons) + 1:
        rows.append([calls[-1]["place"], calls[-1]["arrive"]])
    lines = _table(rows) if reasons else []
    if proof := day.get("certificate"):
        if day["day"] < day["horizon"]:
            lines.append("A next best choice that looks better may be kept for a later day.")
        lines.append(
            f"Together they add about {_cell(day['gain'])} by the deadline. With "
            f"{proof['confidence']:.0%} confidence, that is at least {int(100 * proof['ratio'])}% "
            f"of the best possible.\n{proof['scope']}"
        )
    return "\n".join(lines + _unservable(day))


def describe_amendment(amendment: Json) -> str:
    changes = [f"{name}: {in_words(value)}" for name, value in amendment["changes"].items()]
    notes = f" ({'; '.join(amendment['notes'])})" * bool(amendment["notes"])
    return f"Amended from day {amendment['day']}: {'; '.join(changes)}{notes}"


def describe_extra(extra: Json) -> str:
    if "money" in extra:
        return f"{extra['money']:,.12g} more money"
    if "minutes" in extra:
        return f"a shift that ends {extra['minutes']:g} minutes later"
    count, unit = (extra["budget"], "pick") if extra["budget"] else (extra["days"], "day")
    return f"{count} more {unit}{'s' * (count > 1)}"


def in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={in_words(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _days(days: list[Json]) -> list[str]:
    money, past = any("money_spent" in day for day in days), days[0]["observed"]
    rows = [["day", "picks", *["spent"] * money, "score", *["was forecast"] * past, "which"]]
    for day in days:
        shown = day["picks"] if "stops" in day else day["picks"][:_MOST_SHOWN]
        which = ", ".join(shown + ["…"] * (shown != day["picks"]))
        row = [str(day["day"]), f"{day['count']:.3g}", *[_cell(day.get("money_spent"))] * money]
        row += [
            f"{day['score']:,.5g}",
            *[_with_band(day["expected"]) if day["observed"] else ""] * past,
        ]
        rows.append([*row, f"{'observed' if day['observed'] else 'forecast'} {which}"])
    return _table(rows)


def _surprises(days: list[Json]) -> list[str]:
    lines = [
        f"On day {day['day']} the route was too late at {', '.join(day['late'])}."
        for day in days
        if day.get("late")
    ]
    for side in ("below", "above"):
        if numbers := [str(day["day"]) for day in days if day.get("outside") == side]:
            when = f"day{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
            lines.append(f"The score was outside the forecast's band, {side} it, after {when}.")
    if any(day.get("outside") and day["expected"]["low"] < day["expected"]["high"] for day in days):
        lines.append("Chance does that on 2 days in 10. If it goes on, check the model's numbers.")
    return lines


def _unservable(facts: Json) -> list[str]:
    names = facts.get("unservable", [])
    shown = ", ".join(map(quoted, names[:_MOST_UNSERVABLE]))
    more = ", … (--json lists them all)" * (len(names) > _MOST_UNSERVABLE)
    return [f"No route can serve {plural(len(names), 'place')}: {shown}{more}"] if names else []


def _table(rows: Sequence[list[str]]) -> list[str]:
    """The first and the last column hold text, and the others numbers."""
    count = len(rows[0])
    rows = [row + [""] * (count - len(row)) for row in rows]
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, cells, widths), last]).rstrip()
        for name, *cells, last in rows
    ]


def _rival(rival: Json | None) -> str:
    if rival is None:
        return "none"
    cost = "" if rival.get("cost") is None else f" for {_cell(rival['cost'])}"
    return f"{rival['node']} ({_cell(rival['gain'])}{cost})"


def _cell(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{round(value, 2):,.12g}" if abs(value) >= 1 else f"{value:.2g}"


def _with_band(band: Json) -> str:
    return f"{band['score']:,.5g}" + f", {_between(band)}" * (band["low"] < band["high"])


def _between(band: Json) -> str:
    return f"between {band['low']:,.5g} and {band['high']:,.5g}"


def _error(estimate: Json) -> str:
    return "" if estimate["sem"] is None else f" ± {estimate['sem']:.2g}"
