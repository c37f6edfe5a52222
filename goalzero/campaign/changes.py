"""What an amendment changed, found by comparing the case before it with the case after."""

from typing import Any

import numpy as np

from envs.readers.cells import listed, quoted
from envs.readers.clock import as_clock
from envs.support.validation import Json
from goalzero.campaign.case import plural

_SETTINGS = ["horizon", "budget", "daily_cap", "money", "limit", "penalty", "drift", "crowding"]
_SETTINGS += ["home_each_night", "open_route", "end", "shift", "speed", "learn"]
# Each field that has an entry for every node, and what holds until one is given.
_BY_NODE: Json = {"values": 1.0, "costs": np.nan, "attendance": 1.0, "profits": np.nan}
_BY_NODE |= {"duration": 0.0, "excluded": False, "required": False, "hours": "any time"}


def describe_changes(old: Json, new: Json, names: list[str]) -> list[str]:
    """Takes the fields of two cases. The notes on an amendment speak of its ties."""
    old, new = _as_shown(old, names), _as_shown(new, names)
    lines = [
        f"{name}: {_in_words(new[name])} (was {_in_words(old[name])})"
        for name in _SETTINGS
        if old.get(name) != new.get(name)
    ]
    for name, default in _BY_NODE.items():
        if (after := new.get(name)) is not None:
            before = [] if old.get(name) is None else old[name].tolist()
            before += [default] * (len(names) - len(before))
            changed = [
                f"{quoted(node)} {_in_words(now)} (was {_in_words(was)})"
                for node, was, now in zip(names, before, after.tolist(), strict=True)
                if was != now and _in_words(was) != _in_words(now)
            ]
            lines += [f"{name}: {listed(changed)}"] if changed else []
    if new.get("travel") is not None:
        known = np.zeros((0, 0)) if old["travel"] is None else old["travel"]
        same = np.sum(new["travel"][: len(known), : len(known)] == known) + len(names) - len(known)
        lines += [f"travel: {plural(legs, 'leg')}"] if (legs := len(names) ** 2 - same) else []
    return lines


def _as_shown(fields: Json, names: list[str]) -> Json:
    fields = fields | ({"budget": None} if fields["uncapped"] else {})
    if fields.get("end") is not None:
        fields["end"] = quoted(names[fields["end"]])
    if fields.get("shift") is not None:
        fields["shift"] = _span(*fields["shift"])
        windows = zip(fields["open"].tolist(), fields["close"].tolist(), strict=True)
        fields["hours"] = np.array([" and ".join(sorted({*map(_span, *w)})) for w in windows])
    return fields


def _span(opens: float, closes: float) -> str:
    if np.isinf(closes):
        return f"from {as_clock(opens)}" if opens else "any time"
    return f"{as_clock(opens)}-{as_clock(closes)}"


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "none" if np.isnan(value) else f"{value:.15g}"
    return "none" if value is None else str(value)
