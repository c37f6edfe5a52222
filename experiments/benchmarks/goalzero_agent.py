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

from envs import Policy, play_world
from envs.compiling import quick_jit
from experiments.benchmarks.commands import launch
from experiments.benchmarks.timing import Benchmarks, Row, count_products, measure, time_calls
from experiments.cli.config_files import load_config, validate
from experiments.goalzero_runs.config import RunConfig
from experiments.goalzero_runs.job import make_job, training_problem
from experiments.runner.loop import compile_functions
from experiments.runner.machine import peak_memory_mib
from experiments.runner.metrics_log import read_records
from experiments.runner.seeds import SeedAxis
from goalzero import GoalZero, Weights, schedules
from goalzero.acting import decide, execute
from goalzero.agent import TrainState, init_weights
from goalzero.self_play import self_play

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


def phases(preset: str) -> Iterator[Row]:
    config = _config(preset, {})
    job = make_job(config, config.env.instances())
    env, _ = training_problem(config, config.env.instances())
    agent, jit = GoalZero(env, config), quick_jit if job.many_small_kernels else jax.jit
    state = quick_jit(agent.init)(jax.random.key(0), job.data).replace(
        epoch=jnp.int32(_STEADY_EPOCH)
    )

    def play(state: TrainState, source: Any) -> TrainState:
        games, _ = self_play(
            env, config, state.weights, state.shaping, source, state.key, state.epoch
        )
        return state.replace(replay=state.replay.add(games))

    jitted = jit(play)
    row = measure(f"{preset}: self-play", jitted, state, job.data)
    state = jitted(state, job.data)
    # Only the picks are counted. Their number depends on the games.
    graph, picks = job.data.draw(state.key), int(state.replay.games.durations.sum())
    one_pick = functools.partial(execute, env, config, state.weights, graph, env.reset(graph))
    operations = picks * count_products(one_pick, jnp.int32(0), jnp.int32(1))
    yield row.noting(f"{picks:,} picks").with_share(operations)
    for level, train in (("high", agent.train_high), ("low", agent.train_low)):
        arguments = (state, job.data, state.key)
        row = measure(f"{preset}: {level}-level updates", jit(train), *arguments)
        yield row.with_share(count_products(train, *arguments))


def epochs(preset: str, seeds: int) -> Iterator[Row]:
    """As the runner does them, on one device."""
    config = _config(preset, {})
    job, axis = make_job(config, config.env.instances()), SeedAxis(seeds, "auto", 1)
    start, advance = compile_functions(job, axis)
    data = axis.devices.share(job.data)
    states = start(axis.to_devices(np.arange(seeds, dtype=np.int32)), data)
    states = states.replace(epoch=states.epoch + _STEADY_EPOCH)
    before = time.process_time()
    advance = advance.lower(states, data).compile()
    compiling = time.process_time() - before

    def epoch() -> None:
        nonlocal states
        states, _ = jax.block_until_ready(advance(states, data))

    yield Row(
        f"{preset}: an epoch of {seeds} seed{'s' * (seeds > 1)}", compiling, *time_calls(epoch)
    )


def episodes(num_nodes: int) -> Iterator[Row]:
    config = _config("tuned", {"env.num_nodes": num_nodes})

    def episode(weights: Weights, key: Array) -> Array:
        policy = _spending_evenly(config, weights)
        return play_world(config.env, policy, config.env.instances(), key).rewards

    name = f"tuned: an episode at N={num_nodes:,}"
    yield measure(name, quick_jit(episode), _weights(config), jax.random.key(0))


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


def _first_good_record(workdir: Path) -> dict[str, Any] | None:
    records = read_records(workdir / "metrics.jsonl")
    return next((r for r in records if r.get("validation/score", 0) >= _PAPERS_SCORE), None)


def _spending_evenly(config: RunConfig, weights: Weights) -> Policy:
    """All of a decision's work, with as many picks as a trained agent makes."""

    def policy(key: Array, graph: Any, state: Any) -> Array:
        subgoal, budget = decide(config.env, config, weights, key, graph, state)
        # Keeps the budget head in the program, though its choice is overruled.
        budget = jnp.minimum(budget, 0) + schedules.average(config.env, state)
        return execute(config.env, config, weights, graph, state, subgoal, budget)

    return policy


def _weights(config: RunConfig) -> Weights:
    env = config.env.resized(16, 16)
    init = quick_jit(lambda key: init_weights(env, config, key, env.instances().draw(key)))
    return init(jax.random.key(0))


def _config(preset: str, changes: dict[str, int]) -> RunConfig:
    overrides = {key: str(value) for key, value in changes.items()}
    return validate(RunConfig, load_config(f"aim:{preset}", overrides, ["aim"]).to_dict())


BENCHMARKS: Benchmarks = {
    "decisions": decisions,
    "paper-phases": functools.partial(phases, "paper"),
    "paper-epoch": functools.partial(epochs, "paper", 1),
    "tuned-phases": functools.partial(phases, "tuned"),
    "one-seed": functools.partial(epochs, "tuned", 1),
    "ten-seeds": functools.partial(epochs, "tuned", 10),
    **{f"nodes-{n}": functools.partial(episodes, n) for n in (2_500, 25_000)},
    "first-score": first_score,
}
