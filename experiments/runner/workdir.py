"""Writes a workdir. docs/workdirs.md describes the format."""

import contextlib
import dataclasses
import importlib.metadata
import json
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from flax import serialization

from envs.support.files import exclusively, remove_partial_files, write_atomically
from envs.support.progress import note
from envs.support.stored_run import FORMAT, Record, StoredRun, digest_arrays
from envs.support.validation import InputError, Json, flatten
from experiments.runner.commits import current_commit
from experiments.runner.job import Job, PyTree, RunOptions, Settings

PICTURES = ("curve.png", "values.png", "rollouts.png", "plans.png", "goals.png")

_EPOCHS = "config.train.epochs"


class Workdir(StoredRun):
    @contextlib.contextmanager
    def claim(self, job: Job, options: RunOptions) -> Iterator[None]:
        """Holds the folder for this run. Refuses one that is in use or holds another run."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"the workdir {self.path} is a file")
        self._check_free_for(job, options)
        self.path.mkdir(parents=True, exist_ok=True)
        with exclusively(self.path / ".lock", f"training in {self.path}"):
            self.adopt_merged()
            self._check_free_for(job, options)  # Another run may have come and gone meanwhile.
            remove_partial_files(self.path)
            if not any(map(Path.exists, (self.checkpoints, self.weights_file, self.summary_file))):
                header = {
                    "version": importlib.metadata.version("goalzero-arl"),
                    "commit": current_commit(),
                    "kind": job.kind,
                    "started": time.time_ns(),
                    "seeds": list(options.seeds),
                    "code": {role: code for role, code in job.code.items() if code},
                }
                self.write_header(header | _identity(job.config, job.provenance, options.init_from))
            yield

    def is_finished(self, job: Job, seeds: tuple[int, ...]) -> bool:
        header = self.read_header()
        extent = header["seeds"], header["config"]["train"]["epochs"]
        return self.summary_file.exists() and extent == (list(seeds), job.epochs)

    def header_from(self, epoch: int, job: Job, seeds: tuple[int, ...]) -> Json:
        """The header with which the run continues from `epoch`. It records what has changed."""
        header = self.read_header()
        earlier = header.get("continued", [])
        before = {
            "commit": (earlier or [header])[-1].get("commit"),
            "seeds": header["seeds"],
            "epochs": header["config"]["train"]["epochs"],
        }
        now = {"commit": current_commit(), "seeds": list(seeds), "epochs": job.epochs}
        if now == before:
            return header
        change = {"from_epoch": epoch, "commit": now["commit"], "before": before}
        return header | {
            "started": self.started(),
            "seeds": list(seeds),
            "config": dataclasses.asdict(job.config),
            "continued": [*earlier, change],
        }

    def started(self) -> int:
        """When the run began, in nanoseconds. For format 1, that is the time of config.json."""
        return self.read_header().get("started") or self.config_file.stat().st_mtime_ns

    def reopen(self, epoch: int, job: Job, seeds: tuple[int, ...]) -> None:
        """Removes the summary and the pictures, and records how the run continues."""
        self._drop_results()
        if (header := self.header_from(epoch, job, seeds)) != self.read_header():
            self.write_header(header)

    @property
    def scratch(self) -> Path:
        """Where added seeds train until they have caught up with the others."""
        return self.path / ".added-seeds"

    @property
    def merged(self) -> "Workdir":
        """Holds the merged run until it replaces this one. It is whole once it has a header."""
        return Workdir(self.scratch / "merged")

    def adopt_merged(self) -> None:
        """Moves a whole merged run into place. After a kill, calling it again finishes the move."""
        merged = self.merged
        if not merged.config_file.exists():
            return
        self._drop_results()
        if merged.checkpoints.exists():
            shutil.rmtree(self.checkpoints, ignore_errors=True)
        for path in (
            merged.checkpoints,
            merged.metrics_file,
            merged.weights_file,
            merged.config_file,
        ):
            if path.exists():
                path.replace(self.path / path.name)
        shutil.rmtree(self.scratch)

    def write_header(self, header: Json) -> None:
        _write_json(self.config_file, header | {"format": FORMAT})

    def write_weights(self, per_seed: list[PyTree]) -> None:
        states = [serialization.to_state_dict(weights) for weights in per_seed]
        content = {"format": FORMAT, "per_seed": states, "sha256": digest_arrays(states).hex()}
        write_atomically(self.weights_file, serialization.msgpack_serialize(content))

    def has_whole_weights(self) -> bool:
        try:
            return bool(self.read_states())
        except InputError:
            return False

    def append_records(self, records: list[Record]) -> None:
        with self.metrics_file.open("ab") as file:
            file.write(_as_lines(records))
            file.flush()
            os.fsync(file.fileno())  # The checkpoint that follows relies on these lines.

    def rewind(self, epoch: int, seeds: int = 0) -> None:
        """Drops the metrics after `epoch`, which a resumed run will write again."""
        kept = [record for record in self.read_records() if record["epoch"] <= epoch]
        if (lost := (epoch + 1) * seeds - len(kept)) > 0:
            note(f"warning: {self.metrics_file} has lost {lost} lines, so its curves have a gap")
        write_atomically(self.metrics_file, _as_lines(kept))

    def write_summary(self, summary: Json) -> None:
        _write_json(self.summary_file, {"format": FORMAT} | summary)

    def _drop_results(self) -> None:
        for path in (self.summary_file, *(self.path / name for name in PICTURES)):
            path.unlink(missing_ok=True)

    def _check_free_for(self, job: Job, options: RunOptions) -> None:
        """Refuses a job that differs from the stored run in more than added epochs and seeds."""
        if not self.config_file.exists():
            for ours in (self.metrics_file, self.weights_file, self.summary_file, self.checkpoints):
                if ours.exists():
                    raise InputError(f"{ours} exists without a config.json; use another --workdir")
            return
        header = self.read_header()
        self.read_settings(job.kind)
        for role, code in job.code.items():
            self.check_code(role, code)
        config = job.read_config(self)
        stored = dict(flatten(_identity(config, header["data"], header.get("init_from"))))
        for key, value in flatten(_identity(job.config, job.provenance, options.init_from)):
            if stored.get(key) != value and not (key == _EPOCHS and value > stored[key]):
                self._refuse(key, stored.get(key), value)
        for role, code in job.code.items():
            if role == "variant" and "first_format" in header:
                self.warn_if_changed(role, code)  # An upgrade may have made the edit necessary.
            elif change := self.describe_change(role, code):
                raise InputError(
                    f"{change}, so that run cannot go on; start anew with another --workdir, "
                    f"and add --init_from={self.path} to start from its weights"
                )
        if header["seeds"] != list(options.seeds) and not {*header["seeds"]} < {*options.seeds}:
            self._refuse("seeds", header["seeds"], list(options.seeds))
        if "cannot_resume" in header and not self.is_finished(job, options.seeds):
            raise InputError(
                f"{self.path} plays as it did, but cannot train on: {header['cannot_resume']}"
            )
        growing = self.summary_file.exists() and not self.is_finished(job, options.seeds)
        if growing and not any(self.checkpoints.glob("[0-9]*")):
            raise InputError(
                f"{self.path} has no checkpoint to go on from; start another run with --init_from"
            )

    def _refuse(self, key: str, stored: object, given: object) -> None:
        hint = "a run can only gain more, so " if key in (_EPOCHS, "seeds") else ""
        raise InputError(
            f"{self.path} holds another run: its {key} is {stored!r}, not {given!r}; "
            f"{hint}use another --workdir"
        )


def _identity(config: Settings, data: Json, init_from: Path | None) -> Json:
    origin = init_from and str(init_from)
    return {"config": dataclasses.asdict(config), "data": data, "init_from": origin}


def _as_lines(records: list[Record]) -> bytes:
    return "".join(json.dumps(record, allow_nan=False) + "\n" for record in records).encode()


def _write_json(path: Path, content: Json) -> None:
    write_atomically(path, json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")
