"""The campaign file: JSON that holds the instance too. docs/campaigns.md describes the format."""

import base64
import dataclasses
import hashlib
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from envs.case import Case
from envs.problems import CASES
from envs.support.files import write_atomically
from envs.support.validation import InputError, Json, naming_bad_setting

FORMAT = 1

_KIND = "goalzero-campaign"


def write_campaign(path: Path, case: Case, rest: Json) -> None:
    fields = {field.name: _pack(getattr(case, field.name)) for field in dataclasses.fields(case)}
    fields = {name: value for name, value in fields.items() if value is not None}
    content = {"kind": _KIND, "format": FORMAT, **rest, "model": fields}
    text = json.dumps(content | {"sha256": _digest(content)}, indent=1, allow_nan=False)
    write_atomically(path, text.encode() + b"\n")


def read_campaign(path: Path) -> tuple[Case, Json]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the campaign {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("kind") != _KIND:
        raise InputError(f"{path} is not a campaign file, or is cut short")
    if content.get("format") != FORMAT:
        raise InputError(
            f"{path} has format {content.get('format')!r} and this release reads {FORMAT}; "
            "upgrade goalzero-arl"
        )
    if content.pop("sha256", None) != _digest(content):
        raise InputError(f"{path} is damaged, or was edited by hand; restore a copy of it")
    fields = {name: _unpack(value) for name, value in content["model"].items()}
    with naming_bad_setting(str(path)):
        return CASES[content["problem"]](**fields), content


def _digest(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _pack(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value.item() if isinstance(value, np.generic) else value
    data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
    return {"type": value.dtype.str, "shape": list(value.shape), "data": data}


def _unpack(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    data = zlib.decompress(base64.b64decode(value["data"]))
    return np.frombuffer(data, value["type"]).reshape(value["shape"])
