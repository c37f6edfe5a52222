"""A genetic search: it evolves one sequence of daily budgets, and picks greedily."""

import functools

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.episodes import pick_greedily, play
from envs.support.batching import map_batch, plain_key
from goalzero.baselines.config import GeneticConfig
from goalzero.core.agent import Agent, Metrics, Phase, Weights
from goalzero.core.self_play import budgets_by_day, draw_worlds


class Population(struct.PyTreeNode):
    """A genome is [T + 1]: the logarithms of each day's share of the budget, and of the unspent."""

    key: Array
    genomes: Array  # The fittest of the last generation comes first.

    @property
    def weights(self) -> Weights:
        return Weights(high=self.genomes[..., 0, :], low=None)


def daily_budgets(env: Env, genome: Array) -> Array:
    """[T] The genome's budgets. A genome that was evolved for another horizon is stretched."""
    spent = jnp.cumulative_sum(jax.nn.softmax(genome)[:-1], include_initial=True)
    spent = jnp.interp(jnp.linspace(0, 1, env.horizon + 1), jnp.linspace(0, 1, spent.size), spent)
    return jnp.diff(jnp.round(env.budget * spent)).astype(jnp.int32)


class Genetic(Agent[GeneticConfig]):
    """An epoch is a generation, in which every genome plays the same `train.games` new worlds."""

    config_type = GeneticConfig

    def init_weights(self, key: Array, instance: Instance) -> Weights:
        return Weights(high=jax.random.normal(key, (self.env.horizon + 1,)), low=None)

    def act(self, weights: Weights, key: Array, instance: Instance, state: State) -> Array:
        def score(now: State, _: Array) -> Array:
            return self.env.greedy_scores(key, instance, now)

        budget = daily_budgets(self.env, weights.high)[state.day]
        return pick_greedily(self.env, instance, state, budget, score)[1]

    def init(self, key: Array, source: Instances) -> Population:
        key, genome_key = jax.random.split(plain_key(key))
        keys = jax.random.split(genome_key, self.config.genetic.population)
        return Population(key, jax.vmap(self.init_weights, (0, None))(keys, None).high)

    def starting_from(self, training: Population, weights: Weights) -> Population:
        return training.replace(genomes=jnp.asarray(training.genomes).at[0].set(weights.high))

    @property
    def phases(self) -> list[Phase]:
        return [self._generation]

    def _generation(self, state: Population, source: Instances) -> tuple[Population, Metrics]:
        key, world_key, breed_key = jax.random.split(state.key, 3)
        games = self.config.train.games
        (_, instances, chances), play_key = draw_worlds(self.env, source, world_key, games)

        def fitness_of(genome: Array) -> tuple[Array, Array]:
            episode = functools.partial(
                play, self.env, self.policy(Weights(genome, None)), key=play_key
            )
            played = map_batch(episode, instances, chances)
            return played.rewards.sum(axis=1).mean(), (played.picks >= 0).sum(axis=2).mean(axis=0)

        fitness, picks = map_batch(fitness_of, state.genomes)
        breed = functools.partial(self._breed, state.genomes, fitness)
        children = jax.vmap(breed)(jax.random.split(breed_key, len(fitness)))
        genomes = children.at[0].set(state.genomes[fitness.argmax()])
        metrics = {"train/return": fitness.mean(), "train/picks": picks.sum(axis=1).mean()}
        return Population(key, genomes), metrics | budgets_by_day(picks)

    def _breed(self, genomes: Array, fitness: Array, key: Array) -> Array:
        """Two tournaments, uniform crossover, and Gaussian mutation."""
        config, (count, genes) = self.config.genetic, genomes.shape
        rivals_key, cross_key, site_key, size_key = jax.random.split(key, 4)
        rivals = jax.random.randint(rivals_key, (2, config.tournament), 0, count)
        mother, father = genomes[rivals[jnp.arange(2), fitness[rivals].argmax(axis=1)]]
        child = jnp.where(jax.random.bernoulli(cross_key, shape=(genes,)), mother, father)
        mutated = jax.random.bernoulli(site_key, config.mutation_rate, (genes,))
        return child + mutated * config.mutation_size * jax.random.normal(size_key, (genes,))
