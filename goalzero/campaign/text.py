"""A campaign's report and today's reasons, as text."""

from envs.readers.cells import listed, quoted
from envs.support.validation import Json
from goalzero.campaign.case import plural

_MOST_SHOWN = 8  # labels in a line of text
_MOST_UNSERVABLE = 40
_MEANINGS = {
    "tie": "{ties} persuades with a chance of {value}",
    "receiver_dilution": "If someone has twice as many ties, each persuades them {value} as often",
    "sender_dilution": "If someone has twice as many ties, they persuade by each {value} as often",
    "unprompted": "Each day, of 1,000 people not yet reached, {value} join unprompted",
    "attendance": "An invited person comes with a chance of {value}",
}


def as_text(report: Json) -> str:
    lines = [f"Policy: {report['policy']}; {report['reason']}", f"So far: {report['score']:,.6g}"]
    if "money_spent" in report:
        left = f", and {report['money_left']:,.12g} left" if "money_left" in report else ""
        lines.append(f"Money: {report['money_spent']:,.12g} spent{left}")
    if runs := report["simulations"]:
        band = f"; 8 in 10 of {runs} simulations end {_between(report['forecast'])}"
        lines.append(f"Forecast: {report['forecast']['score']:,.5g}{band if runs > 1 else ''}")
    if earlier := report["earlier_forecast"]:
        lines.append(f"The forecast on day {earlier['day']} was {_with_band(earlier)}")
    lines += [*map(describe_amendment, report["amendments"]), "", *_days(report["days"])]
    if runs > 1:
        lines.append("(The picks to come are those of one typical simulation.)")
    lines += ["", *_learned(report), *_surprises(report), *_unservable(report), *_unmet(report)]
    for extra in report["extras"]:
        lines.append(f"With {describe_extra(extra)}: {extra['gain']:+,.4g}{_error(extra)}")
    if rule := report["simple_rule"]:
        gap = f"{abs(rule['behind']):,.4g}{_error(rule)} {'more' if rule['behind'] < 0 else 'less'}"
        lines.append(
            f"The simple rule, {rule['policy']}, would end at {rule['score']:,.5g} from here, "
            f"which is {gap if rule['behind'] else 'the same'}"
        )
    return "\n".join(lines).rstrip()


def reasons_as_lines(day: Json) -> list[str]:
    cost = day.get("cost_unit", "cost")
    rows = [
        {"adds": reason["gain"], cost: reason["cost"], "next best": _rival(reason["next_best"])}
        for reason in day["reasons"]
    ]
    if rows and "timetable" in day:
        start, *stops = day["timetable"]
        rows += [{"wait": None, "start": None, "leave": None}]  # the way home, if there is one
        visits = [stop | row for stop, row in zip(stops, rows, strict=False)]
        rows = [start | {"arrive": None, "wait": None, "start": None}, *visits]
    else:
        name = "place" if "stops" in day else "pick"
        rows = [row | {name: pick} for row, pick in zip(rows, day["picks"], strict=True)]
    columns = ["pick", "place", "arrive", "wait", "start", "leave", "adds", cost, "next best"]
    lines = _table(columns, rows) if rows else []
    if proof := day.get("certificate"):
        if day["day"] < day["horizon"]:
            lines.append("A next best choice that looks better may be kept for a later day.")
        lines.append(
            f"Together they add about {_cell(day['gain'])} by the deadline. With "
            f"{proof['confidence']:.0%} confidence, that is at least {int(100 * proof['ratio'])}% "
            f"of the best possible.\n{proof['scope']}"
        )
    return lines + _unservable(day) + _unmet(day)


def misfit_as_lines(report: Json) -> list[str]:
    if not (misfit := (report.get("learned") or {}).get("misfit")):
        return []
    return [
        f"The outcomes fit no model of ours: {misfit}.",
        "Do not rely on the forecast or the intervals. Ties may be missing, people may differ more "
        "than their ties show, or word may take more or less than a day to pass.",
    ]


def describe_amendment(amendment: Json) -> str:
    changes = [f"{name}: {in_words(value)}" for name, value in amendment["changes"].items()]
    notes = f" ({'; '.join(amendment['notes'])})" if amendment["notes"] else ""
    heading = f"Amended from day {amendment['day']}: {'; '.join(changes)}{notes}"
    return "\n  ".join([heading, *amendment["changed"]])


