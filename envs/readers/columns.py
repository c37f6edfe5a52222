"""The names by which people head a column, for each role that a column can have."""

import functools
import re

from envs.readers.cells import quoted
from envs.support.validation import InputError

_NODE = "(node|user|vertex|person|place|location)?(id|name|label)?"
_NUMBERED = "(node|id|user|person|name|vertex)"
_MINUTES = "(in)?(min|mins|minutes)?"
_WORTH = "(profit|score|prize|reward|value)s?"

# Patterns for a name in lower case without punctuation. An earlier one is preferred to a later.
ROLES: dict[str, tuple[str, ...]] = {
    "from": (
        f"(from|source|src){_NODE}|(node|user|id)(from|source)",
        f"(tail|sender|start|origin){_NODE}|{_NUMBERED}[1a]|followee|influencer|u",
    ),
    "to": (
        f"(to|target|dst|trg|tgt|dest|destination){_NODE}|(node|user|id)(to|target)",
        f"(head|receiver|recipient|end){_NODE}|{_NUMBERED}[2b]|follower|v",
    ),
    "probability": ("p|prob|probability",),
    "weight": ("weights?|w", "count|strength|value"),
    "direction": ("type",),
    "name": ("name|label", "city|place|town|location|site|stop|customer|person|member", "id|node"),
    "x": ("x(coord|coordinate|pos|m|km)?|(coord|pos)x|easting",),
    "y": ("y(coord|coordinate|pos|m|km)?|(coord|pos)y|northing",),
    "longitude": ("(lon|lng|long|longitude)(deg|degrees)?",),
    "latitude": ("(lat|latitude)(deg|degrees)?",),
    "profit": ("profits?", _WORTH),
    "value": ("values?", _WORTH),
    "cost": ("costs?", "(price|fee|expense)s?"),
    "attendance": ("attendance(rate|prob|probability|chance)?", "turnout|showrate"),
    "duration": (f"durations?{_MINUTES}", f"(service|visit|stay)(time|duration){_MINUTES}"),
    "open": ("(open|opens|opening)(time|at)?", "earliest|readytime|tw(early|start)"),
    "close": ("(close|closes|closing)(time|at)?", "latest|tw(late|end)"),
    "minutes": (f"min|mins|minutes|(travel|drive|driving)?(time|duration)?{_MINUTES}",),
    "day": ("day",),
    "node": ("node", "name|label|place|person"),
}
# Taking the wrong one of these changes the plan and shows nowhere, so two candidates are refused.
_AMOUNTS = ("profit", "value", "cost", "attendance", "duration", "open", "close", "minutes")
_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]{1,12})[)\]]")


def find_column(names: list[str], role: str) -> int | None:
    """The first column with a name for this role. Case, punctuation and a unit are ignored."""
    return next(iter(_candidates(names, role)), None)


def choose_column(names: list[str], role: str, remedy: str) -> int | None:
    """Like `find_column`, but refuses to choose between two amounts."""
    found = _candidates(names, role)
    if len(found) > 1 and (role in _AMOUNTS or names[found[0]] == names[found[1]]):
        both = " or ".join(quoted(names[column]) for column in found[:4])
        raise InputError(f"the column of {role} could be {both}; rename one, or {remedy}")
    return next(iter(found), None)


@functools.lru_cache(maxsize=4096)
def roles_of(name: str) -> list[str]:
    return [role for role in ROLES if _candidates([name], role)]


@functools.lru_cache(maxsize=4096)
def unit_of(name: str) -> str:
    """What stands in brackets at the end, as in `duration (h)`."""
    return match[2] if (match := _UNIT.fullmatch(name[:100])) else ""


def _candidates(names: list[str], role: str) -> list[int]:
    keys = list(map(_key, names))
    for pattern in map(re.compile, ROLES[role]):
        if found := [column for column, key in enumerate(keys) if key and pattern.fullmatch(key)]:
            return found
    return []


@functools.lru_cache(maxsize=4096)
def _key(name: str) -> str:
    match = _UNIT.fullmatch(name[:100])
    return re.sub(r"[\W_]", "", (match[1] if match else name[:100]).casefold())
