"""Phase 2 of Algorithm 1: the high level's loss on samples from replay."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from envs.base import Env, Instance, Instances, State
from envs.instances import Drawn
from envs.support.batching import map_batch, map_keys
from goalzero.acting.decisions import budget_logits
from goalzero.config import GoalZeroConfig
from goalzero.learning.encoding import Encoding, States
from goalzero.learning.losses import Losses, chordal_distance, imagine, n_step_returns
from goalzero.learning.replay import Decision, Game, at, recall_pick, sample_pick_index
from goalzero.learning.training import Metrics, TrainState, weighted_sum
from goalzero.networks import two_hot
from goalzero.networks.layers import Params
from goalzero.networks.world_model import WorldModel

# A sample from this holds its instance's key, so that one loop can draw all the instances.
_KEYS = Drawn(lambda key: key)


class Unroll(struct.PyTreeNode):
    """Consecutive days of a game, in the model's units. Arrays are [days]."""

    instance: Instance
    mornings: State
    decisions: Decision
    durations: Array
    rewards: Array
    returns: Array
    next_values: Array  # from the next morning's search
    inside: Array  # false after the last day


@dataclasses.dataclass(frozen=True)
class HighLoss:
    env: Env
    network: WorldModel
    losses: Losses
    training: TrainState
    source: Instances

    def __call__(self, weights: Params, targets: Params, key: Array) -> tuple[Array, Metrics]:
        """The weighted sum, and its terms by name."""
        config, geometry = self.network.config, self.network.config.geometry
        model, slow = self.network.bind(weights), self.network.bind(targets)
        frozen = self.network.bind(jax.lax.stop_gradient(weights))
        each = self._model_free_terms if config.search.kind == "dqn" else self._model_terms
        terms = jax.tree.map(jnp.mean, each(model, slow, frozen, key))
        scales: dict[str, float | Array] = {
            "value": config.high.value_weight,
            "consistency": config.high.consistency_weight,
            "pull": geometry.pull_weight,
            "push": geometry.push_weight,
            "order": geometry.order_weight,
            "margin": geometry.margin_decay,
            "actor": jnp.where(self.training.epoch < config.budget.warmup_epochs, 0.0, 1.0),
        }
        return weighted_sum(terms, scales), terms

    def _model_terms(
        self, model: WorldModel, slow: WorldModel, frozen: WorldModel, key: Array
    ) -> Metrics:
        config, replay = model.config, self.training.replay
        unroll_key, pick_key, fresh_key = jax.random.split(key, 3)
        sample = functools.partial(sample_unroll, self.env, config, self.training, _KEYS)
        unrolls = map_keys(
            lambda key: sample(key, replay.capacity, config.high.unroll + 1),
            unroll_key,
            config.high.batch,
        )
        days = map_keys(
            lambda key: sample(key, config.train.games, 1), fresh_key, config.budget.batch
        )
        games, picks = map_keys(self._sample_pick, pick_key, config.geometry.pull_batch)

        keys = [unrolls.instance, days.instance, games.instance_key]
        encoding, (of_unrolls, of_days, of_games) = Encoding.of(self.env, self.source, keys)
        first = _first_like(days)
        unrolls = unrolls.replace(instance=at(encoding.instances, of_unrolls))
        days = days.replace(instance=at(encoding.instances, of_days))
        steps = map_batch(self._step, at(encoding.instances, of_games), games, picks)

        paths = States(of_unrolls, unrolls.mornings, unrolls.inside)
        mornings = States(of_days, days.mornings, (first == jnp.arange(len(first)))[:, None])
        pairs = States(of_games, steps, jnp.ones(steps.day.shape, bool))
        if config.budget.apart:  # no gradient comes back, which spares the encoder much work
            (roots,) = encoding.every(model, paths.part(slice(1)))
            futures, fresh, ends = encoding.wanted(
                frozen, paths.part(slice(1, None)), mornings, pairs
            )
        else:
            roots, fresh = encoding.every(model, paths.part(slice(1)), mornings)
            futures, ends = encoding.wanted(frozen, paths.part(slice(1, None)), pairs)
        # Nearly all picks move the latent by less than the cap, and so need no backward pass.
        pulled = jnp.any(jax.vmap(jax.grad(self._pull))(ends) != 0, axis=-1)
        ends = encoding.with_gradient(model, pairs._replace(wanted=pulled), ends)
        return (
            jax.vmap(functools.partial(self._unroll_terms, model))(unrolls, roots[:, 0], futures)
            | jax.vmap(functools.partial(self._budget_terms, model, slow))(days, fresh[first, 0])
            | {"pull": jax.vmap(self._pull)(ends)}
        )

    def _pull(self, pair: Array) -> Array:
        return self.losses.pull(pair[0], pair[1], self.network.config.geometry.cap)

    def _model_free_terms(
        self, model: WorldModel, slow: WorldModel, frozen: WorldModel, key: Array
    ) -> Metrics:
        """Variant F: Q-learning over subgoals on the whole buffer, with the usual budget actor."""
        config = model.config

        def encode(model: WorldModel, days: Unroll, index: int) -> Array:
            return model.encode(self.env.observe(days.instance, at(days.mornings, index)))

        def q_learning(key: Array) -> Array:
            days = self._sample(key, self.training.replay.capacity, 2)
            following = slow.critic(encode(slow, days, 1), jnp.arange(config.high.subgoals))
            target = days.rewards[0] + config.train.discount * days.inside[1] * following.max()
            value = model.critic(encode(model, days, 0), days.decisions.subgoal[0])
            return self.losses.value(value, target)

        def actor(key: Array) -> Array:
            day = self._sample(key, config.train.games, 1)
            latent = encode(frozen if config.budget.apart else model, day, 0)
            return self._budget_terms(model, slow, day, latent)["actor"]

        critic_key, actor_key = jax.random.split(key)
        return {
            "critic": map_keys(q_learning, critic_key, config.high.batch),
            "actor": map_keys(actor, actor_key, config.budget.batch),
        }

    def _unroll_terms(
        self, model: WorldModel, unroll: Unroll, root: Array, encoded: Array
    ) -> Metrics:
        """MuZero's losses along an imagined path, and push and order at its real start.

        `root` is the first morning's latent, and `encoded` holds those of the later ones.
        """
        decisions, unit = unroll.decisions, self.training.shaping.unit
        latents = imagine(model.next_latent, root, decisions.subgoal[:-1])

        def over_days(terms: Array) -> Array:
            combine = jnp.mean if model.config.high.errors == "mean" else jnp.sum
            return combine(terms * unroll.inside[-len(terms) :])

        value_scale, reward_scale = self._error_scales(unroll.instance)

        reward_logits = model.reward_logits(latents, decisions.subgoal)
        pair = jnp.stack([decisions.subgoal[0], decisions.rival[0]])
        displacements = chordal_distance(root, model.next_latent(root, pair))
        margins = subgoal_margins(self.env, model, pair)
        durations = jnp.stack([unroll.durations[0], decisions.rival_duration[0]])
        return {
            "policy": over_days(self.losses.policy(model.policy_logits(latents), decisions.policy)),
            "value": value_scale
            * over_days(self.losses.value(model.value(latents), unroll.returns)),
            "reward": reward_scale
            * over_days(jax.vmap(self.losses.reward)(reward_logits, unroll.rewards)),
            "consistency": over_days(self.losses.consistency(latents[1:], encoded)),
            "push": self.losses.push(displacements[0], margins[0]),
            "order": self.losses.order(displacements + margins, durations),
            "margin": margins[0] ** 2,
            # At the real morning, in the problem's units.
            "error/value": unit * jnp.abs(model.value(root) - unroll.returns[0]),
            "error/reward": unit
            * jnp.abs(two_hot.from_logits(reward_logits[0]) - unroll.rewards[0]),
        }

    def _error_scales(self, instance: Instance) -> tuple[Array | float, Array | float]:
        """For the value and the reward: from half a squared error to what `high.errors` asks."""
        high, unit = self.network.config.high, self.training.shaping.unit
        if high.errors == "mean":
            return 1.0, 1.0
        sizes = (
            (1, 1) if high.errors == "raw" else (self.env.return_scale(instance), self.env.budget)
        )
        value, reward = (2 * (unit / size) ** 2 for size in sizes)
        return value, reward if high.reward_bins == 1 else 1.0

    def _budget_terms(
        self, model: WorldModel, slow: WorldModel, day: Unroll, latent: Array
    ) -> Metrics:
        """Appendix G, on one day."""
        config, budget, epoch = model.config, model.config.budget, self.training.epoch
        bonus = (
            budget.entropy + (budget.final_entropy - budget.entropy) * epoch / config.train.epochs
        )
        state, decision = at((day.mornings, day.decisions), 0)
        return_ = day.rewards[0] + config.train.discount * day.next_values[0]
        logits = budget_logits(self.env, model, day.instance, state, latent, decision.subgoal)
        advantage = return_ - slow.critic(latent, decision.subgoal)
        unit = self.training.shaping.unit if budget.apart else 1.0
        return {
            "actor": self.losses.actor(logits, decision.budget, unit * advantage, bonus),
            "critic": self.losses.value(model.critic(latent, decision.subgoal), return_),
        }

    def _sample(self, key: Array, latest: int, length: int) -> Unroll:
        config = self.network.config
        return sample_unroll(self.env, config, self.training, self.source, key, latest, length)

    def _sample_pick(self, key: Array) -> tuple[Game, Array]:
        replay, (game_key, pick_key) = self.training.replay, jax.random.split(key)
        game = replay.sample_game(game_key, replay.capacity)
        return game, sample_pick_index(pick_key, game)

    def _step(self, instance: Instance, game: Game, index: Array) -> State:
        """[2] The states before and after one pick."""
        pick = recall_pick(self.env, instance, game, index)
        after = self.env.pick(instance, pick.state, pick.node)
        return jax.tree.map(lambda *both: jnp.stack(both), pick.state, after)


