"""How Director's manager and worker learn: actor-critics on days that the world model imagines."""

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array
from jax.lax import stop_gradient

from envs.base import Env, State
from goalzero.baselines.director_networks import Behaviour, coding_error, draw_code
from goalzero.baselines.step_model import StepModel
from goalzero.baselines.steps import advance_clock
from goalzero.core import losses, two_hot
from goalzero.core.agent import Metrics
from goalzero.core.layers import IMPOSSIBLE


class Start(struct.PyTreeNode):
    """A real state to imagine from."""

    latent: Array
    clock: State
    picks_left: Array  # What today's budget still allows.
    nodes: Array  # [C, width] The embeddings of some nodes.
    open: Array  # [C] Which of them can be picked.


class Dream(struct.PyTreeNode):
    """One imagined rollout. Its arrays are [steps]."""

    latents: Array  # The latent before each step.
    next_latents: Array
    codes: Array
    deciding: Array  # True if the manager chose the code at this step.
    open: Array  # [steps, C]
    slots: Array  # The worker's choice among the nodes.
    picking: Array  # False if the step ended the day.
    rewards: Array
    running: Array  # False after the last day.
    goes_on: Array  # True if the episode continues after this step.
    picks_on: Array  # True if the day has more picks after this step.


def dream(env: Env, model: StepModel, behaviour: Behaviour, start: Start, key: Array) -> Dream:
    """Follows the even schedule. The manager decides at the start, and each morning."""

    def step(carry: tuple[Start, Array, Array], key: Array) -> tuple[tuple, Dream]:
        (now, code, deciding), (code_key, slot_key) = carry, jax.random.split(key)
        code = jnp.where(deciding, draw_code(code_key, behaviour.manager_logits(now.latent)), code)
        logits = behaviour.worker_logits(now.latent, behaviour.decode(code), now.nodes)
        slot = jax.random.categorical(slot_key, jnp.where(now.open, logits, IMPOSSIBLE))
        running = env.days_left(now.clock) > 0
        picking = (now.picks_left > 0) & now.open.any() & running
        action = jnp.where(picking, now.nodes[slot], model.end_day)
        clock = advance_clock(now.clock, picking)
        taken = picking & env.picks_each_node_once & (jnp.arange(now.open.size) == slot)
        following = now.replace(
            latent=model.next_latent(now.latent, action),
            clock=clock,
            picks_left=jnp.where(picking, now.picks_left - 1, env.even_budget(clock)),
            open=now.open & ~taken,
        )
        return (following, code, ~picking), Dream(
            latents=now.latent,
            next_latents=following.latent,
            codes=code,
            deciding=deciding & running,
            open=now.open,
            slots=slot,
            picking=picking,
            rewards=two_hot.from_logits(model.reward_logits(now.latent, action)),
            running=running,
            goes_on=env.days_left(clock) > 0,
            picks_on=picking & (following.picks_left > 0),
        )

    director = behaviour.config.director
    steps = director.days_imagined * (max(env.budget // env.horizon, 1) + 1)
    first = (start, jnp.zeros((director.codes, director.classes)), jnp.bool_(True))
    return jax.lax.scan(step, first, jax.random.split(key, steps))[1]


def behaviour_terms(
    behaviour: Behaviour, target: Behaviour, start: Start, dreams: Dream, key: Array
) -> Metrics:
    """The losses of both actor-critics on dreams [rollouts, steps] from one start.

    `target` has the target weights, and no gradient reaches it or the dreams.
    """
    config, director = behaviour.config, behaviour.config.director
    returns = jax.vmap(losses.lambda_returns, (0, 0, 0, None))
    novelty = coding_error(target, key, dreams.next_latents)
    manager_returns = returns(
        dreams.rewards + director.novelty_weight * novelty / dreams.rewards.shape[1],
        jnp.where(dreams.goes_on, config.train.discount, 0),
        target.manager_value(dreams.next_latents),
        director.td_lambda,
    )
    goals = stop_gradient(behaviour.decode(dreams.codes))
    # Director's max-cosine reward, for vectors of equal length.
    nearness = jnp.sum(goals * dreams.next_latents, axis=-1)
    worker_returns = returns(
        nearness + director.task_weight * dreams.rewards,
        jnp.where(dreams.picks_on, config.train.discount, 0),
        target.worker_value(dreams.next_latents, goals),
        director.td_lambda,
    )
    worker_logits = jax.vmap(jax.vmap(behaviour.worker_logits, (0, 0, None)), (0, 0, None))(
        dreams.latents, goals, start.nodes
    )
    manager_values = behaviour.manager_value(dreams.latents)
    worker_values = behaviour.worker_value(dreams.latents, goals)

    def actor(logits: Array, choices: Array, advantages: Array, counted: Array) -> Array:
        each = jnp.vectorize(losses.actor_loss, signature="(n),(),(),()->()")
        return _mean(each(logits, choices, advantages, director.entropy), counted)

    return {
        "manager": actor(
            behaviour.manager_logits(dreams.latents),
            dreams.codes.argmax(axis=-1),
            _standardise(manager_returns - manager_values, dreams.deciding)[..., None],
            dreams.deciding[..., None],
        ),
        "manager_critic": _mean(losses.value_loss(manager_values, manager_returns), dreams.running),
        "worker": actor(
            jnp.where(dreams.open, worker_logits, IMPOSSIBLE),
            dreams.slots,
            _standardise(worker_returns - worker_values, dreams.picking),
            dreams.picking,
        ),
        "worker_critic": _mean(losses.value_loss(worker_values, worker_returns), dreams.picking),
    }


def _mean(values: Array, counted: Array) -> Array:
    return jnp.sum(jnp.where(counted, values, 0.0)) / jnp.maximum(counted.sum(), 1)


def _standardise(advantages: Array, counted: Array) -> Array:
    """Rollouts from one start are each other's baseline at each step, and share one scale."""
    centred = advantages - advantages.mean(axis=0)
    return centred / jnp.sqrt(_mean(centred**2, counted) + 1e-8)
