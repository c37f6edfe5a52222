"""GoalZero on AIM, by default at N=500, T=10, K=70."""

import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs import Policy, play_world, schedules
from envs.base import Instance, State
from envs.support.compiling import quick_jit
from envs.support.stored_run import StoredRun
from envs.support.validation import Json, validate
from experiments.benchmarks.commands import launch, whole_command
from experiments.benchmarks.timing import Benchmarks, Row, measure, time_calls
from experiments.cli.config_files import load_config
from experiments.goalzero_runs.config import RunConfig
from experiments.goalzero_runs.job import make_job
from experiments.runner.backend import tune_cpu_compiler
from experiments.runner.machine import peak_memory_mib
from experiments.runner.programs import Advance, compile_phases, jit_start
from experiments.runner.seeds import SeedAxis
from goalzero import GoalZero, Weights
from goalzero.acting.decisions import execute

_PHASES = ("self-play", "high-level updates", "low-level updates")
_PAPERS_SCORE = 324
_STEADY_EPOCH = 25  # past the warm-up, and with little exploration left


def decisions() -> Iterator[Row]:
    for simulations in (150, 32, 600):
        config = _config("paper", {"search.simulations": simulations})
        key, source = jax.random.key(0), config.env.instances()
        graph = jax.jit(source.draw)(key)

        def decision(weights: Weights, *situation: Any, config: RunConfig = config) -> Array:
            return _spending_evenly(config, weights)(*situation)

        name = f"paper: a decision of {simulations} simulations and 7 picks"
        yield measure(
            name, jax.jit(decision), _weights(config), key, graph, config.env.reset(graph)
        )


def epochs(preset: str, seeds: int) -> Iterator[Row]:
    """Each phase as the runner runs it on one device, and their sum."""
    config = _config(preset, {})
    job, axis = make_job(config, config.env.instances()), SeedAxis(seeds, "auto", 1)
    data = axis.devices.share(job.data)
    states = jit_start(job, axis)(axis.to_devices(np.arange(seeds, dtype=np.int32)), data)
    states = axis.devices.split(states.replace(epoch=states.epoch + _STEADY_EPOCH))
    rows, title = [], f"{preset}, {seeds} seed{'s' * (seeds > 1)}"
    before = time.process_time()
    phases = compile_phases(job, axis, states, data)
    compiling = time.process_time() - before
    for name, advance in zip(_PHASES, phases, strict=True):

        def run(advance: Advance = advance) -> None:
            nonlocal states
            states, _ = jax.block_until_ready(advance(states, data))

        rows.append(Row(f"{title}: {name}", None, *time_calls(run)))
    yield from rows
    cpu, wall = np.sum([(row.cpu_seconds, row.wall_seconds) for row in rows], axis=0).tolist()
    yield Row(f"{title}: an epoch", compiling, cpu, wall)


def episodes(num_nodes: int) -> Iterator[Row]:
    config = _config("tuned", {"env.num_nodes": num_nodes})

    def episode(weights: Weights, key: Array) -> Array:
        policy = GoalZero(config.env, config).policy(weights)  # an untrained pace is even
        return play_world(config.env, policy, config.env.instances(), key).rewards

    name = f"tuned: an episode at N={num_nodes:,}"
    yield measure(name, quick_jit(episode), _weights(config), jax.random.key(0))


def three_epochs() -> Iterator[Row]:
    flags = ["--config=aim:tuned", "--config.train.epochs=3", "--config.eval.test_episodes=16"]
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("empty", "warm"):
            name, workdir = f"three tuned epochs, {cache} cache", f"--workdir={folder}/{cache}"
            yield whole_command(name, "train_goalzero", *flags, workdir, cache=f"{folder}/cache")


def first_score() -> Iterator[Row]:
    """Times are those of the line in metrics.jsonl that first has the score."""
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("cold", "warm"):
            workdir, start = Path(folder, cache), time.perf_counter()
            flags = ("--config=aim:tuned", f"--workdir={workdir}")
            with launch("train_goalzero", *flags, cache=f"{folder}/cache") as command:
                while not (reached := _first_good_record(workdir)):
                    if command.poll() is not None:
                        raise RuntimeError(f"the run ended below {_PAPERS_SCORE}")
                    time.sleep(0.2)
                wall, peak = time.perf_counter() - start, peak_memory_mib(command.pid)
                command.kill()
            name = f"tuned: from launch to a validation score of {_PAPERS_SCORE}, {cache} cache"
            remark = f"{reached['validation/score']:.1f} in epoch {reached['epoch']}"
            yield Row(name, None, reached["time/cpu_seconds"], wall, peak, remark)


def _first_good_record(workdir: Path) -> Json | None:
    records = StoredRun(workdir).read_records()
    return next((r for r in records if r.get("validation/score", 0) >= _PAPERS_SCORE), None)


def _spending_evenly(config: RunConfig, weights: Weights) -> Policy:
    """All of a decision's work, with as many picks as a trained agent makes."""

    def policy(key: Array, graph: Instance, state: State) -> Array:
        agent = GoalZero(config.env, config)
        search = agent.search(weights, key, graph, state)
        subgoal, budget = search.subgoals[search.chosen], search.budgets[search.chosen]
        # Keeps the budget head in the program, though its choice is overruled.
        budget = jnp.minimum(budget, 0) + schedules.average(config.env, state)
        return execute(config.env, agent.low_level(weights, subgoal), graph, state, budget)

    return policy


def _weights(config: RunConfig) -> Weights:
    env = config.env.resized(16, 16)
    init = quick_jit(lambda key: GoalZero(env, config).init_weights(key, env.instances().draw(key)))
    return init(jax.random.key(0))


def _config(preset: str, changes: dict[str, int]) -> RunConfig:
    tune_cpu_compiler()
    overrides = {key: str(value) for key, value in changes.items()}
    return validate(RunConfig, load_config(f"aim:{preset}", overrides, ["aim"]))


BENCHMARKS: Benchmarks = {
    "decisions": decisions,
    "paper-epoch": functools.partial(epochs, "paper", 1),
    "one-seed": functools.partial(epochs, "tuned", 1),
    "ten-seeds": functools.partial(epochs, "tuned", 10),
    **{f"nodes-{n}": functools.partial(episodes, n) for n in (2_500, 25_000)},
    "three-epochs": three_epochs,
    "first-score": first_score,
}
