"""Turns a map and the options of `start` and `amend` into the fields of a `RoutingCase`."""

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.clock import DAY, as_clock, time_span
from envs.readers.files import read_places
from envs.readers.options import ReadOptions
from envs.readers.places import Places, check_count, distances_between, on_the_globe
from envs.readers.text import naming_errors
from envs.support.validation import InputError, Json, Positive, validate
from goalzero.campaign.case import pop_exclusions
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.readers.roster import read_amounts
from goalzero.campaign.readers.travel import read_travel

_BY_PLACE = {"duration": 0.0, "open": 0.0, "close": np.inf}  # with their defaults
CLOCK = [*_BY_PLACE, "shift", "travel", "speed"]


def fields_of(places: Places, labels: Labels, options: Json) -> Json:
    """The fields that a map implies. It removes `hours`, `depot` and `end` from the options."""
    names = ["distances", "positions", "degrees", "profits", "depot", "end", "limit"]
    clock = [name for name in CLOCK if name in options]
    if options.pop("hours", True):
        names += [*_BY_PLACE, "travel"]
    elif clock:
        raise InputError(f"{clock[0]} has no use without hours")
    else:
        labels.notes.append("durations and hours are not used, as asked")
    fields = {name: getattr(places, name) for name in names}
    fields |= {end: labels.index(options.pop(end)) for end in ("depot", "end") if end in options}
    if fields["end"] == fields["depot"]:
        fields["end"] = None
    if "profits" in options:
        labels.notes.append("profits: those that were given replace the file's")
    fields |= {"horizon": places.routes or 1, "budget": len(places.labels) - 1, "uncapped": True}
    fields["home_each_night"] = bool(places.routes or clock or fields.get("travel") is not None)
    several_days = options.get("horizon", fields["horizon"]) != 1
    if fields["home_each_night"] and several_days and "home_each_night" not in options:
        labels.notes.append(
            "every day starts at the depot and ends at home; see --nohome_each_night"
        )
    return fields


def apply_options(
    fields: Json, labels: Labels, options: Json, reading: ReadOptions
) -> tuple[Json, Labels]:
    """An option that is not treated here replaces the field of its name."""
    fields, options = dict(fields), dict(options)
    if "places" in options:
        labels = _add_places(fields, labels, read_places(options.pop("places"), reading))
    if "profits" in options:
        given = read_amounts(options.pop("profits"), "profit", labels)
        fields["profits"] = updated(fields["profits"], given)
    if {"excluded", "included"} & options.keys():
        fields["excluded"] = out = pop_exclusions(options, fields["excluded"], labels)
        ends = [end for end in (fields["depot"], fields["end"]) if end is not None and out[end]]
        labels.refuse(ends, "is where routes start or end, so cannot be excluded")
    clock = {name: options.pop(name) for name in CLOCK if name in options}
    if clock or any(fields[name] is not None for name in CLOCK):
        fields |= _with_clock(fields, labels, clock) | _with_travel(fields, labels, clock)
    if fields["uncapped"]:
        fields |= {"uncapped": "budget" not in options, "budget": len(labels.names) - 1}
    return fields | options, labels


def _with_clock(fields: Json, labels: Labels, options: Json) -> Json:
    clock: Json = {}
    for name in _BY_PLACE:
        given = read_amounts(options[name], name, labels) if name in options else {}
        clock[name] = updated(_or_default(fields[name], name, len(labels.names)), given)
    for place in np.flatnonzero(clock["close"] < clock["open"]):
        closes, opens = as_clock(clock["close"][place]), as_clock(clock["open"][place])
        name = quoted(labels.names[place])
        raise InputError(f"{name} would close at {closes}, before it opens at {opens}")
    if "shift" in options:
        with naming_errors("shift", " "):
            clock["shift"] = time_span(options["shift"])
    elif fields["shift"] is None:
        start, end = (float(clock[name][fields["depot"]]) for name in ("open", "close"))
        clock["shift"] = start, end if start < end < np.inf else max(DAY, start + 1)
        source = "the depot's hours" if start or end < np.inf else "as none was given"
        labels.notes.append(f"shift: {'-'.join(map(as_clock, clock['shift']))}, {source}")
    return clock


def _with_travel(fields: Json, labels: Labels, options: Json) -> Json:
    if {"travel", "speed"} <= options.keys():
        raise InputError("give travel or speed, not both")
    if "travel" in options:
        return {"travel": read_travel(options["travel"], labels, fields["travel"]), "speed": None}
    if (speed := options.get("speed", fields["speed"])) is not None:
        speed = validate(Positive, speed, "speed")
        return {"travel": 60 * fields["distances"] / max(speed, 1e-15), "speed": speed}
    if fields["travel"] is None:
        raise InputError(
            "hours need travel times: give --travel=FILE, or --speed in distance an hour; "
            "or plan by distance alone with --nohours and no shift"
        )
    for start, end in np.argwhere(np.isnan(fields["travel"]))[:1]:
        pair = " to ".join(quoted(labels.names[place]) for place in (start, end))
        raise InputError(f"the travel time from {pair} is missing; give it with --travel")
    return {}


def _add_places(fields: Json, labels: Labels, new: Places) -> Labels:
    """Extends the fields in place. The new travel times are NaN until an option gives them."""
    known, count = set(labels.names), len(new.labels)
    for name in new.labels:
        if name in known:
            raise InputError(
                f"{quoted(name)} is on the map already; list only new places, and change the "
                "others with --profits, --duration, --open or --close"
            )
    grown = Labels([*labels.names, *new.labels], labels.encoding)
    check_count(len(grown.names))
    grown.notes += [f"added {listed(map(quoted, new.labels))}", *new.notes[1:]]
    fields |= _geometry_with(fields, new) | {"profits": np.append(fields["profits"], new.profits)}
    for name, default in (("excluded", False), ("travel", np.nan)):
        if fields[name] is not None:
            fields[name] = np.pad(fields[name], (0, count), constant_values=default)
    for name in _BY_PLACE:
        if fields[name] is not None or getattr(new, name) is not None:
            before = _or_default(fields[name], name, len(known))
            fields[name] = np.append(before, _or_default(getattr(new, name), name, count))
    return grown


def _or_default(amounts: np.ndarray | None, name: str, count: int) -> np.ndarray:
    return np.full(count, _BY_PLACE[name]) if amounts is None else amounts


def _geometry_with(fields: Json, new: Places) -> Json:
    """The distances between the places that were there already stay as they are."""
    if (fields["degrees"] is None) != (new.degrees is None):
        wanted = "x and y" if fields["degrees"] is None else "latitude and longitude"
        raise InputError(f"the new places must have {wanted}, as the map has")
    old, degrees = fields["distances"], None
    if new.degrees is None:
        positions = np.concatenate([fields["positions"], new.positions])
        distances = distances_between(positions)
    else:
        degrees = np.concatenate([fields["degrees"], new.degrees])
        positions, distances = on_the_globe(*np.radians(degrees).T)
    # TSPLIB rounds straight lines to whole numbers.
    if np.abs(distances[: len(old), : len(old)] - old).max() > max(1e-6 * old.max(), 1):
        raise InputError("this map's distances are not straight lines, so new places have none")
    distances[: len(old), : len(old)] = old
    return {"positions": positions, "distances": distances, "degrees": degrees}
