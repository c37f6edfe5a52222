"""Phase 1 of Algorithm 1: a batch of games, played with exploration."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Env, Instance, Instances, State
from envs.support.batching import map_batch
from goalzero.acting.decisions import Execute, budget_logits, choose_subgoals, even_choice
from goalzero.config import GoalZeroConfig
from goalzero.learning.losses import chordal_distance, entropy
from goalzero.learning.replay import Choice, Decision, Game
from goalzero.learning.shaping import summarise
from goalzero.learning.training import Metrics, TrainState, budgets_by_day
from goalzero.networks.world_model import WorldModel

# (key, instances, mornings) -> each game's decision, and figures to report.
Decide = Callable[[Array, Instance, State], tuple[Choice, Metrics]]


def self_play(
    env: Env,
    config: GoalZeroConfig,
    execute: Execute,
    decide: Decide,
    source: Instances,
    key: Array,
    epoch: Array,
) -> tuple[Game, Metrics]:
    """Plays `train.games` games in step, so that each day's searches run as one batch."""
    count, epsilon = config.train.games, config.low.epsilon_in(epoch)
    instance_keys, instances, chances, days_key = draw_worlds(
        env, source, key, count, twins=config.learns_pace
    )

    def execute_day(
        key: Array, instance: Instance, chance: Array, morning: State, decision: Choice
    ) -> tuple[State, Array, Array, Array]:
        picks = execute(instance, morning, decision.subgoal, decision.budget, (key, epsilon))
        state, reward = env.end_day(instance, env.pick_all(instance, morning, picks), chance)
        return state, picks, env.pick_rewards(instance, morning, picks, chance), reward

    def day(mornings: State, key: Array) -> tuple[State, tuple]:
        decide_key, pick_key = jax.random.split(key)
        decisions, metrics = decide(decide_key, instances, mornings)
        states, *outcome = map_batch(
            execute_day, jax.random.split(pick_key, count), instances, chances, mornings, decisions
        )
        return states, (mornings, decisions, *outcome, metrics)

    start = jax.vmap(env.reset)(instances)
    _, (*days, metrics) = jax.lax.scan(day, start, jax.random.split(days_key, env.horizon))
    record = functools.partial(record_game, config.train.discount)
    games = jax.vmap(record, in_axes=(0, 1, 1, 1, 1, 1))(instance_keys, *days)
    metrics = jax.tree.map(jnp.mean, metrics) | budgets_by_day(games.durations)
    return games, metrics | {
        "train/return": days[-1].sum(axis=0).mean(),
        "train/picks": games.durations.sum(axis=1).mean(),
        "train/epsilon": epsilon,
    }


def draw_worlds(
    env: Env, source: Instances, key: Array, count: int, twins: bool = False
) -> tuple[Array, Instance, Array, Array]:
    """The instances' keys, the instances, their chances, and a key to play them with."""
    instance_key, chance_key, play_key = jax.random.split(key, 3)
    worlds = jnp.arange(count) // 2 if twins else slice(None)
    instance_keys = jax.random.split(instance_key, count)[worlds]
    instances = jax.vmap(source.draw)(instance_keys)
    chances = jax.vmap(env.draw_chance)(jax.random.split(chance_key, count)[worlds], instances)
    return instance_keys, instances, chances, play_key


def record_game(
    discount: float,
    instance_key: Array,
    mornings: State,
    decisions: Choice,
    picks: Array,
    shares: Array,
    rewards: Array,
) -> Game:
    """Packs one game from its days' picks and their shares [T, max_picks], and rewards [T]."""
    room = picks.shape[1]
    made, order = picks != NO_PICK, jnp.arange(room)
    durations = made.sum(axis=1)
    ends = jnp.cumsum(durations)
    slots = jnp.where(made, (ends - durations)[:, None] + order, room)
    # What no pick of the day brought (older seeds, idle days) goes to the latest pick.
    unclaimed = rewards - shares.sum(axis=1)
    latest = jnp.where(ends > 0, ends - 1, room)
    pick_rewards = jnp.zeros(room).at[slots].set(shares, mode="drop")
    day_rewards = shares @ discount**order + unclaimed * discount ** jnp.maximum(durations - 1, 0)
    return Game(
        instance_key=instance_key,
        mornings=mornings,
        decisions=decisions,
        durations=durations,
        rewards=day_rewards,
        picks=jnp.full(room, NO_PICK).at[slots].set(picks, mode="drop"),
        pick_rewards=pick_rewards.at[latest].add(unclaimed, mode="drop"),
    )


