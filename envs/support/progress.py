"""Notes and progress bars, on standard error."""

import sys
from typing import Any

from tqdm import tqdm

_SECONDS_BETWEEN_LOG_LINES = 10


def note(message: str) -> None:
    """Tells the user something on standard error, which leaves standard output to results."""
    print(message, file=sys.stderr)


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """A tqdm bar, which redraws rarely when it writes to a log rather than a terminal."""
    interval = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    return tqdm(desc=description, total=total, unit=unit, mininterval=interval, **options)
