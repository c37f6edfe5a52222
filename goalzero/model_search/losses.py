"""What the dynamics learn from real games, and what the low level learns from the dynamics."""

import jax
import jax.numpy as jnp
from jax import Array

from envs.base import NO_PICK, Env, Instance, State
from goalzero.core.agent import Metrics
from goalzero.core.replay import Game, at
from goalzero.model_search.dynamics import gaussian_loss
from goalzero.model_search.model import Model, Observed, observe

_REWARD_RESOLUTION = 0.04  # The deviation of the reward's Gaussian loss, in the value head's unit.


def replay_picks(env: Env, instance: Instance, game: Game) -> tuple[Array, State, State, State]:
    """The day of each of a game's picks, the states before and after it, and the afterstates."""
    ends = jnp.cumsum(game.durations)
    indices = jnp.arange(game.picks.size)
    days = jnp.minimum(jnp.sum(ends <= indices[:, None], axis=1), env.horizon - 1)

    def pick(latest: State, turn: tuple[Array, Array]) -> tuple[State, tuple[State, State]]:
        day, node = turn
        before = at(latest, day)
        after = env.pick(instance, before, node)
        return jax.tree.map(lambda old, new: old.at[day].set(new), latest, after), (before, after)

    afterstates, pairs = jax.lax.scan(pick, game.states, (days, game.picks))
    return days, *pairs, afterstates


def dynamics_terms(env: Env, instance: Instance, model: Model, game: Game, unit: float) -> Metrics:
    """The errors of the dynamics over one whole game, whose rewards are in multiples of `unit`.

    A pick's reward is never observed. It is learned from the sums that make up the days' rewards.
    """
    dynamics = model.network.dynamics
    days, *states = replay_picks(env, instance, game)
    observe_each = jax.vmap(lambda state: observe(env, instance, state)[1])
    before, after, afterstates, mornings = map(observe_each, (*states, game.states))

    def pick_error(before: Observed, node: Array, after: Observed) -> tuple[Array, Array]:
        change, reward = dynamics.pick(model.features(before), node)
        real = model.change_between(before, after)
        nodes = gaussian_loss(change.nodes, real.nodes).sum()
        return nodes + gaussian_loss(change.globals, real.globals), reward

    def night_error(afterstate: Observed, morning: Observed) -> Array:
        night = dynamics.night(model.features(afterstate))
        return -night.log_likelihood(model.change_between(afterstate, morning))

    made = game.picks != NO_PICK
    pick_errors, pick_rewards = jax.vmap(pick_error)(before, game.picks, after)
    # The state after the last night is not stored, and is never needed.
    night_errors = jax.vmap(night_error)(at(afterstates, slice(-1)), at(mornings, slice(1, None)))
    idle_rewards = jax.vmap(lambda state: dynamics.idle_reward(model.features(state)))(mornings)
    rewards = idle_rewards.at[days].add(jnp.where(made, pick_rewards, 0.0))
    errors = rewards - game.rewards / unit
    return {
        "pick_change": jnp.sum(pick_errors, where=made) / env.horizon,
        "night_change": night_errors.sum() / env.horizon,
        "reward": 0.5 * jnp.mean((errors / _REWARD_RESOLUTION) ** 2),
        "error/reward": unit * jnp.abs(errors).mean(),
    }


def pick_targets(model: Model, key: Array, state: Observed, nodes: Array) -> Array:
    """[subgoals, C] The low level's targets for the candidate `nodes`, imagined in the model.

    The first subgoal values a pick by what it earns today. The last one also counts what the pick
    does to the rest of today and to later days. Any others lie between the two.
    """
    config = model.network.config
    patient, per_pick = jnp.int32(config.high.subgoals - 1), picks_per_unit(model)
    afterstates, rewards = jax.vmap(model.pick, (None, 0))(state, nodes)
    with_baseline = jax.tree.map(lambda own, one: jnp.append(own, one[None], 0), afterstates, state)
    nights = config.low.credit_samples
    later = jax.vmap(lambda each: model.afterstate_value(key, each, nights))(with_baseline)

    def rest_of_day(afterstate: Observed) -> Array:
        """The day's other picks add at least 0, since the day can always end."""
        return model.pick_values(afterstate, patient).max(where=model.legal(afterstate), initial=0)

    future = per_pick * (later[:-1] - later[-1]) + jax.vmap(rest_of_day)(afterstates)
    return per_pick * rewards + jnp.linspace(0, 1, config.high.subgoals)[:, None] * future


def picks_per_unit(model: Model) -> float:
    """The low level's values count in average picks, which keeps them near 1 in any problem."""
    return model.network.config.high.reward_unit * model.max_picks
