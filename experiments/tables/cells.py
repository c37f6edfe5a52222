"""A cell is one method in one setting. It runs once, however many tables show it."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterable
from typing import Literal

from envs.support.validation import Json, flatten
from experiments.runner.job import Settings

# Raise a version when a change alters the results that depend on it: their cells become stale.
# A test notices when that is due; see `fingerprints.py`.
# A name that is not listed has version 1. Names are those of agents, planners, measures and
# problems (such as aim), `goalzero-train` for all that GoalZero and its baselines share, and
# `arl-train` for all that the offline agents do.
VERSIONS: dict[str, int] = {}

POWER_2500 = "power2500"
OFFICIAL = "official"


@dataclasses.dataclass(frozen=True)
class Cell:
    kind: Literal["goalzero-train", "arl-train", "planner"]
    method: str  # an agent's or a planner's name
    name: str  # for people
    config: Settings
    defaults: Settings  # keys hold only differences from these, so a new field changes no key
    data: str = ""  # a file that the config does not name: POWER_2500, OFFICIAL or "collected N"
    seeds: int = 1
    measures: frozenset[str] = frozenset()  # beyond the score and the learning curve
    setup_seconds: float = 0.0  # expected, on one core
    seconds_a_seed: float = 0.0

    @functools.cached_property
    def identity(self) -> Json:
        """All that a seed's results depend on."""
        settings, defaults = (
            dict(flatten(dataclasses.asdict(config))) for config in (self.config, self.defaults)
        )
        problem = settings.get("env.problem", "ogbench")
        return {
            "versions": {name: VERSIONS.get(name, 1) for name in (self.kind, self.method, problem)},
            "data": self.data,
            "settings": {key: value for key, value in settings.items() if value != defaults[key]},
        }

    @functools.cached_property
    def key(self) -> str:
        text = json.dumps(self.identity, sort_keys=True)
        return f"{self.method}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"

    def measuring(self, measure: str) -> "Cell":
        return dataclasses.replace(self, measures=self.measures | {measure})

    def seconds(self, seeds: int) -> float:
        return self.setup_seconds + seeds * self.seconds_a_seed


def stored_name(measure: str) -> str:
    """A measure's name in the results. One of a later version can be taken without training."""
    version = VERSIONS.get(measure.partition("@")[0], 1)
    return measure if version == 1 else f"{measure} v{version}"


def merge(cells: Iterable[Cell]) -> dict[str, Cell]:
    """By key, each with the most seeds and all the measures that any table asks of it."""
    merged: dict[str, Cell] = {}
    for cell in cells:
        first = merged.get(cell.key, cell)
        merged[cell.key] = dataclasses.replace(
            first, seeds=max(first.seeds, cell.seeds), measures=first.measures | cell.measures
        )
    return merged


def deal(cells: Iterable[Cell], shard: int, shards: int) -> set[str]:
    """The keys of one shard, counted from 0. Shards cost about the same."""
    loads, own = [0.0] * shards, set()
    for cell in sorted(cells, key=lambda cell: (-cell.seconds(cell.seeds), cell.key)):
        lightest = loads.index(min(loads))
        loads[lightest] += cell.seconds(cell.seeds)
        if lightest == shard:
            own.add(cell.key)
    return own
