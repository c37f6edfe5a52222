"""The campaign file: JSON that holds the instance too. docs/campaigns.md describes the format."""

import base64
import dataclasses
import hashlib
import itertools
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from envs.support.files import write_atomically
from envs.support.validation import InputError, Json, naming_bad_setting
from goalzero.campaign.cases import CASES
from goalzero.campaign.labels import Labels
from goalzero.campaign.selection import Choice
from goalzero.campaign.stage import Stage

FORMAT = 2

_KIND = "goalzero-campaign"


def write_campaign(path: Path, stages: list[Stage], rest: Json) -> None:
    first = stages[0]
    model = {name: _pack(value) for name, value in first.case.fields().items() if value is not None}
    content: Json = {"kind": _KIND, "format": FORMAT, "problem": first.case.problem}
    content |= first.choice._asdict() | rest | _plan(first)
    content["events"] = [_event(*pair) for pair in itertools.pairwise(stages)]
    content |= {"labels": first.labels.names, "model": model}
    text = json.dumps(content | {"sha256": _digest(content)}, indent=1, allow_nan=False)
    write_atomically(path, text.encode() + b"\n")


def read_campaign(path: Path) -> tuple[Stage, Json]:
    """The first stage, and the file's contents as the present format has them."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read the campaign {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.get("kind") != _KIND:
        raise InputError(f"{path} is not a campaign file, or is cut short")
    if content.get("format") not in range(1, FORMAT + 1):
        raise InputError(
            f"{path} has format {content.get('format')!r} and this release reads up to {FORMAT}; "
            "upgrade goalzero-arl"
        )
    if content.pop("sha256", None) != _digest(content):
        raise InputError(f"{path} is damaged, or was edited by hand; restore a copy of it")
    if content["format"] == 1:
        _from_format_1(content)
    with naming_bad_setting(str(path)):
        case = CASES[content["problem"]](**_unpacked(content["model"]))
    choice = Choice(content["policy"], content["reason"])
    first = Stage(case, Labels(content["labels"]), choice, case.first_morning())
    return with_stored_plan(first, content), content


def amended(before: Stage, event: Json) -> Stage:
    case = dataclasses.replace(before.case, **_unpacked(event["model"]))
    return Stage(
        case,
        Labels(before.labels.names + event["labels"]),
        Choice(event["policy"], event["reason"]),
        case.carried(before.morning, before.case),
        amendment=event["amendment"],
    )


def with_stored_plan(stage: Stage, event: Json) -> Stage:
    if "plan" not in event:
        return stage
    plan = [stage.labels.indices(day) for day in event["plan"]]
    return stage._replace(morning=dataclasses.replace(stage.morning, plan=plan, settled=True))


def _from_format_1(content: Json) -> None:
    """Its only events were days, and a map without a budget had one of all its places."""
    content["events"] = [{"day": day} for day in content.pop("days")]
    whole = content["model"]["budget"] == len(content["labels"]) - 1
    content["model"]["uncapped"] = content["problem"] == "sop" and whole


def _event(before: Stage, after: Stage) -> Json:
    """An amendment is stored as the fields that it changed, so no file is read again."""
    if after.day:
        return {"day": after.day} | _plan(after)
    old, new = before.case.fields(), after.case.fields()
    model = {name: _pack(value) for name, value in new.items() if not _same(old[name], value)}
    added = after.labels.names[len(before.labels.names) :]
    event = {"amendment": after.amendment, "labels": added, "model": model}
    return event | after.choice._asdict() | _plan(after)


def _plan(stage: Stage) -> Json:
    morning = stage.morning
    return {"plan": list(map(stage.labels.named, morning.plan))} if morning.settled else {}


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old is new or np.array_equal(old, new, equal_nan=True)
    return type(old) is type(new) and old == new


def _digest(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _pack(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value.item() if isinstance(value, np.generic) else value
    data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
    return {"type": value.dtype.str, "shape": list(value.shape), "data": data}


def _unpacked(model: Json) -> Json:
    return {
        name: _array(value) if isinstance(value, dict) else value for name, value in model.items()
    }


def _array(packed: Json) -> np.ndarray:
    data = zlib.decompress(base64.b64decode(packed["data"]))
    return np.frombuffer(data, packed["type"]).reshape(packed["shape"])
