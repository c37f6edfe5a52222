"""Writing a run's folder. docs/workdirs.md describes the format."""

import contextlib
import dataclasses
import importlib.metadata
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flax import serialization

from envs.support.files import exclusively, write_atomically
from envs.support.stored_run import FORMAT, Record, StoredRun
from envs.support.validation import InputError, flatten
from experiments.runner.job import Job, PyTree, Settings


class Workdir(StoredRun):
    @contextlib.contextmanager
    def claim(self, job: Job, seeds: tuple[int, ...]) -> Iterator[None]:
        """Holds the folder for this run. Refuses one that is in use or holds another run."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"the workdir {self.path} is a file")
        self._check_free_for(job, seeds)
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusively(self.path / ".lock", f"training in {self.path}"):
            self._check_free_for(job, seeds)  # another run may have begun and ended meanwhile
            for left_by_a_kill in self.path.glob(".*.partial"):
                left_by_a_kill.unlink()
            if not self.config_file.exists():
                version = importlib.metadata.version("goalzero-arl")
                header = {"format": FORMAT, "version": version, "kind": job.kind}
                _write_json(self.config_file, header | _identity(job.config, job.provenance, seeds))
            yield

    def write_weights(self, per_seed: list[PyTree]) -> None:
        states = [serialization.to_state_dict(weights) for weights in per_seed]
        content = serialization.msgpack_serialize({"format": FORMAT, "per_seed": states})
        write_atomically(self.weights_file, content)

    def append_records(self, records: list[Record]) -> None:
        with self.metrics_file.open("ab") as file:
            file.write(_as_lines(records))
            file.flush()
            os.fsync(file.fileno())  # the checkpoint that follows relies on these lines

    def rewind(self, epoch: int) -> None:
        """Drops the metrics after `epoch`, which a resumed run will write again."""
        kept = [record for record in self.read_records() if record["epoch"] <= epoch]
        write_atomically(self.metrics_file, _as_lines(kept))

    def write_summary(self, summary: dict[str, Any]) -> None:
        _write_json(self.summary_file, {"format": FORMAT} | summary)

    def _check_free_for(self, job: Job, seeds: tuple[int, ...]) -> None:
        if not self.config_file.exists():
            for ours in (self.metrics_file, self.weights_file, self.summary_file, self.checkpoints):
                if ours.exists():
                    raise InputError(f"{ours} exists without a config.json; use another --workdir")
            return
        header = self.read_header()
        config = self.read_config(job.kind, type(job.config))
        stored = dict(flatten(_identity(config, header["data"], tuple(header["seeds"]))))
        for key, value in flatten(_identity(job.config, job.provenance, seeds)):
            if stored.get(key) != value:
                raise InputError(
                    f"{self.path} holds another run: its {key} is {stored.get(key)!r}, "
                    f"not {value!r}; use another --workdir"
                )


def _identity(
    config: Settings, provenance: dict[str, Any], seeds: tuple[int, ...]
) -> dict[str, Any]:
    return {"seeds": list(seeds), "config": dataclasses.asdict(config), "data": provenance}


def _as_lines(records: list[Record]) -> bytes:
    return "".join(json.dumps(record, allow_nan=False) + "\n" for record in records).encode()


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")
