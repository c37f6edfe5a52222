"""Reads a workdir. docs/workdirs.md describes the format."""

import contextlib
import functools
import hashlib
import json
from pathlib import Path
from typing import TypeVar

import jax
import numpy as np
from flax import serialization

from envs.support.migrations.workdirs import migrate_header, migrate_weights
from envs.support.progress import note
from envs.support.user_code import Origin, has_changed, is_same_code, show_origin
from envs.support.validation import InputError, Json, flatten, validate

FORMAT = 3

Record = Json  # One line of metrics.jsonl.
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, IndexError)
_T = TypeVar("_T")
_warn_once = functools.cache(note)


class StoredRun:
    def __init__(self, path: str | Path) -> None:
        self.path = path = Path(path).expanduser()
        self.config_file = path / "config.json"
        self.metrics_file = path / "metrics.jsonl"
        self.weights_file = path / "weights.msgpack"
        self.summary_file = path / "summary.json"
        self.curve = path / "curve.png"
        self.checkpoints = path / "checkpoints"

    def read_header(self) -> Json:
        """The contents of config.json, in today's format."""
        if not self.config_file.is_file():
            raise InputError(f"{self.path} is not a workdir: it has no {self.config_file.name}")
        header = _read_json(self.config_file, kind=str, seeds=list, config=dict, data=dict)
        return header if header["format"] == FORMAT else migrate_header(header)

    def read_settings(self, kind: str) -> Json:
        header = self.read_header()
        if header["kind"] != kind:
            raise InputError(f"{self.path} holds a run of {header['kind']}, not of {kind}")
        return header["config"]

    def read_config(self, kind: str, settings: type[_T]) -> _T:
        return validate(settings, self.read_settings(kind), f"{self.config_file}: config")

    def recorded_code(self, role: str) -> Origin | None:
        """The user's `problem`, `variant` or `env` that the run was trained with, if any."""
        code = self.read_header().get("code", {})
        return validate(dict[str, Origin], code, f"{self.config_file}: code").get(role)

    def check_code(self, role: str, given: Origin | None) -> None:
        """Refuses other code than the run's own. `role` is also the flag that names the code."""
        recorded = self.recorded_code(role)
        if recorded and not given:
            raise InputError(
                f"{self.path} was trained with the {role} {show_origin(recorded)}, and a workdir "
                f"holds no code; name it with --{role}, or with {role}= in Python"
            )
        if given and not is_same_code(recorded, given):
            theirs = f"the {role} {show_origin(recorded)}" if recorded else f"no {role} of yours"
            raise InputError(f"{self.path} was trained with {theirs}, not {show_origin(given)}")

    def describe_change(self, role: str, given: Origin | None) -> str | None:
        """Says so if the run's own code has changed since the run began."""
        recorded = self.recorded_code(role)
        if recorded and given and has_changed(recorded, given):
            return f"{show_origin(given)} has changed since {self.path} began"
        return None

    def warn_if_changed(self, role: str, given: Origin | None) -> None:
        """Old weights may play under changed code, since their score is then computed anew."""
        if change := self.describe_change(role, given):
            _warn_once(f"warning: {change}")

    def read_states(self) -> list[Json]:
        """Each seed's weights as nested dicts, in the order of the seeds."""
        if not self.weights_file.is_file():
            raise InputError(f"{self.path} has no weights yet; resume its training")
        try:
            stored = serialization.msgpack_restore(self.weights_file.read_bytes())
            version, per_seed = stored["format"], list(stored["per_seed"])
            has_checksum = version != 1
            if has_checksum and stored["sha256"] != digest_arrays(per_seed).hex():
                per_seed = []
        except _DAMAGE:
            version, per_seed = FORMAT, []
        _check_format(self.weights_file, version)
        header = self.read_header()
        if len(per_seed) != len(header["seeds"]):
            raise InputError(
                f"{self.weights_file} is damaged; run its training command again to rewrite it"
            )
        if version == FORMAT:
            return per_seed
        return [migrate_weights(header, weights) for weights in per_seed]

    def warn_if_unfinished(self) -> None:
        if not self.summary_file.exists():
            epoch = max((record["epoch"] for record in self.read_records()), default=0)
            _warn_once(
                f"warning: {self.path} is unfinished (it is running, was stopped, or diverged), "
                f"so its weights are from epoch {epoch} or earlier"
            )

    def read_weights(self, like: _T) -> list[_T]:
        """Each seed's weights, in the order of the seeds. `like` gives the shapes to expect."""
        cause = f"{self.weights_file} is damaged, or does not fit its config"
        return [restore_weights(like, state, cause) for state in self.read_states()]

    def read_summary(self) -> Json:
        return _read_json(self.summary_file, seeds=list)

    def read_records(self) -> list[Record]:
        """The lines of metrics.jsonl, without any that a kill cut short."""
        records = []
        content = self.metrics_file.read_bytes() if self.metrics_file.exists() else b""
        for line in content.splitlines():
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return records


def digest_arrays(tree: object) -> bytes:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(tree):
        digest.update(np.ascontiguousarray(leaf).data)
    return digest.digest()


def restore_weights(like: _T, state: object, cause: str) -> _T:
    """Flax restores arrays of the wrong shape without a word, so the shapes are compared first."""
    stored, needed = (
        {key: np.shape(leaf) for key, leaf in flatten({"weights": tree}) if leaf is not None}
        for tree in (state, serialization.to_state_dict(like))
    )
    for key in sorted(stored.keys() | needed.keys()):
        if stored.get(key) != needed.get(key):
            raise InputError(
                f"{cause}: {key} is {stored.get(key, 'missing')}, "
                f"and must be {needed.get(key, 'absent')}"
            )
    return serialization.from_state_dict(like, state)  # type: ignore[arg-type]


def _read_json(path: Path, **fields: type) -> Json:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        content = None
    if isinstance(content, dict) and "format" in content:
        _check_format(path, content["format"])
        if all(isinstance(content.get(name), kind) for name, kind in fields.items()):
            return content
    raise InputError(f"{path} is damaged, or was not written by goalzero-arl")


def _check_format(path: Path, version: object) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {version!r} and this release reads up to {FORMAT}; "
            "upgrade goalzero-arl"
        )