def _first_like(days: Unroll) -> Array:
    """[B] For each sample, the first one of the same game and day."""
    names = jnp.append(days.instance, days.mornings.day.astype(days.instance.dtype), axis=1)
    return (names[:, None] == names).all(axis=-1).argmax(axis=1)


def sample_unroll(
    env: Env,
    config: GoalZeroConfig,
    training: TrainState,
    source: Instances,
    key: Array,
    latest: int,
    length: int,
    td_steps: int | None = None,
) -> Unroll:
    """`length` days from a random morning of one of the `latest` games."""
    game_key, day_key = jax.random.split(key)
    game, shaping = training.replay.sample_game(game_key, latest), training.shaping
    rewards = shaping.rewards_to_model(game.rewards, game.decisions.summary, config.train.discount)
    values = shaping.value_to_model(game.decisions.value, game.decisions.summary)
    steps, discount = td_steps or config.high.td_steps, config.train.discount
    returns = n_step_returns(rewards, values, game.decisions.detour, steps, discount)
    days = jax.random.randint(day_key, (), 0, env.horizon) + jnp.arange(length)
    chosen = jnp.minimum(days, env.horizon - 1)
    return Unroll(
        instance=source.draw(game.instance_key),
        mornings=at(game.mornings, chosen),
        decisions=at(game.decisions, chosen),
        durations=game.durations[chosen],
        rewards=rewards[chosen],
        returns=returns[chosen],
        next_values=jnp.append(values[1:], 0.0)[chosen],
        inside=days < env.horizon,
    )


def subgoal_margins(env: Env, model: WorldModel, subgoals: Array) -> Array:
    geometry = model.config.geometry
    if geometry.fixed_margin:
        return jnp.full(subgoals.shape, geometry.cap * env.budget / env.horizon)
    return model.margin(subgoals)
