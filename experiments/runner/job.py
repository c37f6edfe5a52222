"""What the runner is given."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jax import Array

from envs.support.compiling import Kind
from envs.support.stored_run import StoredRun
from envs.support.user_code import Origin
from envs.support.validation import Json

PyTree = Any  # arrays, nested in any way
Settings = Any  # a frozen dataclass that `envs.settings` has validated


@dataclasses.dataclass(frozen=True)
class Job:
    """An agent and its task, as functions of one seed. The runner adds the seed axis."""

    kind: str  # the command that reads the workdir back
    config: Settings
    data: PyTree  # shared by all seeds, and passed as an argument
    init: Callable[[Array, PyTree], PyTree]  # (key, data) -> state
    # An epoch runs these in turn. Each is (state, data) -> (state, metrics).
    phases: Sequence[Callable[[PyTree, PyTree], tuple[PyTree, dict[str, Array]]]]
    weights: Callable[[PyTree], PyTree]  # the part of the state that playing needs
    epochs: int  # the config has it as `train.epochs`
    validate_every: int  # epochs; each validation is followed by a checkpoint
    validate: Callable[[PyTree], dict[str, float]] | None  # weights -> figures, among them "score"
    test: Callable[[PyTree], Json] | None  # the same form; it runs once, at the end
    keep_best: bool  # test the weights of the best validation score, or else the last
    keep_from: int = 0  # weights from before this epoch are replaced whatever their score
    validate_early: int = 0  # one more validation, after this epoch
    validate_untrained: bool = True  # false where playing without training is slow and says nothing
    many_small_kernels: bool = False  # true if compiling would take longer than the arithmetic
    # Json about the data, which go into the summary and must not change when a run resumes.
    provenance: Json = dataclasses.field(default_factory=dict)
    # The user's code that it runs, by the flag that names it. This must not change either.
    code: dict[str, Origin | None] = dataclasses.field(default_factory=dict)
    # (state, read) -> the state with another run's weights. `read` takes the shapes to expect.
    start_from: Callable[[PyTree, Callable[[PyTree], PyTree]], PyTree] | None = None
    # A stored run's settings, where the class of `config` cannot read them by itself.
    read_config: Callable[[StoredRun], Settings] | None = None
    kind_of_phases: Kind = "arithmetic"  # how a CPU compiles them, without `many_small_kernels`


@dataclasses.dataclass(frozen=True)
class RunOptions:
    workdir: Path
    seeds: tuple[int, ...] = (0,)
    seed_axis: str = "auto"
    devices: int | None = None  # at most this many of each process's
    wandb: str = "disabled"
    wandb_project: str = "goalzero-arl"
    init_from: Path | None = None  # a workdir whose weights the seeds start from
