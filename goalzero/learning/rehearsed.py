"""What both levels learn from rehearsals (`search.kind=rehearsal`).

Subgoals differ in patience. The first values a pick by what it adds if no other pick follows. The
last also counts what the pick takes from later picks and days, as the value head sees it.
"""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Instance, Instances, State
from goalzero.acting.decisions import even_choice
from goalzero.acting.pace import paced_budget
from goalzero.acting.rehearsal import Rehearsal
from goalzero.learning.losses import Losses, entropy
from goalzero.learning.replay import Game, Lesson, Replay, at
from goalzero.learning.training import Metrics

Rehearse = Callable[[Instance], Rehearsal]  # under some weights


def explore(rehearsal: Rehearsal, key: Array, state: State) -> tuple[Lesson, Metrics]:
    """A detour takes a plan that survived a round, since such plans' values decide a search."""
    search_key, detour_key, rival_key = jax.random.split(key, 3)
    search, picks = rehearsal.search(search_key, state, explore=True)
    fewest = search.visits.min(where=search.visits > 0, initial=search.visits.max())
    rivals = (search.visits > fewest) | (search.visits == search.visits.max())
    rival = jax.random.categorical(rival_key, jnp.log(rivals))
    detour = jax.random.bernoulli(detour_key, rehearsal.model.config.search.detours)
    played, best = jnp.where(detour, rival, search.chosen), search.chosen
    lesson = Lesson(
        search.subgoals[played],
        search.budgets[played],
        search.subgoals[best],
        search.budgets[best],
        rehearsal.env.pick_all(rehearsal.instance, state, picks[best]),
    )
    visited = search.visits / jnp.maximum(search.visits.sum(), 1)
    return lesson, {"search/entropy": jax.scipy.special.entr(visited).sum()}


def even_lesson(rehearsal: Rehearsal, key: Array, state: State) -> tuple[Lesson, Metrics]:
    """The control does not search, but its low level needs the values of its own schedule."""
    env, instance = rehearsal.env, rehearsal.instance
    subgoal, budget = even_choice(env, rehearsal.model.config, state)
    picks = rehearsal.picks(state, subgoal, budget)
    return Lesson(subgoal, budget, subgoal, budget, env.pick_all(instance, state, picks)), {}


def paced_lesson(rehearsal: Rehearsal, pace: Array, state: State) -> tuple[Lesson, Metrics]:
    """A twin plays its own `pace`, but the values are those of the agent's."""
    env, instance = rehearsal.env, rehearsal.instance
    subgoal = even_choice(env, rehearsal.model.config, state)[0]
    played, own = (paced_budget(env, each, state) for each in (pace, rehearsal.model.pace))
    evening = env.pick_all(instance, state, rehearsal.picks(state, subgoal, own))
    return Lesson(subgoal, played, subgoal, own, evening), {}


@dataclasses.dataclass(frozen=True)
class RehearsedLoss:
    """Each method gives the terms of one random day of the replay."""

    live: Rehearse
    slow: Rehearse
    losses: Losses
    replay: Replay
    source: Instances

    def high(self, key: Array) -> Metrics:
        """The nights are new ones, since those that chose the plan would flatter it."""
        day_key, nights_key = jax.random.split(key)
        instance, game, day = self._sample(day_key)
        live, slow = self.live(instance), self.slow(instance)
        state, lesson = at((game.mornings, game.decisions), day)
        keys = jax.random.split(nights_key, live.model.config.rehearsal.target_nights)
        target = jax.vmap(slow.night, (None, 0))(lesson.best_evening, keys).mean()
        latent = live.encode(state)
        value = live.model.value(latent)
        terms = {
            "value": self.losses.value(value, target),
            "error/value": live.unit * jnp.abs(value - target),
        }
        if live.model.config.learns_pace:
            return terms
        subgoals, budgets = live.plan_logits(state, latent)
        budgets = budgets[lesson.best_subgoal]
        return terms | {
            "policy": self.losses.policy(subgoals, jnp.arange(subgoals.size) == lesson.best_subgoal)
            + self.losses.policy(budgets, jnp.arange(budgets.size) == lesson.best_budget),
            "policy/entropy": entropy(subgoals) + entropy(budgets),
        }

    def low(self, key: Array) -> Metrics:
        """Every subgoal's values of some promising picks, at a random moment of the day."""
        day_key, moment_key, candidate_key, nights_key = jax.random.split(key, 4)
        instance, game, day = self._sample(day_key)
        live, slow = self.live(instance), self.slow(instance)
        env, config = live.env, live.model.config
        made = jax.random.randint(moment_key, (), 0, game.durations[day] + 1)
        picks = jnp.roll(game.picks, game.durations[day] - jnp.cumsum(game.durations)[day])
        picks = jnp.where(jnp.arange(picks.size) < made, picks, NO_PICK)
        state = env.pick_all(instance, at(game.mornings, day), picks)

        def values(rehearsal: Rehearsal, state: State, *nodes: Array) -> Array:
            """[subgoals, nodes]"""
            graph, subgoals = env.observe(instance, state), jnp.arange(config.subgoals)
            return jax.vmap(lambda z: rehearsal.low_level(z)(graph, 1, *nodes))(subgoals)

        legal, promise = env.legal(instance, state), values(slow, state)
        promise = jnp.max(
            promise - promise.max(axis=1, where=legal, initial=-1e9, keepdims=True), 0
        )
        promise += config.low.candidate_noise * jax.random.gumbel(candidate_key, legal.shape)
        count = min(config.low.candidates, legal.size)
        nodes = jax.lax.top_k(jnp.where(legal, promise, -jnp.inf), count)[1]

        # The last of these has no new pick. All meet the same nights.
        after = jax.vmap(env.pick, (None, None, 0))(instance, state, jnp.append(nodes, NO_PICK))
        keys = jax.random.split(nights_key, config.low.credit_samples)
        worth = jax.vmap(jax.vmap(slow.night, (None, 0)), (0, None))(after, keys).mean(axis=1)
        credit = jax.vmap(lambda key: env.credit(key, instance, state, nodes))(keys).mean(axis=0)

        def rest_of_day(state: State) -> Array:
            """The day can always end, which adds nothing."""
            return values(slow, state)[-1].max(where=env.legal(instance, state), initial=0)

        pick_unit = env.return_scale(instance) / env.max_picks(instance)
        patient = (worth[:-1] - worth[-1]) * slow.unit / pick_unit
        patient += jax.vmap(rest_of_day)(at(after, jnp.s_[:-1]))
        patience = jnp.linspace(0, 1, config.subgoals)[:, None]
        targets = (1 - patience) * credit / pick_unit + patience * patient
        each = jax.vmap(self.losses.pick, (0, 0, None, None))
        loss = each(values(live, state, nodes), targets, legal[nodes], config.low.level_weight)
        return {"pick": loss.mean()}

    def _sample(self, key: Array) -> tuple[Instance, Game, Array]:
        game_key, day_key = jax.random.split(key)
        game = self.replay.sample_game(game_key, self.replay.capacity)
        day = jax.random.randint(day_key, (), 0, game.durations.size)
        return self.source.draw(game.instance_key), game, day
