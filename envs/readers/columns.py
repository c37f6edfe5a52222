"""The roles that a column can have: the names that people give each, and how its cells read."""

import functools
import re
from collections.abc import Callable

from envs.readers import clock
from envs.readers.cells import amount, bounded, yes_or_no
from envs.readers.units import ANY_UNIT

_NODE = "(node|user|vertex|person|place|location)?(id|name|label)?"
_NUMBERED = "(node|id|user|person|name|vertex)"
_UNIT = f"((in)?({ANY_UNIT}))?"
_WORTH = "(profit|score|prize|reward|value)s?"

# Patterns for a name in lower case without punctuation. An earlier one is preferred to a later.
ROLES: dict[str, tuple[str, ...]] = {
    "from": (
        f"(from|source|src){_NODE}|(node|user|id)(from|source)",
        f"(tail|sender|start|origin){_NODE}|{_NUMBERED}[1a]|followee|influencer|u|v1",
    ),
    "to": (
        f"(to|target|dst|trg|tgt|dest|destination){_NODE}|(node|user|id)(to|target)",
        f"(head|receiver|recipient|end){_NODE}|{_NUMBERED}[2b]|follower|v|v2",
    ),
    "probability": ("(p|prob|probability)(pct|percent)?",),
    "weight": ("weights?|w", "count|strength|value"),
    "direction": ("type",),
    "kind": ("kind|relation(ship)?(type)?|(tie|edge)(type|kind)|layer|channel|category", "type"),
    "name": ("name|label", "city|place|town|location|site|stop|customer|person|member", "id|node"),
    "x": ("x(coord|coordinate|pos|m|km)?|(coord|pos)x|easting",),
    "y": ("y(coord|coordinate|pos|m|km)?|(coord|pos)y|northing",),
    "longitude": ("(lon|lng|long|longitude)(deg|degrees)?",),
    "latitude": ("(lat|latitude)(deg|degrees)?",),
    "profit": ("profits?", _WORTH),
    "value": ("values?", _WORTH),
    "cost": ("costs?", "(price|fee|expense)s?"),
    "attendance": ("attendance(rate|prob|probability|chance|pct|percent)?", "turnout|showrate"),
    "duration": (f"duration{_UNIT}", f"(service|visit|stay)(time|duration){_UNIT}"),
    "open": ("(open|opens|opening)(time|at)?", "earliest|readytime|tw(early|start)"),
    "close": ("(close|closes|closing)(time|at)?", "latest|tw(late|end)"),
    "required": ("(is)?(required|mandatory|compulsory)|mustvisit",),
    "minutes": (f"(travel|drive|driving)?((time|duration){_UNIT}|(in)?(mins?|minutes))?", "hours"),
    "unit": ("(time)?units?",),
    "day": ("day",),
    "node": ("node", "name|label|place|person"),
}
_ANY_ROLE = re.compile("|".join(pattern for patterns in ROLES.values() for pattern in patterns))
PARSERS: dict[str, Callable[[str], float]] = {
    **dict.fromkeys(["x", "y"], bounded),
    **dict.fromkeys(["profit", "value", "cost"], amount),
    **dict.fromkeys(["duration", "minutes"], clock.minutes),
    "longitude": functools.partial(bounded, lowest=-180, highest=360),
    "latitude": functools.partial(bounded, lowest=-90, highest=90),
    "attendance": functools.partial(bounded, lowest=0, highest=1),
    "open": clock.time_of_day,
    "close": clock.closing_time,
    "required": yes_or_no,
}


def columns_for(names: list[str], role: str) -> list[int]:
    """Finds the columns with this role's name, whatever its case, punctuation or brackets."""
    keys = list(map(_key, names))
    for pattern in map(re.compile, ROLES[role]):
        if found := [column for column, key in enumerate(keys) if key and pattern.fullmatch(key)]:
            return found
    return []


def is_known_name(name: str) -> bool:
    return bool(_key(name) and _ANY_ROLE.fullmatch(_key(name)))


def roles_of(name: str) -> set[str]:
    return {role for role in ROLES if columns_for([name], role)}


@functools.lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return re.sub(r"(?<=.)[(\[][^()\[\]]*[)\]]$|[\W_]", "", name[:100].casefold())
