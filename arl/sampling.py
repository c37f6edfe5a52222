"""The dataset on the device, and goals and waypoints drawn from it (Appendix E)."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from jax.typing import ArrayLike

from arl.config import AgentConfig, GoalMix
from arl.encoding import Encoding

# (observations, goals), both [B, D] -> [B] whether the goal is reached.
SuccessRule = Callable[[Array, Array], Array]

_ROWS_FOR_STATISTICS = 100_000
# An entry is scaled by at least this part of the largest deviation, so that mere noise stays small.
_SMALLEST_SPREAD = 0.1
_MOST_STEPS = 200  # An entry that never changes within an episode must not drown all the others.


def checked_observations(observations: ArrayLike, size: int) -> np.ndarray:
    """Converts what a user hands to a policy, and refuses the wrong shape."""
    array = np.asarray(observations, np.float32)
    if array.shape[-1:] != (size,):
        raise ValueError(f"observations and goals must have shape (..., {size}), not {array.shape}")
    return array


class Scaler(struct.PyTreeNode):
    mean: Array  # [D]
    spread: Array  # [D]

    def __call__(self, observations: Array) -> Array:
        return (observations - self.mean) / self.spread


class Dataset(struct.PyTreeNode):
    observations: Array  # [rows, D]
    actions: Array  # [rows, A]
    ends: Array  # [rows] the last row of each row's trajectory
    sources: Array  # the rows that have a successor
    # `rest_to_rest.rests.with_rests` adds these two.
    rests: Array | None = None  # [rows] each row's waypoint, if that is not n steps on
    encoding: Encoding | None = None

    @classmethod
    def on_device(
        cls, observations: np.ndarray, actions: np.ndarray, terminals: np.ndarray
    ) -> "Dataset":
        """`terminals` is true on each trajectory's last row."""
        terminals = np.asarray(terminals, bool)
        last_rows = np.flatnonzero(terminals).astype(np.int32)
        ends = np.repeat(last_rows, np.diff(last_rows, prepend=-1))
        sources = np.flatnonzero(~terminals).astype(np.int32)
        return jax.device_put(cls(observations, actions, ends, sources))  # type: ignore[arg-type]

    def scaler(self, standardise: bool) -> Scaler:
        size = self.observations.shape[1]
        if not standardise:
            return Scaler(jnp.zeros(size), jnp.ones(size))
        sample = self.observations[:: max(len(self.observations) // _ROWS_FOR_STATISTICS, 1)]
        deviation = sample.std(axis=0)
        floor = _SMALLEST_SPREAD * deviation.max() + 1e-6
        return Scaler(sample.mean(axis=0), jnp.maximum(deviation, floor))

    def step_units(self, scaler: Scaler) -> Array:
        """[D] Factors that give every entry of a scaled state the same typical step.

        An entry that changes slowly, such as a position, then outweighs those that come and go
        within a few steps, such as a leg's angle. The slowest entry gets a deviation of 1.
        """
        rows = self.sources[:: max(len(self.sources) // _ROWS_FOR_STATISTICS, 1)]
        before, after = scaler(self.observations[rows]), scaler(self.observations[rows + 1])
        deviation = before.std(axis=0)
        step = jnp.maximum((after - before).std(axis=0), deviation / _MOST_STEPS + 1e-6)
        slowness = deviation / step
        factors = 1 / step / slowness.max()
        # An entry that hardly varies has tiny steps too, and must not be magnified for that.
        return jnp.minimum(factors, factors[slowness.argmax()])


class Rows(struct.PyTreeNode):
    """The rows of the dataset that make up one batch. Each field is [B]."""

    state: Array
    value_goal: Array
    value_next: Array  # k steps on, or the value goal if that comes first
    low_goal: Array
    low_waypoint: Array  # n steps on
    actor_goal: Array
    high_waypoint: Array  # n steps on, or the actor's goal if that comes first
    lookahead: Array  # `lookahead` steps on, or the actor's goal if that comes first
    key: Array  # for a loss that draws noise


class Batch(struct.PyTreeNode):
    """The scaled states [B, D] at the `Rows` of the same names, with actions and successes."""

    state: Array
    action: Array
    next_state: Array
    value_goal: Array
    value_next: Array
    value_success: Array  # [B]
    low_goal: Array
    low_success: Array  # [B]
    low_waypoint: Array
    actor_goal: Array
    high_waypoint: Array
    lookahead: Array
    lookahead_steps: Array  # [B]
    jittered_state: Array  # The state, moved by as much as another row moves in `jitter` steps
    next_actions: Array  # [B, `rests.chunk`, A] beginning with `action`
    low_waypoint_steps: Array  # [B]
    key: Array


def draw_goals(
    mix: GoalMix, discount: float, dataset: Dataset, rows: Array, uniforms: Array, anywhere: Array
) -> tuple[Array, Array]:
    """Draws goals. Also returns the last row on the way to each: itself, or the trajectory's end.

    Args:
      uniforms: [2, B] on [0, 1).
      anywhere: [B] uniformly random rows.
    """
    kind, quantile = uniforms
    room = dataset.ends[rows] - rows
    beyond_next = jnp.log1p(-quantile) / jnp.log(discount) if mix.geometric else quantile * room
    later = rows + 1 + jnp.minimum(beyond_next, room - 1).astype(rows.dtype)
    on_trajectory = jnp.where(kind < mix.current, rows, later)
    is_random = kind >= 1 - mix.random
    goals = jnp.where(is_random, anywhere, on_trajectory)
    return goals, jnp.where(is_random, dataset.ends[rows], goals)


def draw_rows(config: AgentConfig, dataset: Dataset, key: Array) -> Rows:
    """Draws the states of a batch, and for each its three goals and two waypoints."""
    row_key, uniform_key = jax.random.split(key)
    limits = jnp.array([len(dataset.sources)] + 3 * [len(dataset.ends)])[:, None]
    source, *anywhere = jax.random.randint(row_key, (4, config.batch), 0, limits)
    uniforms = jax.random.uniform(uniform_key, (3, 2, config.batch))
    rows = dataset.sources[source]
    low_discount = config.discount if config.low_goals_use_high_discount else config.low_discount
    mixes = (config.value_goals, config.low_value_goals, config.actor_goals)
    discounts = (config.discount, low_discount, config.discount)
    (value_goal, value_limit), (low_goal, _), (actor_goal, actor_limit) = (
        draw_goals(mixes[i], discounts[i], dataset, rows, uniforms[i], anywhere[i])
        for i in range(3)
    )
    waypoint, value_next = rows + config.waypoint_steps, rows + config.value_steps
    if dataset.rests is not None and config.agent != "iql":
        waypoint = value_next = dataset.rests[rows]
    return Rows(
        state=rows,
        value_goal=value_goal,
        value_next=jnp.minimum(value_next, value_limit),
        low_goal=low_goal,
        low_waypoint=jnp.minimum(waypoint, dataset.ends[rows]),
        actor_goal=actor_goal,
        high_waypoint=jnp.minimum(waypoint, actor_limit),
        lookahead=jnp.minimum(rows + config.lookahead, actor_limit),
        key=jax.random.fold_in(key, 2),
    )


def gather(
    config: AgentConfig, rule: SuccessRule | None, dataset: Dataset, scaler: Scaler, rows: Rows
) -> Batch:
    """Reads a batch and labels its successes. Without a rule, only a goal's own row reaches it."""

    def is_at(row: Array, goal: Array) -> Array:
        if rule is None or config.reward.by_index:
            return row == goal
        return rule(dataset.observations[row], dataset.observations[goal])

    def success(goal: Array) -> Array:
        now = is_at(rows.state, goal)
        return now | is_at(rows.state + 1, goal) if config.reward.at_next_state else now

    def scaled(row: Array) -> Array:
        return scaler(dataset.observations[row])

    other = jnp.roll(rows.state, 1)
    jitter = scaled(jnp.minimum(other + config.jitter, dataset.ends[other])) - scaled(other)
    return Batch(
        state=scaled(rows.state),
        action=dataset.actions[rows.state],
        next_state=scaled(rows.state + 1),
        value_goal=scaled(rows.value_goal),
        value_next=scaled(rows.value_next),
        value_success=success(rows.value_goal),
        low_goal=scaled(rows.low_goal),
        low_success=success(rows.low_goal),
        low_waypoint=scaled(rows.low_waypoint),
        actor_goal=scaled(rows.actor_goal),
        high_waypoint=scaled(rows.high_waypoint),
        lookahead=scaled(rows.lookahead),
        lookahead_steps=rows.lookahead - rows.state,
        jittered_state=scaled(rows.state) + jitter if config.jitter else scaled(rows.state),
        next_actions=dataset.actions[rows.state[:, None] + jnp.arange(config.rests.chunk)],
        low_waypoint_steps=rows.low_waypoint - rows.state,
        key=rows.key,
    )
