"""Times of day and lengths of time as people type them, in minutes."""

import math
import re
import unicodedata
from collections.abc import Sequence

from envs.readers.cells import LARGEST, amount, is_number, quoted
from envs.support.validation import InputError

DAY = 24 * 60
_DAWN = 6 * 60

# dateutil is no help here: it reads 8 as a day of the month, and refuses 24:00.
_TIME = re.compile(
    r"(?P<h>\d\d?)((?:[:.h]|(?<=\d\d))(?P<m>[0-5]\d)(:(?P<s>[0-5]\d(\.\d+)?))?)?"
    r" ?((?P<half>[ap])\.?( ?m\.?)?|h|hrs|uhr|o'clock)?"
)
_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}
_NEXT_DAY = re.compile(r"(2[4-9]|3\d|4[0-7]):([0-5]\d)(:00)?")
_NUMBER = r"[\d.,]+(e[-+]?\d+)?"
_LENGTHS = (
    re.compile(r"(?P<h>\d{1,4}):(?P<m>[0-5]\d)(:(?P<s>[0-5]\d(\.\d+)?))?( ?(h|hrs|hours))?"),
    re.compile(
        rf"(pt)?((?P<h>{_NUMBER}) ?(h|hrs?|hours?) ?)?"
        rf"((?P<m>{_NUMBER}) ?(m|mins?\.?|minutes?|'|$) ?)?((?P<s>{_NUMBER}) ?(s|secs?|seconds?))?"
    ),
)


def time_of_day(given: object) -> float:
    """Parses 8:00, 08:00:00, 8 AM, 8h30, 0800 or a plain 8, as minutes after midnight."""
    text = _plain(given).removesuffix(".0")
    if match := _TIME.fullmatch(_WORDS.get(text, text)):
        hour, half = int(match["h"]), match["half"]
        past = float(match["m"] or 0) + float(match["s"] or 0) / 60
        if half and 1 <= hour <= 12:
            return 60 * (hour % 12 + (12 if half == "p" else 0)) + past
        # 8.25, 8.50 and 8.75 may as well be hours with a decimal point.
        if not half and 60 * hour + past <= DAY and not text.endswith((".25", ".50")):
            return 60 * hour + past
    raise InputError(f"must be a time of day, such as 08:30 or 4 PM, not {quoted(given)}")


def closing_time(given: object) -> float:
    """Parses a time at which something ends. Midnight is 24:00, and 02:00 or 2 AM is 26:00."""
    if match := _NEXT_DAY.fullmatch(text := _plain(given)):
        return 60 * float(match[1]) + float(match[2])
    time = time_of_day(given)
    at_night = time <= _DAWN and re.search(r"^0|\d ?a|midnight", text)  # 2:00 may mean 2 PM
    return time + DAY if at_night else time


def closing_after(opens: float, closes: float) -> float:
    """Puts a closing time within the 24 hours after its opening, unless it may be a slip."""
    if DAY < closes - opens < math.inf:
        return closes - DAY
    if closes + DAY / 2 <= opens:  # it cannot be an afternoon's hour without its PM
        return closes + DAY
    if closes < opens:
        raise InputError(
            f"would close at {as_clock(closes)}, before it opens at {as_clock(opens)}; "
            f"if that is on the next day, write {as_clock(closes + DAY)}"
        )
    return closes


def minutes(given: object) -> float:
    """Parses a length of time, such as 45, 45 min, 1.5 h, 1h 30m or 1:30."""
    if is_number(text := _plain(given)) and not text.endswith("%"):
        return amount(text)
    for match in filter(None, (pattern.fullmatch(text) for pattern in _LENGTHS)):
        parts = [match[unit] or "0" for unit in "hms"]
        if any(match.group(*"hms")) and all(map(is_number, parts)):
            hours, whole, seconds = map(amount, parts)
            return min(60 * hours + whole + seconds / 60, LARGEST)
    raise InputError(f"must be a number of minutes, such as 45 or 1:30, not {quoted(given)}")


def time_span(given: str | Sequence[object]) -> tuple[float, float]:
    """Parses the start and the end of 08:00-16:00, or of a pair of times."""
    ends = re.split(r"[-–—]|\bto\b", given) if isinstance(given, str) else given
    if not isinstance(ends, Sequence) or len(ends) != 2:
        raise InputError(f"must be two times of day, as in 08:00-16:00, not {quoted(given)}")
    start, end = time_of_day(ends[0]), closing_time(ends[1])
    if end == start or start - DAY / 2 < end < start:
        raise InputError(
            f"ends at {as_clock(end)}, and must end after {as_clock(start)}; "
            f"if that is on the next day, write {as_clock(end + DAY)}"
        )
    return start, closing_after(start, end)


def as_clock(after_midnight: float) -> str:
    """The hours count on past midnight, as in a bus timetable."""
    return "{:02}:{:02}".format(*divmod(round(after_midnight), 60))


def _plain(given: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(given)[:100]).casefold().split())
