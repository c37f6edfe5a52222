"""What a command gives the runner: a job to train, and the options of this run."""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jax import Array

from envs.support.stored_run import StoredRun
from envs.support.user_code import Origin
from envs.support.validation import Json

PyTree = Any  # Arrays, nested in any way.
Settings = Any  # A frozen dataclass that `envs.settings` has validated.


@dataclasses.dataclass(frozen=True)
class Job:
    """An agent and its task, as functions of one seed. The runner adds the seed axis."""

    kind: str  # The name of the training command.
    config: Settings
    data: PyTree  # All seeds share it, and their functions get it as an argument.
    init: Callable[[Array, PyTree], PyTree]  # (key, data) -> state
    # An epoch runs these in turn. Each is (state, data) -> (state, metrics).
    phases: Sequence[Callable[[PyTree, PyTree], tuple[PyTree, dict[str, Array]]]]
    weights: Callable[[PyTree], PyTree]  # Takes from a state what playing needs.
    epochs: int  # This must equal `config.train.epochs`.
    validate_every: int  # The epochs between validations. A checkpoint follows each.
    # These two take weights, and return figures that include "score". The test runs at the end.
    validate: Callable[[PyTree], dict[str, float]] | None
    test: Callable[[PyTree], Json] | None
    keep_best: bool  # Whether to test the weights of the best validation, or else the latest.
    read_config: Callable[[StoredRun], Settings]  # Reads a stored run's config, for comparison.
    keep_from: int = 0  # Weights from before this epoch are replaced whatever their score.
    validate_early: int = 0  # One more validation follows this epoch.
    validate_untrained: bool = True  # Whether to validate before the first epoch.
    many_small_kernels: bool = False  # Whether the phases are compiled with `quick_jit`.
    # Facts about the data, which go into the summary and must not change when a run resumes.
    provenance: Json = dataclasses.field(default_factory=dict)
    # The user's code that it runs, by the flag that names it. This must not change either.
    code: dict[str, Origin | None] = dataclasses.field(default_factory=dict)
    # (state, read) -> the state with another run's weights. `read` takes the shapes to expect.
    start_from: Callable[[PyTree, Callable[[PyTree], PyTree]], PyTree] | None = None


@dataclasses.dataclass(frozen=True)
class RunOptions:
    workdir: Path
    seeds: tuple[int, ...] = (0,)
    seed_axis: str = "auto"
    devices: int | None = None  # Each process uses at most this many devices.
    wandb: str = "disabled"
    wandb_project: str = "goalzero-arl"
    init_from: Path | None = None  # The seeds start from this workdir's weights.


def digest_run(config: Settings, seeds: tuple[int, ...], *more: str) -> str:
    """A short name that differs between runs of different settings."""
    text = json.dumps([dataclasses.asdict(config), seeds, *more], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
