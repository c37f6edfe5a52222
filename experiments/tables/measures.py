"""What the tables measure of a trained GoalZero agent or baseline, beyond its score."""

import dataclasses
import functools
import itertools
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import stats

from envs import Env, Instances, Split, play, world_key
from envs.base import Instance, State
from envs.episodes import open_world
from envs.support.batching import map_batch
from envs.support.compiling import quick_jit
from envs.support.stored_run import Record
from envs.support.validation import Json
from experiments.goalzero_runs.scoring import Scorer
from experiments.runner.job import Settings
from goalzero import GoalZero, Weights, make_agent, make_policy
from goalzero.core.losses import chordal_distance
from goalzero.core.replay import at
from goalzero.paper.budget import budget_logits
from goalzero.paper.high_loss import subgoal_margins

# The protocols of the paper's Appendices L.2 and M.
_WORLDS, _STATES, _EXECUTIONS, _GEOMETRY_EPOCHS = 50, 100, 5, 25
_TIMED_WORLDS = 10
_PICTURED_NODES, _PICTURED_PICKS = 60, 6


@dataclasses.dataclass(frozen=True)
class Seed:
    weights: Weights
    metrics: list[Record]


class Measures:
    """Each public method measures one seed. What it compiles also serves the run's other seeds."""

    def __init__(self, config: Settings, instances: Instances, summary: Json) -> None:
        self._config, self._env = config, config.env
        self._instances, self._summary = instances, summary
        self._jit, self._scorer = functools.cache(quick_jit), functools.cache(_make_scorer)

    def take(self, measure: str, seed: Seed) -> Any:
        """`measure` is a method's name, with any arguments as in `score@NODESxEPISODES`."""
        name, _, arguments = measure.partition("@")
        return getattr(self, name)(seed, *map(int, filter(None, arguments.split("x"))))

    def score(self, seed: Seed, nodes: int, episodes: int) -> float:
        """The test score on instances of another size."""
        env = self._env.resized(nodes, nodes)
        return self._test(seed, self._scorer(env, self._config), episodes)

    def evenly(self, seed: Seed) -> float:
        """The test score of the low level alone, under even budgets."""
        return self._test(seed, self._scorer(self._env, self._config, "even_policy"))

    def simulations(self, seed: Seed, count: int) -> float:
        """The test score with another number of simulations."""
        search = dataclasses.replace(self._config.search, simulations=count)
        config = dataclasses.replace(self._config, search=search)
        return self._test(seed, self._scorer(self._env, config))

    def kendall(self, seed: Seed) -> float | None:
        """The τ of Table 14, or None if no state tells the subgoals apart."""
        scores, durations, _ = self._jit(self._try_subgoals)(seed.weights, self._instances)
        taus = [
            stats.kendalltau(score, duration).statistic
            for score, duration in zip(np.array(scores), np.array(durations), strict=True)
            if np.ptp(score) and np.ptp(duration)
        ]
        return float(np.mean(taus)) if taus else None

    def agreement(self, seed: Seed) -> float:
        """The percentage of pairs of subgoals whose next pick is the same."""
        picks = np.array(self._jit(self._try_subgoals)(seed.weights, self._instances)[2])
        pairs = itertools.combinations(picks[picks[:, 0] >= 0].T, 2)
        return 100 * float(np.mean([first == second for first, second in pairs]))

    def geometry(self, seed: Seed) -> list[list[float]]:
        """Each epoch's latent distance and change in value, for Table 15 and Figure 4."""
        # The first epoch is left out: it is played before any update, when all values are 0.
        records = seed.metrics[2 : _GEOMETRY_EPOCHS + 2]
        return [[r["geometry/latent_distance"], r["geometry/value_change"]] for r in records]

    def picks(self, seed: Seed) -> list[list[int]]:
        """Each subgoal's first day on one small instance, with the same budget, for Figure 3."""
        env, instance = pictured_instance(self._env)
        day = functools.partial(_picks_by_subgoal, GoalZero(env, self._config), _PICTURED_PICKS)
        return quick_jit(day)(seed.weights, instance, env.reset(instance)).tolist()

    def cost(self, seed: Seed) -> dict[str, float]:
        """The times and sizes of Tables 18 and 19."""
        on_cpu, config = jax.default_backend() == "cpu", self._config
        clock = time.process_time if on_cpu else time.perf_counter
        instances, states = self._jit(self._test_states)(seed.weights, self._instances)
        weights, key, latencies = jax.device_put(seed.weights), jax.random.key(0), []
        for world, day in [(0, 0), *np.ndindex(_TIMED_WORLDS, self._env.horizon)]:
            situation = jax.block_until_ready((at(instances, world), at(states, (world, day))))
            before = clock()
            self._jit(self._decide)(weights, key, *situation).block_until_ready()
            latencies.append(1000 * (clock() - before))
        del latencies[0]  # the first call compiled
        times = [record[f"time/{'cpu' if on_cpu else 'wall'}_seconds"] for record in seed.metrics]
        steps = sum(record["train/picks"] + self._env.horizon for record in seed.metrics[1:])
        return {
            "epoch_seconds": float(np.median(np.diff(times))) / len(self._summary["seeds"]),
            "median_decision_ms": float(np.median(latencies)),
            "slow_decision_ms": float(np.percentile(latencies, 95)),
            "episode_ms": sum(latencies) / _TIMED_WORLDS,
            "games_an_epoch": config.train.games,
            "steps": round(steps * config.train.games),
            "peak_memory_mib": self._summary["peak_memory_mib"],
        }

    def _test(self, seed: Seed, scorer: Scorer, episodes: int = 0) -> float:
        episodes = episodes or self._config.eval.test_episodes
        return float(scorer.returns(seed.weights, Split.TEST, episodes).mean())

    def _decide(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        return make_policy(self._env, self._config, weights)(key, instance, state)

    def _test_states(self, weights: Weights, instances: Instances) -> tuple[Instance, State]:
        """The instances [worlds] and the states [worlds, T] that the agent meets in the test."""
        env = self._env

        def visit(world: Array) -> tuple[Instance, State]:
            instance, chance, key = open_world(env, instances, world_key(Split.TEST, world))
            picks = play(env, make_policy(env, self._config, weights), instance, chance, key).picks

            def day(state: State, picks: Array) -> tuple[State, State]:
                return env.end_day(instance, env.pick_all(instance, state, picks), chance)[0], state

            return instance, jax.lax.scan(day, env.reset(instance), picks)[1]

        return map_batch(visit, jnp.arange(_WORLDS))

    def _try_subgoals(self, weights: Weights, instances: Instances) -> tuple[Array, ...]:
        """Every subgoal's score, mean duration and first pick in random states: [states, Z]."""
        env, agent = self._env, GoalZero(self._env, self._config)
        subgoals = jnp.arange(self._config.high.subgoals)
        model = agent.high_network().bind(weights.high)

        def in_state(key: Array, instance: Instance, state: State) -> tuple[Array, ...]:
            latent = model.encode(env.observe(instance, state))
            distances = chordal_distance(latent, model.next_latent(latent, subgoals))
            logits = jax.vmap(functools.partial(budget_logits, env, model, instance, state, latent))
            shape = (_EXECUTIONS, subgoals.size)
            budgets = jax.random.categorical(key, logits(subgoals), shape=shape)
            # The low level picks until its budget or the legal nodes run out.
            durations = jnp.minimum(budgets, env.legal(instance, state).sum()).mean(axis=0)
            scores = distances + subgoal_margins(env, model, subgoals)
            return scores, durations, _picks_by_subgoal(agent, 1, weights, instance, state)[:, 0]

        visited, states = self._test_states(weights, instances)
        choice_key, budget_key = jax.random.split(jax.random.key(0))
        chosen = jax.random.permutation(choice_key, _WORLDS * env.horizon)[:_STATES]
        worlds, days = jnp.divmod(chosen, env.horizon)
        keys = jax.random.split(budget_key, chosen.size)
        return map_batch(in_state, keys, at(visited, worlds), at(states, (worlds, days)))


def pictured_instance(env: Env) -> tuple[Env, Instance]:
    """A problem and a test instance that are small enough to draw."""
    small = env.resized(_PICTURED_NODES, _PICTURED_NODES)
    return small, jax.jit(small.instances().draw)(world_key(Split.TEST, 0))


def _make_scorer(env: Env, config: Settings, policy: str = "policy") -> Scorer:
    return Scorer(config.agent, env, env.instances(), getattr(make_agent(env, config), policy))


def _picks_by_subgoal(
    agent: GoalZero, budget: int, weights: Weights, instance: Instance, state: State
) -> Array:
    """The low level's picks under each subgoal, [subgoals, budget]."""
    picks = functools.partial(agent.low_level(weights).picks, instance, state)
    subgoals = jnp.arange(agent.config.high.subgoals)
    return map_batch(lambda subgoal: picks(subgoal, jnp.int32(budget)), subgoals)[:, :budget]
