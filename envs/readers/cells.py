"""One cell of a table, as a label or as a number."""

import math
import re
import unicodedata
from collections.abc import Iterable

from envs.support.validation import InputError

LARGEST = 1e15  # of an amount, a coordinate or a distance
CURRENCIES = " \N{NO-BREAK SPACE}$€£¥₹"
THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")  # or else a fraction

_GROUPED = re.compile(r"-?\d{1,3}(?P<mark>[,. '])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NULL!", "#NUM!"}
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d\d")  # as a spreadsheet shortens a long number
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "suma", "somme", "gesamt"}
_YES = {"yes", "y", "true", "t", "1", "1.0", "x", "✓", "required", "ja", "oui"}
_NO = {"no", "n", "false", "f", "0", "0.0", "", "-", "optional", "nein", "non"}
_MOST_LISTED = 20


def normalise(label: str) -> str:
    """Puts a label on one line, with one spelling for accents and spaces."""
    composed = unicodedata.normalize("NFC", label)
    return composed.replace("\N{NO-BREAK SPACE}", " ").replace("\n", " ")


def folded(label: str) -> str:
    """Returns what labels have in common that differ only in case, width, spaces or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().rstrip(".").split())


def check_labels(labels: Iterable[str]) -> None:
    for label in labels:
        if label in _SPREADSHEET_ERRORS or ("E+" in label and _ROUNDED_ID.fullmatch(label)):
            raise InputError(f"a spreadsheet has put {label} in place of a name; save it as text")


def is_total(cell: str) -> bool:
    return cell.casefold().removesuffix(":") in _TOTALS


def number(cell: str) -> float:
    """Parses a decimal comma, grouped digits and a percent sign. Any other text gives NaN."""
    try:
        return float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    except ValueError:
        plain = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if plain == cell and (grouped := _GROUPED.fullmatch(plain)):
            plain = plain.replace(grouped["mark"], "")
        return math.nan if plain == cell else number(plain)


def is_number(cell: str) -> bool:
    return math.isfinite(number(cell))


def is_quantity(cell: str) -> bool:
    """Says whether a cell holds a number, a date or a time."""
    return is_number(cell) or bool(re.match(r"\d+[-/.]\d\d?[-/.]\d+\b|\d\d?:\d\d\b", cell))


def is_count(cell: str) -> bool:
    return re.fullmatch(r"[0-9]{1,12}", cell) is not None


def bounded(cell: str, lowest: float = -LARGEST, highest: float = LARGEST) -> float:
    """Parses a number within bounds. The caller puts a subject before the error's message."""
    if lowest <= (value := number(cell)) <= highest:
        return value
    upper = f"to {highest:g}" if highest < LARGEST or value > LARGEST else "up"
    bounds = f" from {lowest:g} {upper}" if lowest > -LARGEST else ""
    raise InputError(f"must be a number{bounds}, not {quoted(cell)}")


def amount(cell: str) -> float:
    """Parses a cost or a profit, which may run to thousands and may show its currency."""
    digits = cell.strip(CURRENCIES) or cell
    if "," in digits and THOUSANDS.fullmatch(digits):
        raise ambiguous(digits, ",")
    return bounded(digits, 0)


def yes_or_no(cell: str) -> bool:
    if cell.casefold() not in _YES | _NO:
        raise InputError(f"must be yes or no, not {quoted(cell)}")
    return cell.casefold() in _YES


def ambiguous(digits: str, mark: str) -> InputError:
    thousands = digits.replace(mark, "")
    decimal = digits + "0" if mark == "." else digits.replace(",", ".")
    return InputError(f"{digits!r} could mean two things; write {thousands} or {decimal}")


def quoted(text: object) -> str:
    return repr(str(text)[:60])


def listed(items: Iterable[object]) -> str:
    shown = list(map(str, items))
    more = f" and {len(shown) - _MOST_LISTED:,} more" if len(shown) > _MOST_LISTED else ""
    return ", ".join(shown[:_MOST_LISTED]) + more


def unused(what: str, names: Iterable[object]) -> list[str]:
    """Returns a note that names the unused things, or no note if there are none."""
    shown = listed(name if isinstance(name, int) else quoted(name) for name in names)
    return [f"{what} that are not used: {shown}"] if shown else []
