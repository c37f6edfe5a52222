"""metrics.jsonl: one line for each seed and epoch."""

import json
import os
from pathlib import Path
from typing import Any

from envs.files import write_atomically

Record = dict[str, Any]


def append_records(path: Path, records: list[Record]) -> None:
    with path.open("ab") as file:
        file.write(_encode(records))
        file.flush()
        os.fsync(file.fileno())  # the checkpoint that follows vouches for these lines


def read_records(path: Path) -> list[Record]:
    """Skips a line that a kill cut short."""
    records = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            records.append(json.loads(line))
        except ValueError:
            continue
    return records


def rewind(path: Path, epoch: int) -> None:
    """Drops the lines after `epoch`, which a resumed run will write again."""
    write_atomically(path, _encode([r for r in read_records(path) if r["epoch"] <= epoch]))


def _encode(records: list[Record]) -> bytes:
    return "".join(json.dumps(record, allow_nan=False) + "\n" for record in records).encode()