def blank_game(env: Env, key: Array, instance: Instance, decision: Choice) -> Game:
    """A game without picks, of the shapes that `self_play` gives."""
    state = env.reset(instance)
    picks = jnp.full(env.max_picks(instance), NO_PICK)
    day = (state, decision, picks, jnp.zeros(picks.shape), jnp.float32(0))
    days = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, (env.horizon, *jnp.shape(leaf))), day)
    return record_game(1.0, key, *days)


def decide_exploring(
    env: Env,
    model: WorldModel,
    training: TrainState,
    key: Array,
    instances: Instance,
    mornings: State,
) -> tuple[Decision, Metrics]:
    config, shaping, epoch = model.config, training.shaping, training.epoch
    search_key, rival_key, detour_key, budget_key = jax.random.split(key, 4)
    latents = map_batch(lambda *pair: model.encode(env.observe(*pair)), instances, mornings)
    days_left = env.days_left(mornings)
    plan = choose_subgoals(env, model, search_key, latents, days_left, epoch)
    subgoals = config.high.subgoals
    rivals = (plan.subgoal + jax.random.randint(rival_key, days_left.shape, 1, subgoals)) % subgoals
    detours = jax.random.bernoulli(detour_key, config.search.detours, days_left.shape)
    pairs = jnp.stack([plan.subgoal, rivals], axis=1)
    pairs = jnp.where(detours[:, None], pairs[:, ::-1], pairs)
    chosen, rivals = pairs.T

    def draw_budgets(
        key: Array, instance: Instance, state: State, latent: Array, pair: Array
    ) -> Array:
        logits = jax.vmap(lambda z: budget_logits(env, model, instance, state, latent, z))(pair)
        drawn = jax.random.categorical(key, logits)
        drawn = jnp.where(epoch < config.budget.warmup_epochs, env.even_budget(state), drawn)
        # A day lasts until its budget or the legal nodes run out, so the rival's duration is known
        # without playing its branch.
        return jnp.minimum(drawn, env.most_picks_today(instance, state))

    keys = jax.random.split(budget_key, len(latents))
    budget, rival_picks = jax.vmap(draw_budgets)(keys, instances, mornings, latents, pairs).T
    summaries = jax.vmap(functools.partial(summarise, env))(instances, mornings)
    value = shaping.value_from_model(plan.value, summaries)
    decisions = Decision(
        chosen, budget, plan.policy, value, summaries, detours, rivals, rival_picks
    )
    if config.search.kind == "dqn":
        return decisions, {}
    imagined = model.next_latent(latents, chosen)
    imagined_value = jnp.where(days_left > 1, model.value(imagined), 0.0)
    value_change = shaping.unit * (imagined_value - model.value(latents))
    return decisions, {
        "geometry/latent_distance": chordal_distance(latents, imagined),
        "geometry/value_change": jnp.abs(value_change),
        "policy/entropy": entropy(model.policy_logits(latents)),
        "search/entropy": jax.scipy.special.entr(plan.policy).sum(axis=-1),
    }


def even_decision(env: Env, config: GoalZeroConfig, state: State) -> Decision:
    subgoal, budget = even_choice(env, config, state)
    return Decision(
        subgoal=subgoal,
        budget=budget,
        policy=jnp.ones(1),
        value=jnp.float32(0),
        summary=jnp.zeros(1),
        detour=jnp.bool_(False),
        rival=subgoal,
        rival_duration=budget,
    )
