"""Returns on the fixed validation and test worlds."""

from collections.abc import Callable
from functools import partial

import jax
import numpy as np

from envs import Env, Instances, Policy, Split, play_world
from envs.contract import check_rewards
from envs.episodes import count_nodes, open_world, split_key, world_key
from envs.support.batching import map_batch
from envs.support.compiling import quick_jit
from envs.support.progress import progress_bar
from experiments.runner.devices import Devices
from goalzero.core.layers import Params

_CPU_BATCH = 4
_ACCELERATOR_BATCH = 256
_NUMBERS_AT_ONCE = 2**23  # in the instances of a batch
_SMALL_ENOUGH = 128  # if fewer fit than this, a world takes so long that batches save nothing


class Scorer:
    """Plays one kind of policy. It compiles once, whatever the weights and the worlds."""

    def __init__(
        self, name: str, env: Env, instances: Instances, policy: Callable[[Params], Policy]
    ) -> None:
        def play_batch(worlds: jax.Array, shared: tuple[Params, Instances, jax.Array]) -> jax.Array:
            weights, instances, root = shared

            def play(world: jax.Array) -> jax.Array:
                key = jax.random.fold_in(root, world)
                return play_world(env, policy(weights), instances, key).rewards

            return map_batch(play, worlds)

        self._devices, self._batch = _spread(instances)
        self._name, self._env, self._instances = name, env, self._devices.share(instances)
        self._play_batch = quick_jit(self._devices.map(play_batch))

    def returns(self, weights: Params, split: Split, episodes: int) -> np.ndarray:
        """[episodes] on the split's first worlds."""
        weights, root = self._devices.share((weights, jax.random.key_data(split_key(split))))
        batches = []
        with progress_bar(self._name, episodes, "episode", leave=False, delay=3) as bar:
            for start in range(0, episodes, self._batch):
                worlds = np.arange(start, start + self._batch, dtype=np.int32)
                batches.append(self._play_batch(worlds, (weights, self._instances, root)))
                # Waiting for the batch before this one leaves the device one to play meanwhile.
                jax.block_until_ready(batches[-2:-1])
                bar.update(min(self._batch, episodes - start))
        rewards = np.concatenate(batches)[:episodes]
        check_rewards(self._env, rewards)
        return rewards.sum(axis=1, dtype=float)


def upper_bounds(
    env: Env, instances: Instances, split: Split, episodes: int
) -> dict[str, np.ndarray]:
    """[episodes] Each of the problem's bounds, on the instances of the split's first worlds."""

    def of_world(instances: Instances, index: jax.Array) -> dict[str, jax.Array]:
        instance, _, _ = open_world(env, instances, world_key(split, index))
        return {name: bound(instance) for name, bound in env.upper_bounds().items()}

    if not env.upper_bounds():
        return {}
    of_each = quick_jit(lambda source: jax.lax.map(partial(of_world, source), np.arange(episodes)))
    return {name: np.asarray(values, float) for name, values in of_each(instances).items()}


def describe(env: Env, instances: Instances) -> str:
    """One line that tells settings apart."""
    nodes = count_nodes(env, instances)
    return f"{env.setting_title()}, N={nodes}, T={env.horizon}, K={env.budget}"


def _spread(instances: Instances) -> tuple[Devices, int]:
    """The devices to use and the worlds that they play at once: fewer of large instances."""
    instance = jax.eval_shape(lambda source: source.draw(jax.random.key(0)), instances)
    numbers = sum(leaf.size for leaf in jax.tree.leaves(instance))
    fitting = max(_NUMBERS_AT_ONCE // max(numbers, 1), 1)
    if jax.default_backend() != "cpu":
        devices = Devices()
        return devices, devices.count * min(fitting, _ACCELERATOR_BATCH)
    devices = Devices(fitting)  # they share one memory
    return devices, devices.count * min(max(fitting // _SMALL_ENOUGH, 1), _CPU_BATCH)
