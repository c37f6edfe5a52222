"""Training on the probe. Compiling is most of its cost, so runs share their programs."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np

from envs import NO_PICK, play_world
from envs.support.compiling import quick_jit
from envs.support.validation import flatten
from experiments.configs import aim
from experiments.goalzero_runs.config import make_run_config
from goalzero import make_agent, make_policy
from tests.goalzero.probes import Market, Stalls

LATE_MARKET = Market(horizon=3, budget=6, market_day=2)
BEST_SIX_OF_16 = sum(range(11, 17)) / 17  # the mean of uniform order statistics

_LOSS_WEIGHTS = ("pull_weight", "push_weight", "order_weight")
_SMALL = {
    "train.epochs": 60,
    "high.encoder.layers": 0,
    "high.subgoals": 4,
    "high.unroll": 1,
    "high.updates": 16,
    "search.simulations": 16,
    "low.torso.layers": 0,
    "low.torso.reach_hops": 0,
    "low.target_rate": 0.1,
    "low.updates": 16,
}


def configure(preset, changes, agent="", presets=aim):
    """A preset with those of the changes that its agent has a field for."""
    config = presets.get_config(preset, agent)
    fields = dict(flatten(config.to_dict()))
    config.update_from_flattened_dict({k: v for k, v in changes.items() if k in fields})
    return make_run_config(config.to_dict())


def small(agent="goalzero", variant="", changes=None):
    preset = "+".join(filter(None, ["paper-small", variant]))
    return configure(preset, _SMALL | (changes or {}), agent)


@functools.cache
def train(config, market_day=2, seed=0):
    """The weights after the last epoch."""
    # Not jitted, `init` reuses its kernels from one agent to the next.
    start = make_agent(LATE_MARKET, config).init(jax.random.key(seed), Stalls())
    geometry = vars(config.geometry) if config.agent == "goalzero" else {}
    loss_weights = {name: value for name, value in geometry.items() if name in _LOSS_WEIGHTS}
    return _training(_without_loss_weights(config))(start, market_day, loss_weights)


def outcome(config, weights, market_day=2):
    """The mean picks of each day, and the mean return."""
    episodes = _playing(_without_loss_weights(config))(weights, market_day)
    return (episodes.picks != NO_PICK).sum(axis=2).mean(axis=0), episodes.rewards.sum(axis=1).mean()


def noisy_weights(env, config, source=None):
    """Heads start at zero, which would make every decision the same."""
    key, source = jax.random.key(0), source or env.instances()
    shapes = jax.eval_shape(lambda: make_agent(env, config).init_weights(key, source.draw(key)))
    random = np.random.default_rng(0)
    return jax.tree.map(lambda leaf: jnp.float32(random.normal(0, 0.3, leaf.shape)), shapes)


@functools.cache
def _training(config):
    def run(start, market_day, loss_weights):
        traced = config
        if loss_weights:
            traced = _unchecked(config, geometry=_unchecked(config.geometry, **loss_weights))
        agent = make_agent(_unchecked(LATE_MARKET, market_day=market_day), traced)
        epochs = config.train.epochs
        return jax.lax.scan(lambda s, _: agent.step(s, Stalls()), start, length=epochs)[0].weights

    return quick_jit(run)


@functools.cache
def _playing(config):
    def run(weights, market_day):
        env = _unchecked(LATE_MARKET, market_day=market_day)
        play = functools.partial(play_world, env, make_policy(env, config, weights), Stalls())
        return jax.lax.map(play, jax.random.split(jax.random.key(1), 64))

    return quick_jit(run)


def _without_loss_weights(config):
    if config.agent != "goalzero":
        return config
    geometry = dataclasses.replace(config.geometry, **dict.fromkeys(_LOSS_WEIGHTS, 0.0))
    return dataclasses.replace(config, geometry=geometry)


def _unchecked(settings, **changes):
    """Settings that hold traced values, which their validation would refuse."""
    changed = object.__new__(type(settings))
    vars(changed).update(vars(settings) | changes)
    return changed
