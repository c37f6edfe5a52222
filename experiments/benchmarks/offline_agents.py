"""ARL and its baselines, on random data: an update's cost does not depend on the values."""

import functools
import tempfile
import time
import typing
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np

from arl import Dataset, OfflineAgent
from arl.config import AgentName
from envs.ogbench.success import reached
from envs.support.compiling import quick_jit
from envs.support.validation import validate
from experiments.arl_runs.config import RunConfig
from experiments.benchmarks.commands import launch
from experiments.benchmarks.timing import Benchmarks, Row, count_products, measure
from experiments.cli.config_files import load_config
from experiments.runner.machine import release_free_memory
from experiments.runner.seeds import SeedAxis
from experiments.runner.workdir import Workdir

_EPISODE_ROWS = 1000
_LARGE_ROWS, _LARGE_OBSERVATION = 5_000_000, 115  # as puzzle-4x6's


def updates(preset: str, task: str, agent: str, count: int, seeds: int = 1) -> Iterator[Row]:
    overrides = {"task": task, "agent": agent}
    config = validate(RunConfig, load_config(f"arl:{preset}", overrides, ["arl"]))
    known = config.ogbench_task
    assert known is not None
    dataset = Dataset.on_device(**_random_rows(100_000, known.observation_size, known.action_size))
    learner = OfflineAgent(config, functools.partial(reached, known.family))
    axis, step = SeedAxis(seeds, "auto", 1), functools.partial(learner.step, updates=count)
    states = quick_jit(axis.map(learner.init))(jax.random.split(jax.random.key(0), seeds), dataset)
    release_free_memory()  # as the runner does before it compiles a phase
    name = f"{agent}, {preset}: {count} update{'s' * (count > 1)}"
    name += f" of {seeds} seeds" * (seeds > 1)
    row = measure(name, quick_jit(axis.map(step), "small layers"), states, dataset)
    row = row.with_share(count_products(axis.map(step), states, dataset))
    if statistics := jax.local_devices()[0].memory_stats():
        row = row.noting(f"{statistics['peak_bytes_in_use'] / 2**20:,.0f} MiB on the device")
    yield row.with_rate(count * seeds, "updates") if count > 1 else row


def large_dataset() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path, workdir = Path(folder, "large.npz"), Workdir(Path(folder, "run"))
        np.savez(path, allow_pickle=False, **_random_rows(_LARGE_ROWS, _LARGE_OBSERVATION, 5))
        flags = ["--config=arl:cpu", "--config.task=none", "--config.train.epochs=1"]
        flags += ["--seeds=0,1", "--devices=2", f"--dataset={path}", f"--workdir={workdir.path}"]
        start = time.perf_counter()
        launch("train_arl", *flags).wait()
        wall, summary = time.perf_counter() - start, workdir.read_summary()
        name = f"arl-train: an epoch of 2 seeds on {_LARGE_ROWS:,} rows"
        remark = f"the data is {path.stat().st_size / 2**20:,.0f} MiB"
        yield Row(name, None, summary["cpu_seconds"], wall, summary["peak_memory_mib"], remark)


def _random_rows(rows: int, observation_size: int, action_size: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    return {
        "observations": random.random((rows, observation_size), np.float32),
        "actions": random.random((rows, action_size), np.float32),
        "terminals": np.arange(1, rows + 1) % _EPISODE_ROWS == 0,
    }


BENCHMARKS: Benchmarks = {
    "arl-cpu": functools.partial(updates, "cpu", "pointmaze-medium-navigate-v0", "arli", 200),
    **{
        f"{agent}-paper": functools.partial(updates, "paper", "puzzle-4x6-play-v0", agent, 1)
        for agent in typing.get_args(AgentName)
    },
    "large-dataset": large_dataset,
}
