"""Reading and checking a dataset in OGBench's format. docs/arl-data.md describes it."""

import dataclasses
import hashlib
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from envs.ogbench.simulator import in_walls
from envs.ogbench.tasks import TASKS, Task
from envs.support.validation import InputError, Json

RECIPE_KEY = "goalzero_arl_recipe"  # Only files that we collected have it. OGBench ignores it.
RECIPE_FORMAT = 1

_ARRAYS = ("observations", "actions", "terminals")
_CUTS = ("timeouts", "truncations")  # D4RL's and Gymnasium's names for the other way to end
_ROWS_AT_ONCE = 100_000
_MOST_IN_WALLS = 0.02
_ACTION_LIMIT = 1.001
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, RuntimeError)
_REPLACE = "remove it, then collect or download it again"


@dataclasses.dataclass(frozen=True)
class Transitions:
    """A row's next state is the next row, unless the row is terminal and ends its episode."""

    observations: np.ndarray  # [rows, D] float32
    actions: np.ndarray  # [rows, A] float32
    terminals: np.ndarray  # [rows] bool


def cache_dir() -> Path:
    """Where OGBench keeps its downloads."""
    return Path("~/.ogbench/data").expanduser()


def read_dataset(path: Path, task: Task | None) -> tuple[Transitions, Json]:
    """Returns the data and its provenance, whose `source` is official, collected or own."""
    recipe = read_recipe(path)
    try:
        with np.load(path, allow_pickle=False) as file:
            if missing := [name for name in _ARRAYS if name not in file]:
                raise InputError(f"it has no {missing[0]!r}; save {', '.join(_ARRAYS)} in it")
            cuts = {name: np.asarray(file[name]) for name in _CUTS if name in file}
            data = _checked({name: np.asarray(file[name]) for name in _ARRAYS}, cuts)
            checksums = [(member.filename, member.CRC) for member in file.zip.infolist()]
        if task:
            _check_task(data, task, recipe)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} cannot be read ({error}); {_REPLACE}") from None
    source = "collected" if recipe else "own"
    if task and not recipe and path.name == f"{task.name}.npz" and _has_size_of(data, task):
        source = "official"
    return data, {
        "source": source,
        "episodes": int(data.terminals.sum()),
        "rows": len(data.terminals),
        "observation_size": data.observations.shape[1],
        "action_size": data.actions.shape[1],
        "checksum": hashlib.sha256(repr(sorted(checksums)).encode()).hexdigest()[:16],
    }


def read_recipe(path: Path) -> Json | None:
    """Returns how `arl-dataset` collected the file, or None if it did not."""
    if not path.is_file():
        raise InputError(f"the dataset {path} does not exist; check the path")
    try:
        if not zipfile.is_zipfile(path):
            raise zipfile.BadZipFile
        with np.load(path, allow_pickle=False) as file:
            recipe = json.loads(str(file[RECIPE_KEY])) if RECIPE_KEY in file else None
    except _DAMAGE:
        raise InputError(f"{path} is cut short, or is not an .npz file; {_REPLACE}") from None
    is_readable = isinstance(recipe, dict) and recipe.get("format") == RECIPE_FORMAT
    if recipe is not None and not is_readable:
        raise InputError(f"{path} was collected by a later release; upgrade goalzero-arl")
    return recipe


def _checked(arrays: dict[str, np.ndarray], cuts: dict[str, np.ndarray]) -> Transitions:
    observations, actions, terminals = arrays.values()
    ranks_fit = (observations.ndim, actions.ndim, terminals.ndim) == (2, 2, 1)
    is_table = ranks_fit and len(observations) == len(actions) == len(terminals)
    if not (is_table and observations.size and actions.size):
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"it has {found}; save them as (rows, D), (rows, A) and (rows,)")
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} holds {array.dtype}; save it as numbers")
        for start in range(0, len(array), _ROWS_AT_ONCE):
            bad = ~(np.abs(array[start : start + _ROWS_AT_ONCE]) <= np.finfo(np.float32).max)
            if bad.any():
                row = start + np.argwhere(bad)[0, 0]
                raise InputError(f"{name} has a NaN or an infinity in row {row}; drop that episode")
    terminals = _episode_ends(terminals, cuts)
    if (largest := max(actions.max(), -float(actions.min()))) > _ACTION_LIMIT:
        raise InputError(f"actions reach {largest:g}; scale them to [-1, 1]")
    return Transitions(
        observations.astype(np.float32, copy=False),
        actions.astype(np.float32, copy=False),
        terminals.astype(bool),
    )


def _episode_ends(terminals: np.ndarray, cuts: dict[str, np.ndarray]) -> np.ndarray:
    """An episode ends at a terminal row or at a timeout, so no goal is drawn across either."""
    ends = terminals != 0
    for name, flags in cuts.items():
        if flags.shape != terminals.shape or not np.isin(flags, (0, 1)).all():
            raise InputError(f"{name} must hold a 0 or a 1 for each row, as terminals does")
        ends |= flags != 0
    if cuts:
        ends[-1] = True  # D4RL's files stop in the middle of an episode.
    if not np.isin(terminals, (0, 1)).all() or not ends[-1] or ends.all():
        raise InputError("set terminals to 1 on each episode's last row, and to 0 on all others")
    # OGBench's compact files have two in a row. Longer runs mark a stay at the goal, not an end.
    if not cuts and (runs := np.flatnonzero(ends[:-2] & ends[1:-1] & ends[2:])).size:
        raise InputError(
            f"terminals is 1 on three rows in a row from row {runs[0]}, so it seems to mark goals "
            "and not the ends of episodes; add those as the array timeouts"
        )
    return ends


def _check_task(data: Transitions, task: Task, recipe: Json | None) -> None:
    sizes = (data.observations.shape[1], data.actions.shape[1])
    advice = "set --config.task to its task, or to none if it has no OGBench environment"
    if recipe and recipe.get("task") != task.name:
        raise InputError(f"it was collected for {recipe.get('task')}, not {task.name}; {advice}")
    if sizes != (task.observation_size, task.action_size):
        raise InputError(
            f"its observations and actions have sizes {sizes}, but those of {task.name} have "
            f"{(task.observation_size, task.action_size)}; {advice}"
        )
    if task.is_maze:
        sample = data.observations[:: max(len(data.observations) // _ROWS_AT_ONCE, 1), :2]
        if in_walls(task, sample).mean() > _MOST_IN_WALLS:
            raise InputError(f"it walks through the walls of {task.name}; {advice}")
        for other in TASKS.values():
            if other.env_id == task.env_id and other != task and _has_size_of(data, other):
                raise InputError(f"it has the episodes of {other.name}, not {task.name}; {advice}")


def _has_size_of(data: Transitions, task: Task) -> bool:
    return data.terminals.sum() == task.episodes and len(data.actions) == task.episodes * task.rows