def describe_extra(extra: Json) -> str:
    if "money" in extra:
        return f"{extra['money']:,.12g} more money"
    if "minutes" in extra:
        return f"a shift that ends {extra['minutes']:g} minutes later"
    return plural(extra["budget"] or extra["days"], "more pick" if extra["budget"] else "more day")


def in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={in_words(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _days(days: list[Json]) -> list[str]:
    rows = []
    for day in days:
        picks = day["picks"]
        if "stops" not in day and len(picks) > _MOST_SHOWN:
            picks = [*picks[:_MOST_SHOWN], "…"]
        row = {"day": day["day"], "picks": f"{day['count']:.3g}", "spent": day.get("money_spent")}
        row["score"] = f"{day['score']:,.5g}"
        row["was forecast"] = _with_band(day["expected"]) if day["observed"] else None
        row["which"] = f"{'observed' if day['observed'] else 'forecast'} {', '.join(picks)}"
        rows.append(row)
    return _table(list(rows[0]), rows)


def _learned(report: Json) -> list[str]:
    if "learned" not in report:
        return []
    if report["learned"] is None:
        return ["The probabilities are held fixed. To learn them from the outcomes: amend --learn"]
    lines = ["What is known so far, with intervals that hold the truth 8 times in 10:"]
    rows = report["learned"]["estimates"]
    unnamed = "A tie of no kind" if any(row.get("kind") for row in rows) else "A tie"
    for row in rows:
        scale = 1000 if row["of"] == "unprompted" else 1
        middle, low, high = (_cell(scale * row[name]) for name in ("estimate", "low", "high"))
        value = f"{middle}{' times' if 'dilution' in row['of'] else ''} ({low} to {high})"
        ties = f"A tie of the kind {quoted(row['kind'])}" if row.get("kind") else unnamed
        evidence = f"; {row['tries']:,} tried so far" if "tries" in row else ""
        lines.append(f"  {_MEANINGS[row['of']].format(ties=ties, value=value)}{evidence}.")
    return [*lines, *misfit_as_lines(report), ""]


def _surprises(report: Json) -> list[str]:
    days = report["days"]
    lines = [
        f"On day {day['day']} the route was too late at {', '.join(day['late'])}."
        for day in days
        if day.get("late")
    ]
    for side in ("below", "above"):
        if numbers := [str(day["day"]) for day in days if day.get("outside") == side]:
            when = f"{'days' if numbers[1:] else 'day'} {', '.join(numbers)}"
            lines.append(f"The score was outside the forecast's band, {side} it, after {when}.")
    if any(day.get("outside") and day["expected"]["low"] < day["expected"]["high"] for day in days):
        advice = "If it goes on, amend the model's numbers."
        if report.get("learned"):
            advice = "Today's forecast has learned from those days."
        lines.append(f"Chance does that on 2 days in 10. {advice}")
    return lines


def _unservable(facts: Json) -> list[str]:
    names = facts.get("unservable", [])
    shown = ", ".join(map(quoted, names[:_MOST_UNSERVABLE]))
    more = ", … (--json lists them all)" if len(names) > _MOST_UNSERVABLE else ""
    return [f"No route can serve {plural(len(names), 'place')}: {shown}{more}"] if names else []


def _unmet(facts: Json) -> list[str]:
    if "broken" in facts:
        return [f"No way home keeps the rules: {facts['broken']}. Amend them, or undo a day."]
    missed = listed(map(quoted, facts.get("missed", ())))
    return (
        [f"These required places are left out, since they no longer fit: {missed}"]
        if missed
        else []
    )


def _table(columns: list[str], records: list[Json]) -> list[str]:
    """Leaves out the columns that are empty. The first and the last hold text, the rest numbers."""
    columns = [name for name in columns if any(each.get(name) is not None for each in records)]
    rows = [columns, *([_cell(each.get(name)) for name in columns] for each in records)]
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
    return f"{band['score']:,.5g}" + (f", {_between(band)}" if band["low"] < band["high"] else "")


def _between(band: Json) -> str:
    return f"between {band['low']:,.5g} and {band['high']:,.5g}"


def _error(estimate: Json) -> str:
    return "" if estimate["sem"] is None else f" ± {estimate['sem']:.2g}"
