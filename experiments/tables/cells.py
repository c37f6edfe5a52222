"""A cell is one method in one setting. It runs once, however many tables show it."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Iterable
from typing import Literal

from envs.support.validation import Json
from experiments.runner.job import Settings

# After a change that alters results, raise a version here, and the cells that depend on it run
# again. A name is an agent, a planner, a problem, a kind of cell, or "AGENT on TASK" for OGBench.
# Unlisted names have version 1.
VERSIONS: dict[str, int] = {"plan on scene-play-v0": 2}

POWER_2500 = "power2500"
OFFICIAL = "official"

# These CPU seconds are rounded from runs on an AMD EPYC (Zen 3). They only serve the estimate that
# is printed before a run, and the balance of shards.
# By preset: the seconds to compile, and the seconds for each seed.
_LEARNERS = {"smoke": (18, 1), "paper-small": (40, 26), "tuned": (45, 60), "paper": (80, 400)}
_LEARNERS["learned-model"] = (60, 60)
_OFFLINE = {"cpu": (25, 70), "cpu-plus": (25, 60), "paper": (60, 5_000_000), "plan": (40, 170)}
_OFFLINE |= dict.fromkeys(["cpu-mlp", "cpu-graph"], (25, 215))
_OFFLINE_SMOKE = (15, 1)
_GENETIC = (8, 15)
# By planner: the seconds for each node in each episode.
_PLANNERS = {"mean-field": 6e-5, "mean-field-halving": 6e-5, "beam": 3e-4, "rr-greedy": 4e-4}


@dataclasses.dataclass(frozen=True)
class Cell:
    kind: Literal["goalzero-train", "arl-train", "planner"]
    method: str  # the name of an agent or a planner
    name: str  # what logs show, and `--only` matches
    config: Settings
    data: str  # a file that the config does not name: POWER_2500, OFFICIAL or "collected N"
    seeds: int
    cpu_seconds: float  # expected for all its seeds
    measures: frozenset[str] = frozenset()  # the methods of `Measures` to call after training

    @functools.cached_property
    def identity(self) -> Json:
        """Everything that a seed's results depend on."""
        config = dataclasses.asdict(self.config)
        problem = config.get("env", {}).get("problem", "ogbench")
        names = (self.kind, self.method, problem, f"{self.method} on {config.get('task')}")
        versions = {name: VERSIONS[name] for name in names if name in VERSIONS}
        return {"method": self.method, "versions": versions, "data": self.data, "config": config}

    @functools.cached_property
    def key(self) -> str:
        return key_of(self.identity)

    def with_at_most(self, seeds: int) -> "Cell":
        seeds = min(seeds, self.seeds)
        cost = self.cpu_seconds * seeds / self.seeds
        return dataclasses.replace(self, seeds=seeds, cpu_seconds=cost)


def key_of(identity: Json) -> str:
    text = json.dumps(identity, sort_keys=True)
    return f"{identity['method']}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def learner_seconds(preset: str, agent: str, nodes: int, seeds: int) -> float:
    setup, per_seed = _GENETIC if agent == "ga" and preset != "smoke" else _LEARNERS[preset]
    size = nodes / 500 if preset == "paper" else 1  # the other presets train on small instances
    return setup + seeds * per_seed * size


def offline_seconds(preset: str, seeds: int) -> float:
    setup, per_seed = _OFFLINE.get(preset, _OFFLINE_SMOKE)
    return setup + seeds * per_seed


def planner_seconds(name: str, nodes: int, episodes: int) -> float:
    return 3 + _PLANNERS.get(name, 5e-6) * nodes * episodes


def shard(cells: Iterable[Cell], index: int, count: int) -> set[str]:
    """Splits the cells into `count` shards of about equal cost, and returns the keys of one."""
    loads, keys = [0.0] * count, set()
    for cell in sorted(cells, key=lambda cell: (-cell.cpu_seconds, cell.key)):
        lightest = loads.index(min(loads))
        loads[lightest] += cell.cpu_seconds
        if lightest == index:
            keys.add(cell.key)
    return keys
