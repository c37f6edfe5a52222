"""Turns a map and the options of `start` and `amend` into the fields of a `RoutingCase`."""

from typing import cast

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.clock import DAY, as_clock, closing_after, time_span
from envs.readers.files import read_instance
from envs.readers.options import ReadOptions
from envs.readers.place_table import EMPTY_TIMES
from envs.readers.places import NO_COORDINATES, Places, check_count, distances_between, on_the_globe
from envs.readers.text import naming_errors
from envs.support.validation import InputError, Json, Positive, validate
from goalzero.campaign.case import pop_marks
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.readers.roster import read_amounts
from goalzero.campaign.readers.travel import read_travel

CLOCK = [*EMPTY_TIMES, "shift", "travel", "speed"]
_DEFAULTS = EMPTY_TIMES | {"required": False}


def fields_of(places: Places, labels: Labels, options: Json) -> Json:
    """The fields that a map implies. It removes `hours` and `depot` from the options."""
    names = ["distances", "positions", "degrees", "profits", "depot", "end", "limit"]
    names += ["required", "has_coordinates"]
    if not (places.has_coordinates or "travel" in options):
        raise InputError(NO_COORDINATES)
    clock = [name for name in CLOCK if name in options]
    if options.pop("hours", True):
        names += [*EMPTY_TIMES, "travel"]
    elif clock:
        raise InputError(f"{clock[0]} has no use without hours")
    else:
        labels.notes.append("durations and hours are not used, as asked")
    fields = {name: getattr(places, name) for name in names}
    fields["daily_hours"] = places.travel is None
    if "depot" in options:
        fields["depot"] = labels.index(options.pop("depot"))
    if fields["end"] == fields["depot"]:
        fields["end"] = None
    if "profits" in options:
        labels.notes.append("profits: those that were given replace the file's")
    fields |= {"horizon": places.routes or 1, "budget": len(places.labels) - 1, "uncapped": True}
    fields["home_each_night"] = bool(places.routes or clock or fields.get("travel") is not None)
    several_days = options.get("horizon", fields["horizon"]) != 1
    if fields["home_each_night"] and several_days and "home_each_night" not in options:
        labels.notes.append("every day starts at the depot; see --nohome_each_night")
    return fields


def apply_options(
    fields: Json, labels: Labels, options: Json, reading: ReadOptions
) -> tuple[Json, Labels]:
    """An option that is not treated here replaces the field of its name."""
    fields, options = dict(fields), dict(options)
    if "places" in options:
        new = cast(Places, read_instance(options.pop("places"), Places, reading))
        labels = _add_places(fields, labels, new)
    if "profits" in options:
        given = read_amounts(options.pop("profits"), "profit", labels)
        fields["profits"] = updated(fields["profits"], given)
    if "end" in options:
        end = labels.index(options.pop("end"))
        fields["end"] = None if end == fields["depot"] else end
    for on, off in (("excluded", "included"), ("required", "optional")):
        if {on, off} & options.keys():
            fields[on] = pop_marks(options, on, off, fields[on], labels)
    if (out := fields["excluded"]) is not None:
        ends = [end for end in (fields["depot"], fields["end"]) if end is not None and out[end]]
        labels.refuse(ends, "is where routes start or end, so cannot be excluded")
        if fields["required"] is not None:
            both = np.flatnonzero(out & fields["required"])
            labels.refuse(both, "cannot be both required and excluded; see --optional")
    clock = {name: options.pop(name) for name in CLOCK if name in options}
    if clock or any(fields[name] is not None for name in CLOCK):
        fields |= _with_clock(fields, labels, clock) | _with_travel(fields, labels, clock)
    if fields["uncapped"]:
        fields |= {"uncapped": "budget" not in options, "budget": len(labels.names) - 1}
    return fields | options, labels


def _with_clock(fields: Json, labels: Labels, options: Json) -> Json:
    count = len(labels.names)
    clock: Json = {name: _or_default(fields[name], name, count).copy() for name in EMPTY_TIMES}
    given = {n: read_amounts(options[n], n, labels) if n in options else {} for n in EMPTY_TIMES}
    clock["duration"] = updated(clock["duration"], given["duration"])
    for place in sorted({*given["open"], *given["close"]}):
        with naming_errors(quoted(labels.names[place]), " "):
            opens, closes = (
                {given[name][place]} if place in given[name] else {*clock[name][place]}
                for name in ("open", "close")
            )
            if len(opens) > 1 or len(closes) > 1:
                raise InputError("has several windows; replace them with both --open and --close")
            start, end = opens.pop(), closes.pop()
            if fields["daily_hours"] or place in given["close"] or end < start:
                end = closing_after(start, end)
            clock["open"][place], clock["close"][place] = start, end
    if "shift" in options:
        with naming_errors("shift", " "):
            clock["shift"] = time_span(options["shift"])
    elif fields["shift"] is None:
        depot = fields["depot"]
        start, end = float(clock["open"][depot].min()), float(clock["close"][depot].max())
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
    grown = Labels([*labels.names, *new.labels], labels.encoding, labels.earlier)
    check_count(len(grown.names))
    grown.notes += [f"added {listed(map(quoted, new.labels))}", *new.notes[1:]]
    fields |= _geometry_with(fields, new) | {"profits": np.append(fields["profits"], new.profits)}
    for name, default in (("excluded", False), ("travel", np.nan)):
        if fields[name] is not None:
            fields[name] = np.pad(fields[name], (0, count), constant_values=default)
    for name in _DEFAULTS:
        if fields[name] is not None or getattr(new, name) is not None:
            parts = [_or_default(fields[name], name, len(known))]
            parts.append(_or_default(getattr(new, name), name, count))
            if name in ("open", "close"):
                width = max(part.shape[1] for part in parts)
                parts = [np.pad(p, [(0, 0), (0, width - p.shape[1])], "edge") for p in parts]
            fields[name] = np.concatenate(parts)
    return grown


def _or_default(amounts: np.ndarray | None, name: str, count: int) -> np.ndarray:
    shape = (count, 1) if name in ("open", "close") else (count,)
    return np.full(shape, _DEFAULTS[name]) if amounts is None else amounts


def _geometry_with(fields: Json, new: Places) -> Json:
    """The distances between the places that were there already stay as they are."""
    same_axes = (fields["degrees"] is None) == (new.degrees is None)
    if not same_axes or fields["has_coordinates"] != new.has_coordinates:
        wanted = "x and y" if fields["degrees"] is None else "latitude and longitude"
        wanted = wanted if fields["has_coordinates"] else "no coordinates"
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
