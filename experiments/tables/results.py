"""The results on disk: one small JSON file for each cell. docs/reproducing.md has the format."""

import json
from pathlib import Path
from typing import Any

import pydantic

from envs.support.files import write_atomically
from envs.support.validation import InputError
from experiments.tables.cells import Cell, stored_name

FORMAT = 1

Record = dict[str, Any]  # one seed's: its score, curve and measures, and where it came from

_DIGITS = 6


class _Seed(pydantic.BaseModel, extra="allow", strict=True, allow_inf_nan=False):
    score: float
    cpu_seconds: float
    commit: str
    hardware: str


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, dict[int, Record]] = {}

    def records(self, cell: Cell) -> list[Record]:
        """Of the seeds that `cell` asks for, those that have been run."""
        stored = self._stored(cell)
        return [stored[seed] for seed in range(cell.seeds) if seed in stored]

    def missing_seeds(self, cell: Cell) -> tuple[int, ...]:
        wanted, stored = {"score", *map(stored_name, cell.measures)}, self._stored(cell)
        return tuple(seed for seed in range(cell.seeds) if wanted - stored.get(seed, {}).keys())

    def add(self, cell: Cell, records: dict[int, Record]) -> None:
        self._read.pop(cell.key, None)
        seeds = self._stored(cell) | records
        head = {"format": FORMAT, "name": cell.name, **cell.identity}
        lines = [f"{json.dumps(name)}: {json.dumps(value)}," for name, value in head.items()]
        body = ",\n".join(f'"{seed}": {_compact(seeds[seed])}' for seed in sorted(seeds))
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(
            self._path(cell), "\n".join(["{", *lines, '"seeds": {', body, "}}\n"]).encode()
        )
        del self._read[cell.key]

    def keys(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.json")}

    def _path(self, cell: Cell) -> Path:
        return self.folder / f"{cell.key}.json"

    def _stored(self, cell: Cell) -> dict[int, Record]:
        if cell.key not in self._read:
            path = self._path(cell)
            self._read[cell.key] = _read_seeds(path) if path.exists() else {}
        return self._read[cell.key]


def _read_seeds(path: Path) -> dict[int, Record]:
    try:
        content = json.loads(path.read_bytes())
        version = content["format"]
        if version == FORMAT:
            seeds = content["seeds"].items()
            return {int(seed): _Seed(**record).model_dump() for seed, record in seeds}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged; remove it, and its cell will run again") from None
    raise InputError(
        f"{path} has format {version!r} and this release reads {FORMAT}; upgrade goalzero-arl"
    )


def _compact(record: Record) -> str:
    rounded = json.loads(json.dumps(record), parse_float=lambda x: float(f"{float(x):.{_DIGITS}g}"))
    return json.dumps(rounded, separators=(",", ":"), allow_nan=False)
