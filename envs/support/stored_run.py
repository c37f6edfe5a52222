"""Reading a run's folder. docs/workdirs.md describes the format."""

import contextlib
import json
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from flax import serialization

from envs.support.validation import InputError, validate

FORMAT = 1

Record = dict[str, Any]  # a line of metrics.jsonl
_T = TypeVar("_T")


class StoredRun:
    def __init__(self, path: str | Path) -> None:
        self.path = path = Path(path).expanduser()
        self.config_file = path / "config.json"
        self.metrics_file = path / "metrics.jsonl"
        self.weights_file = path / "weights.msgpack"
        self.summary_file = path / "summary.json"
        self.curve = path / "curve.png"
        self.checkpoints = path / "checkpoints"

    def read_header(self) -> dict[str, Any]:
        """The contents of config.json."""
        if not self.config_file.is_file():
            raise InputError(f"{self.path} is not a workdir: it has no {self.config_file.name}")
        return _read_json(self.config_file, kind=str, seeds=list, config=dict, data=dict)

    def read_settings(self, kind: str) -> dict[str, Any]:
        header = self.read_header()
        if header["kind"] != kind:
            raise InputError(f"{self.path} holds a run of {header['kind']}, not of {kind}")
        return header["config"]

    def read_config(self, kind: str, settings: type[_T]) -> _T:
        """Fields that were added after the run was stored take their defaults."""
        return validate(settings, self.read_settings(kind), f"{self.config_file}: config")

    def read_weights(self, like: _T) -> list[_T]:
        """Each seed's weights, in the order of the seeds. `like` gives the shapes to expect."""
        if not self.weights_file.is_file():
            raise InputError(f"{self.path} has no weights yet; resume its training")
        try:
            stored = serialization.msgpack_restore(self.weights_file.read_bytes())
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

    def read_summary(self) -> dict[str, Any]:
        return _read_json(self.summary_file, seeds=list)

    def read_records(self) -> list[Record]:
        """The lines of metrics.jsonl, without any that a kill cut short."""
        records = []
        for line in (
            self.metrics_file.read_bytes().splitlines() if self.metrics_file.exists() else []
        ):
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return records


def _read_json(path: Path, **fields: type) -> dict[str, Any]:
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
