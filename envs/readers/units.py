"""The units that a table states, in the name of a column or in a title."""

import re

from envs.readers.cells import quoted
from envs.support.validation import InputError

# A unit is appended to each bare number, and the cell's parser then honours or refuses it.
_SPELLINGS = {
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "s": "s|secs?|seconds?",
    "ms": "ms|millis(econds?)?",
    "days": "days",
    "mm:ss": "mm?:ss",
    "%": "%|pct|percent(age)?",
    "km": "km|kilomet(er|re)s?",
    "metres": "m|met(er|re)s?",
    "miles": "mi|miles?",
    "radians": "rad|radians?",
}
LENGTHS = {"km", "metres", "miles"}
ANY_UNIT = "|".join(_SPELLINGS.values())

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=time|tion)(?=h|sec|ms|min)")
_NO_UNIT = re.compile(r"(opening|closing|business|office|working|rush|peak|\d)\W?[a-z/]+")
_ABOUT_TIME = re.compile("travel|driv|duration|time|unit")


def units_in(text: str) -> list[str]:
    words = re.findall(r"%|[a-z']+(?::[a-z]+)*", _WORD_BREAK.sub(" ", text[:300]).casefold())
    return [u for word in words for u, names in _SPELLINGS.items() if re.fullmatch(names, word)]


def unit_of_times(remarks: list[str], ignored: set[str]) -> str:
    """Returns the unit that titles and comments give to a table's times, if any.

    A remark that only mentions another unit may or may not mean the times, so it is refused.
    """
    found = {}
    for remark in remarks:
        text = _NO_UNIT.sub("", remark.casefold())
        declared = units_in(" ".join(re.findall(r"(?:[(\[:=]|\bin\b) *(?:in )?([\w:]+)", text)))
        mentioned = units_in(" ".join(re.findall(r"[a-z]{2,}", text)))
        for unit in {*declared, *mentioned} - ignored - {"%", "radians"}:
            if unit in declared or unit != "days":
                found[unit] = remark, unit in declared and bool(_ABOUT_TIME.search(text))
    for unit, (remark, is_clear) in found.items():
        if unit != "min" and (len(found) > 1 or not is_clear):
            raise InputError(
                f"{quoted(remark)} leaves the unit of its times in doubt; write (minutes), "
                "(hours) or (seconds) in their column's name, or in the corner of a matrix"
            )
    return next(iter(found), "")
