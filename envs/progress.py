"""Progress bars, on standard error."""

import sys
from typing import Any

from tqdm import tqdm

_SECONDS_BETWEEN_LOG_LINES = 10


def progress_bar(description: str, total: int | None, unit: str, **options: Any) -> tqdm:
    """Redraws rarely when it writes to a log rather than a terminal."""
    interval = 0.1 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
    return tqdm(desc=description, total=total, unit=unit, mininterval=interval, **options)
