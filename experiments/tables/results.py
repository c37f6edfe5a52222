"""The results on disk: one JSON file for each cell. docs/tables.md describes the format."""

import json
from pathlib import Path

import pydantic

from envs.support.files import write_atomically
from envs.support.migrations.results import migrate_result
from envs.support.validation import InputError, Json
from experiments.tables.cells import Cell, key_of

FORMAT = 2

Record = Json  # one seed's score, curve and measures, and where they came from


class _Record(pydantic.BaseModel, extra="allow", strict=True, allow_inf_nan=False):
    score: float
    cpu_seconds: float
    commit: str
    hardware: str


class Results:
    """A folder of results. A file of an older format is migrated in memory, and left as it is."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.keys: dict[Path, str] = {}
        self._records: dict[str, dict[int, Record]] = {}
        for path in sorted(folder.glob(f"*-{'[0-9a-f]' * 12}.json")):
            key, records = _read(path)
            self.keys[path], known = key, self._records.get(key, {})
            # Where two files hold the same seed, the one that is named by today's key is newer.
            self._records[key] = known | records if path.stem == key else records | known

    def records(self, cell: Cell) -> list[Record]:
        """The records of those of the cell's seeds that have been run."""
        stored = self._records.get(cell.key, {})
        return [stored[seed] for seed in range(cell.seeds) if seed in stored]

    def missing_seeds(self, cell: Cell) -> tuple[int, ...]:
        wanted, stored = {"score", *cell.measures}, self._records.get(cell.key, {})
        return tuple(seed for seed in range(cell.seeds) if wanted - stored.get(seed, {}).keys())

    def add(self, cell: Cell, records: dict[int, Record]) -> None:
        path = self.folder / f"{cell.key}.json"
        seeds = dict(sorted((self._records.get(cell.key, {}) | records).items()))
        content = {"format": FORMAT, "name": cell.name, "cell": cell.identity, "seeds": seeds}
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, json.dumps(content, allow_nan=False).encode())
        self.keys[path], self._records[cell.key] = _read(path)


def _read(path: Path) -> tuple[str, dict[int, Record]]:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] == 1:
            content = migrate_result(content)
        if content["format"] == FORMAT:
            records = {int(seed): _Record(**r).model_dump() for seed, r in content["seeds"].items()}
            return key_of(content["cell"]), records
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged; remove it, and its cell will run again") from None
    raise InputError(
        f"{path} has format {content['format']!r} and this release reads up to {FORMAT}; "
        "upgrade goalzero-arl"
    )
