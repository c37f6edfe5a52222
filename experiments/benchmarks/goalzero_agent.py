"""GoalZero's problems and agents, by default at N=500, T=10 and K=70."""

import tempfile
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from envs import play, play_world
from envs.base import Instance, State
from envs.problems import PROBLEMS
from envs.support.batching import map_batch
from envs.support.compiling import quick_jit
from experiments.benchmarks.timing import Row, time_calls, time_command, time_jitted, time_once
from experiments.cli.goalzero_config import read_run_config
from experiments.goalzero_runs.job import make_job
from experiments.runner.backend import tune_cpu_compiler
from experiments.runner.job import Settings
from experiments.runner.programs import Advance, compile_phases, jit_start
from experiments.runner.seeds import SeedAxis
from goalzero import GoalZero, Weights, make_agent, make_policy

_EPISODES = 1024
_PHASES = ("self-play", "high-level updates", "low-level updates")
_STEADY_EPOCH = 25  # past the warm-up, and with little exploration left


def steps() -> Iterator[Row]:
    """Times the rules alone, under fixed picks. A step is a pick or a day's end."""
    return map(_steps, ["aim", "sop"])


def _steps(name: str) -> Row:
    env, key = PROBLEMS[name], jax.random.key(0)
    picks = 1 + jnp.arange(env.budget).reshape(env.horizon, -1)

    def episode(instance: Instance, key: Array) -> Array:
        chance = env.draw_chance(key, instance)
        return play(env, lambda _, __, state: picks[state.day], instance, chance, key).rewards

    batch = jax.jit(lambda instance, keys: map_batch(lambda key: episode(instance, key), keys))
    arguments = env.instances().draw(key), jax.random.split(key, _EPISODES)
    row = time_jitted(f"{name}: {_EPISODES:,} episodes of fixed picks", batch, *arguments)
    row.remark = f"{_EPISODES * (env.budget + env.horizon) / row.seconds:,.0f} steps a second"
    return row


def decisions() -> Iterator[Row]:
    return map(_decision, [150, 32, 600])


def _decision(simulations: int) -> Row:
    """Times a search and a day's picks. The budget is even, as untrained ones are arbitrary."""
    config = _config("paper", {"search.simulations": str(simulations)})
    env, key = config.env, jax.random.key(0)

    def decide(weights: Weights, key: Array, graph: Instance, state: State) -> Array:
        agent = GoalZero(env, config)
        decision = agent.decide(weights, key, graph, state)
        # The first term is 0. It keeps the compiler from dropping the budget head.
        budget = jnp.minimum(decision.budget, 0) + env.even_budget(state)
        return agent.low_level(weights).picks(graph, state, decision.subgoal, budget)

    name = f"paper: a decision of {simulations} simulations and 7 picks"
    graph = jax.jit(env.instances().draw)(key)
    return time_jitted(name, jax.jit(decide), _weights(config), key, graph, env.reset(graph))


def epochs(preset: str, seeds: int) -> Iterator[Row]:
    """Times each phase of an epoch as the runner runs it on one device, and gives their sum."""
    config = _config(preset, {})
    job, axis = make_job(config, config.env.instances()), SeedAxis(seeds, "auto", 1)
    data = axis.devices.share(job.data)
    states = jit_start(job, axis)(axis.to_devices(np.arange(seeds, dtype=np.int32)), data)
    states = axis.devices.split(states.replace(epoch=states.epoch + _STEADY_EPOCH))
    rows, title = [], f"{preset}, {seeds} seed" + ("s" if seeds > 1 else "")
    compiling, phases = time_once(title, lambda: compile_phases(job, axis, states, data))
    for name, advance in zip(_PHASES, phases, strict=True):

        def run(advance: Advance = advance) -> None:
            nonlocal states
            states, _ = jax.block_until_ready(advance(states, data))

        rows.append(time_calls(f"{title}: {name}", run))
    yield from rows
    cpu, wall = sum(row.cpu_seconds for row in rows), sum(row.wall_seconds for row in rows)
    yield Row(f"{title}: an epoch", compiling.cpu_seconds, cpu, wall)


def episodes(num_nodes: int) -> Iterator[Row]:
    config = _config("tuned", {"env.num_nodes": str(num_nodes)})

    def episode(weights: Weights, key: Array) -> Array:
        policy = make_policy(config.env, config, weights)  # an untrained schedule is even
        return play_world(config.env, policy, config.env.instances(), key).rewards

    name = f"tuned: an episode at N={num_nodes:,}"
    yield time_jitted(name, quick_jit(episode), _weights(config), jax.random.key(0))


def three_epochs() -> Iterator[Row]:
    flags = ["--config=aim:tuned", "--config.train.epochs=3", "--config.eval.test_episodes=16"]
    with tempfile.TemporaryDirectory() as folder:
        for cache in ("empty", "warm"):
            name, workdir = f"three tuned epochs, {cache} cache", f"--workdir={folder}/{cache}"
            yield time_command(name, "train_goalzero", *flags, workdir, cache=f"{folder}/cache")


def _weights(config: Settings) -> Weights:
    env = config.env.resized(16, 16)
    init = make_agent(env, config).init_weights
    return quick_jit(lambda key: init(key, env.instances().draw(key)))(jax.random.key(0))


def _config(preset: str, overrides: dict[str, str]) -> Settings:
    tune_cpu_compiler()
    return read_run_config(None, f"aim:{preset}", overrides)
