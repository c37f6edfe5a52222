"""A run's folder. docs/workdirs.md describes the format."""

import contextlib
import dataclasses
import importlib.metadata
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from flax import serialization

from envs.files import exclusively, write_atomically
from envs.validation import InputError
from experiments.cli.config_files import validate
from experiments.cli.overrides import flatten
from experiments.runner.job import Job

FORMAT = 1

_T = TypeVar("_T")


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config_file = path / "config.json"
        self.metrics_file = path / "metrics.jsonl"
        self.weights_file = path / "weights.msgpack"
        self.summary_file = path / "summary.json"
        self.checkpoints = path / "checkpoints"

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

    def read_header(self) -> dict[str, Any]:
        """The contents of config.json."""
        if not self.config_file.is_file():
            raise InputError(f"{self.path} is not a workdir: it has no {self.config_file.name}")
        return _read_json(
            self.config_file, {"kind": str, "seeds": list, "config": dict, "data": dict}
        )

    def read_config(self, kind: str, settings: type[_T]) -> _T:
        """Fields that were added after the run was stored take their defaults."""
        header = self.read_header()
        if header["kind"] != kind:
            raise InputError(f"{self.path} holds a run of {header['kind']}, not of {kind}")
        return validate(settings, header["config"], f"{self.config_file}: config")

    def write_weights(self, per_seed: list[Any]) -> None:
        states = [serialization.to_state_dict(weights) for weights in per_seed]
        content = serialization.msgpack_serialize({"format": FORMAT, "per_seed": states})
        write_atomically(self.weights_file, content)

    def read_weights(self, like: _T) -> list[_T]:
        """Each seed's weights, in the order of the seeds. `like` gives the shapes to expect."""
        if not self.weights_file.is_file():
            raise InputError(f"{self.path} has no weights yet; resume its training")
        content = self.weights_file.read_bytes()
        try:
            stored = serialization.msgpack_restore(content)
            _check_format(self.weights_file, stored["format"])
            per_seed = [serialization.from_state_dict(like, state) for state in stored["per_seed"]]
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, IndexError):
            per_seed = []
        # Flax restores arrays of the wrong shape without a word.
        shapes = [leaf.shape for leaf in jax.tree.leaves(like)] * len(self.read_header()["seeds"])
        if [np.shape(leaf) for leaf in jax.tree.leaves(per_seed)] != shapes:
            raise InputError(f"{self.weights_file} is damaged, or does not fit its config")
        return per_seed

    def write_summary(self, summary: dict[str, Any]) -> None:
        _write_json(self.summary_file, {"format": FORMAT} | summary)

    def read_summary(self) -> dict[str, Any]:
        return _read_json(self.summary_file, {"seeds": list})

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


def _identity(config: Any, provenance: dict[str, Any], seeds: tuple[int, ...]) -> dict[str, Any]:
    return {"seeds": list(seeds), "config": dataclasses.asdict(config), "data": provenance}


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps(content, indent=2, allow_nan=False).encode() + b"\n")


def _read_json(path: Path, fields: dict[str, type]) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    if isinstance(content, dict) and "format" in content:
        _check_format(path, content["format"])
        if all(isinstance(content.get(name), kind) for name, kind in fields.items()):
            return content
    raise InputError(f"{path} is damaged, or was not written by goalzero-arl")


def _check_format(path: Path, version: Any) -> None:
    if version != FORMAT:
        raise InputError(
            f"{path} has format {version!r} and this release reads {FORMAT}; upgrade goalzero-arl"
        )
