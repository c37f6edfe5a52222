"""A campaign's history, and the JSON file that holds it. docs/campaigns.md describes the format."""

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
from envs.support.migrations.campaigns import migrate_campaign
from envs.support.validation import InputError, Json, naming_bad_setting
from goalzero.campaign.case import Case, CaseState, Outcome
from goalzero.campaign.cases import CASES
from goalzero.campaign.labels import Labels
from goalzero.campaign.readers.roster import read_amounts
from goalzero.campaign.selection import Choice
from goalzero.campaign.simulation import next_morning

FORMAT = 3
_KIND = "goalzero-campaign"
_LISTS = ("chosen", "activated", "declined")


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """A campaign after one event. Each keeps its own case, so amending never alters the past."""

    case: Case
    labels: Labels
    choice: Choice
    state: CaseState
    observation: Json | None = None  # the arguments of the `observe` that led here
    amendment: Json | None = None  # or those of the `amend`, with notes on what was read

    @property
    def informed(self) -> Case:
        return self.case.informed_by(self.state)

    def after_day(self, day: Json) -> "Snapshot":
        """`day` holds the arguments of `Campaign.observe`."""
        case, labels, state = self.case, self.labels, self.state
        if not case.days_left(state):
            raise InputError(f"the campaign ended on day {case.horizon}; undo takes a day back")
        picks, activated, declined = (labels.indices(day.get(name, ())) for name in _LISTS)
        given = day.get("profits")
        profits = {} if given is None else read_amounts(given, "profit", Labels(labels.names))
        if (count := len(picks) + len(declined)) > state.budget_left:
            raise InputError(f"that is {count} picks, and the budget has {state.budget_left} left")
        if count > case.most_today(state):
            raise InputError(f"that is {count} picks, and a day's cap is {case.daily_cap}")
        state, stored = case.observe(state, Outcome(picks, activated, declined, profits), labels)
        state = next_morning(case, state, self.choice.policy)
        return Snapshot(case, labels, self.choice, state, {"chosen": labels.named(picks)} | stored)


def write_campaign(path: Path, snapshots: list[Snapshot], rest: Json) -> None:
    first = snapshots[0]
    model = {name: value for name, value in first.case.fields().items() if value is not None}
    content: Json = {"kind": _KIND, "format": FORMAT, "problem": first.case.problem}
    content |= first.choice._asdict() | rest | _plan(first)
    content["events"] = [_event(*pair) for pair in itertools.pairwise(snapshots)]
    content |= {"labels": first.labels.names, "model": _pack(model)}
    text = json.dumps(content | {"sha256": _digest(content)}, indent=1, allow_nan=False)
    write_atomically(path, text.encode() + b"\n")


def read_campaign(path: Path) -> tuple[list[Snapshot], Json]:
    """Replays the file's events. It also returns the file's contents, in the present format."""
    content = _read_checked(path)
    for part in (content, *content.get("events", ())):
        part["model"] = _unpack(part.get("model", {}))
    content = migrate_campaign(content)
    with naming_bad_setting(str(path)):
        case = CASES[content["problem"]](**content["model"])
    choice = Choice(content["policy"], content["reason"])
    now = Snapshot(case, Labels(content["labels"]), choice, case.initial_state())
    snapshots = [_with_stored_plan(now, content)]
    for event in content["events"]:
        now = snapshots[-1]
        now = now.after_day(event["day"]) if "day" in event else _amended(now, event)
        snapshots.append(_with_stored_plan(now, event))
    return snapshots, content


def _read_checked(path: Path) -> Json:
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
    return content


def _event(before: Snapshot, after: Snapshot) -> Json:
    """An amendment is stored as the fields that it changed, so no input is ever read again."""
    if after.observation:
        return {"day": after.observation} | _plan(after)
    old, new = before.case.fields(), after.case.fields()
    model = {name: value for name, value in new.items() if not _same(old[name], value)}
    added = after.labels.names[len(before.labels.names) :]
    event = {"amendment": after.amendment, "labels": added, "model": _pack(model)}
    return event | after.choice._asdict() | _plan(after)


def _amended(before: Snapshot, event: Json) -> Snapshot:
    case = dataclasses.replace(before.case, **event["model"])
    labels, state = (
        before.labels.names + event["labels"],
        case.carry_over(before.state, before.case),
    )
    choice = Choice(event["policy"], event["reason"])
    return Snapshot(case, Labels(labels), choice, state, amendment=event["amendment"])


def _plan(now: Snapshot) -> Json:
    return (
        {"plan": list(map(now.labels.named, now.state.plan))} if now.state.plan_is_current else {}
    )


def _with_stored_plan(now: Snapshot, event: Json) -> Snapshot:
    if "plan" not in event:
        return now
    plan = [now.labels.indices(day) for day in event["plan"]]
    state = dataclasses.replace(now.state, plan=plan, plan_is_current=True)
    return dataclasses.replace(now, state=state)


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old is new or np.array_equal(old, new, equal_nan=old.dtype.kind == "f")
    return type(old) is type(new) and old == new


def _digest(content: Json) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _pack(fields: Json) -> Json:
    packed = dict(fields)
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            data = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
            packed[name] = {"type": value.dtype.str, "shape": list(value.shape), "data": data}
    return packed


def _unpack(packed: Json) -> Json:
    fields = dict(packed)
    for name, value in packed.items():
        if isinstance(value, dict):
            data = zlib.decompress(base64.b64decode(value["data"]))
            fields[name] = np.frombuffer(data, value["type"]).reshape(value["shape"])
    return fields
