"""What a user says about a map, at the start or later, as the fields of a `RoutingRules`."""

from typing import Any

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.clock import DAY, as_clock, time_span
from envs.readers.places import Places, check_count, distances_between, on_the_globe
from envs.readers.text import naming_errors
from envs.support.validation import InputError, Json, Positive, validate
from goalzero.campaign.case import exclusions
from goalzero.campaign.labels import Labels, updated
from goalzero.campaign.readers.roster import read_amounts
from goalzero.campaign.readers.travel import read_travel

BY_PLACE = {"duration": 0.0, "open": 0.0, "close": np.inf}  # with their defaults
CLOCK = [*BY_PLACE, "shift", "travel", "speed"]


def changed(fields: Json, labels: Labels, options: Json) -> Json:
    """The options that are not read here replace the fields of their names."""
    options, fields = dict(options), dict(fields)
    if "profits" in options:
        given = read_amounts(options.pop("profits"), "profit", labels)
        fields["profits"] = updated(fields["profits"], given)
    if {"excluded", "included"} & options.keys():
        fields["excluded"] = out = exclusions(fields.get("excluded"), labels, options)
        ends = [end for end in (fields["depot"], fields["end"]) if end is not None and out[end]]
        labels.refuse(ends, "is where routes start or end, so cannot be excluded")
    clock = {name: options.pop(name) for name in CLOCK if name in options}
    if clock or any(fields.get(name) is not None for name in CLOCK):
        fields |= _with_clock(fields, labels, clock)
    return fields | options


def _with_clock(fields: Json, labels: Labels, options: Json) -> Json:
    clock: Json = {}
    for name, default in BY_PLACE.items():
        known = np.full(len(labels.names), default) if fields.get(name) is None else fields[name]
        given = read_amounts(options[name], name, labels) if name in options else {}
        clock[name] = updated(known, given)
    for place in np.flatnonzero(clock["close"] < clock["open"]):
        times = as_clock(clock["close"][place]), as_clock(clock["open"][place])
        raise InputError(
            "{} would close at {}, before it opens at {}".format(
                quoted(labels.names[place]), *times
            )
        )
    if "shift" in options:
        with naming_errors("shift", " "):
            clock["shift"] = time_span(options["shift"])
    elif fields.get("shift") is None:
        start, end = (float(clock[name][fields["depot"]]) for name in ("open", "close"))
        clock["shift"] = start, end if start < end < np.inf else max(DAY, start + 1)
        source = "the depot's hours" if start or end < np.inf else "as none was given"
        labels.notes.append(f"shift: {'-'.join(map(as_clock, clock['shift']))}, {source}")
    return clock | _with_travel(fields, labels, options)


def _with_travel(fields: Json, labels: Labels, options: Json) -> Json:
    if {"travel", "speed"} <= options.keys():
        raise InputError("give travel or speed, not both")
    if "travel" in options:
        return {
            "travel": read_travel(options["travel"], labels, fields.get("travel")),
            "speed": None,
        }
    if (speed := options.get("speed", fields.get("speed"))) is not None:
        speed = validate(Positive, speed, "speed")
        return {"travel": 60 * fields["distances"] / max(speed, 1e-15), "speed": speed}
    if fields.get("travel") is None:
        raise InputError(
            "hours need travel times: give --travel=FILE, or --speed in distance an hour; "
            "or plan by distance alone with --nohours and no shift"
        )
    for start, end in np.argwhere(np.isnan(fields["travel"]))[:1]:
        pair = " to ".join(quoted(labels.names[place]) for place in (start, end))
        raise InputError(f"the travel time from {pair} is missing; give it with --travel")
    return {}


def with_places(fields: Json, labels: Labels, new: Places) -> tuple[Json, Labels]:
    """The new places' travel times are NaN until `changed` fills them in."""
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
    more: Json = _placed(fields, new) | {"profits": np.append(fields["profits"], new.profits)}
    if fields["excluded"] is not None:
        more["excluded"] = np.pad(fields["excluded"], (0, count))
    if fields["travel"] is not None:
        more["travel"] = np.pad(fields["travel"], (0, count), constant_values=np.nan)
    for name, default in BY_PLACE.items():
        before, after = fields[name], getattr(new, name)
        if before is not None or after is not None:
            more[name] = np.append(_or(before, len(known), default), _or(after, count, default))
    return fields | more, grown


def _or(amounts: Any, count: int, default: float) -> np.ndarray:
    return np.full(count, default) if amounts is None else amounts


def _placed(fields: Json, new: Places) -> Json:
    """The distances between the places that were there stay as they are."""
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
