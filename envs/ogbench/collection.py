"""Collecting a dataset on all cores, in shards that a later call picks up."""

import concurrent.futures
import json
import multiprocessing
import os
import shutil
import signal
import threading
from pathlib import Path

import numpy as np

from envs.ogbench.dataset import RECIPE_FORMAT, RECIPE_KEY, read_recipe
from envs.ogbench.experts import play_episode
from envs.ogbench.simulator import episode_seed
from envs.ogbench.tasks import Task
from envs.support.files import atomic_writer, exclusively, remove_partial_files
from envs.support.progress import progress_bar
from envs.support.validation import InputError

_SHARD_ROWS = 10_000
_STREAMS = {"": 10, "-val": 11}  # Each file has its own stream of seeds, unlike evaluation's.


def can_collect(task: Task) -> bool:
    return task.family != "humanoidmaze"


def collect_dataset(task: Task, folder: Path, episodes: int, seed: int, workers: int) -> Path:
    """Writes and returns `<task>.npz`. Beside it, `<task>-val.npz` gets a tenth as many."""
    if not can_collect(task):
        raise InputError(
            f"{task.name} cannot be collected: neither OGBench nor this package ships an expert "
            "for the humanoid; get the official file with --download"
        )
    recipe = {"format": RECIPE_FORMAT, "task": task.name, "episodes": episodes, "seed": seed}
    paths = {suffix: folder / f"{task.name}{suffix}.npz" for suffix in _STREAMS}
    folder.mkdir(parents=True, exist_ok=True)
    with exclusively(folder / f".{task.name}.lock", f"collecting {task.name} in {folder}"):
        remove_partial_files(folder, f"{task.name}*.npz")
        for path in paths.values():
            if path.exists() and read_recipe(path) != recipe:
                raise InputError(f"{path} holds other data; remove it, or use another --data_dir")
        counts = {"": episodes, "-val": max(episodes // 10, 1)}
        scratch = folder / f".{task.name}.seed{seed}.shards"
        shards = {
            suffix: _plan_shards(task, scratch, (_STREAMS[suffix], seed), counts[suffix])
            for suffix, path in paths.items()
            if not path.exists()
        }
        scratch.mkdir(exist_ok=True)
        _collect_missing(task, {p: s for plan in shards.values() for p, s in plan.items()}, workers)
        for suffix, plan in shards.items():
            _merge(list(plan), paths[suffix], recipe)
        shutil.rmtree(scratch)
    return paths[""]


def _plan_shards(
    task: Task, scratch: Path, stream: tuple[int, int], episodes: int
) -> dict[Path, list[int]]:
    """Maps each shard's file to the seeds of its episodes."""
    size, shards = max(_SHARD_ROWS // task.rows, 1), {}
    for first in range(0, episodes, size):
        stop = min(first + size, episodes)
        seeds = [episode_seed(*stream, index) for index in range(first, stop)]
        shards[scratch / f"{stream[0]}-{first}-{stop}.npz"] = seeds
    return shards


def _collect_missing(task: Task, shards: dict[Path, list[int]], workers: int) -> None:
    missing = {path: seeds for path, seeds in shards.items() if not path.exists()}
    if not missing:
        return
    total, to_do = (sum(map(len, plan.values())) for plan in (shards, missing))
    # The workers are spawned, since forking a process that runs JAX's threads can deadlock.
    pool = concurrent.futures.ProcessPoolExecutor(
        min(workers, len(missing)), multiprocessing.get_context("spawn"), _follow_parent
    )
    try:
        with progress_bar(task.name, total, "episode", initial=total - to_do) as bar:
            futures = [pool.submit(_collect_shard, task, *shard) for shard in missing.items()]
            for future in concurrent.futures.as_completed(futures):
                bar.update(future.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _collect_shard(task: Task, path: Path, seeds: list[int]) -> int:
    episodes = [play_episode(task, seed) for seed in seeds]
    columns = {name: np.concatenate([rows[name] for rows in episodes]) for name in episodes[0]}
    with atomic_writer(path) as file:
        np.savez(file, allow_pickle=False, **columns)
    return len(seeds)


def _merge(shards: list[Path], path: Path, recipe: dict) -> None:
    def column(shard: Path, name: str) -> np.ndarray:
        with np.load(shard) as file:
            return file[name]

    with np.load(shards[0]) as first:
        columns = {name: np.concatenate([column(s, name) for s in shards]) for name in first}
    columns[RECIPE_KEY] = np.array(json.dumps(recipe))
    with atomic_writer(path) as file:
        np.savez(file, allow_pickle=False, **columns)
