"""Returns on the fixed validation and test worlds."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from envs import Env, Instances, Policy, Split, play_world
from envs.batching import map_uneven
from envs.episodes import split_key
from envs.problems import ProblemConfig
from envs.progress import progress_bar
from experiments.runner.compiling import quick_jit

_CPU_BATCH = 4
_ACCELERATOR_BATCH = 256
_ACCELERATOR_NUMBERS = 2**23  # in a batch's instances


class Scorer:
    """Plays one kind of policy. It compiles once, whatever the weights and the worlds."""

    def __init__(
        self, name: str, env: Env, instances: Instances, policy: Callable[[Any], Policy]
    ) -> None:
        def play_batch(
            weights: Any, instances: Instances, root: jax.Array, worlds: jax.Array
        ) -> jax.Array:
            def play(world: jax.Array) -> jax.Array:
                key = jax.random.fold_in(root, world)
                return play_world(env, policy(weights), instances, key).rewards.sum()

            return map_uneven(play, worlds)

        self._name, self._instances, self._play_batch = name, instances, quick_jit(play_batch)
        self._batch = _batch_size(instances)

    def returns(self, weights: Any, split: Split, episodes: int) -> np.ndarray:
        """[episodes] on the split's first worlds."""
        weights, root, batches = jax.device_put(weights), split_key(split), []
        with progress_bar(self._name, episodes, "episode", leave=False, delay=3) as bar:
            for start in range(0, episodes, self._batch):
                worlds = np.arange(start, start + self._batch, dtype=np.int32)
                batches.append(np.array(self._play_batch(weights, self._instances, root, worlds)))
                bar.update(min(self._batch, episodes - start))
        return np.concatenate(batches)[:episodes].astype(float)


def count_nodes(env: Env, instances: Instances) -> int:
    def available(instances: Instances) -> jax.Array:
        instance = instances.draw(jax.random.key(0))
        return env.available(instance, env.reset(instance))

    return jax.eval_shape(available, instances).size


def describe(env: ProblemConfig, instances: Instances) -> str:
    """One line that tells settings apart."""
    if env.problem == "aim":
        what = f"AIM on {env.instance or f'{env.generator} graphs'}"
    else:
        what = f"SOP with limit {env.limit:g}"
    return f"{what}, N={count_nodes(env, instances)}, T={env.horizon}, K={env.budget}"


def _batch_size(instances: Instances) -> int:
    if jax.default_backend() == "cpu":
        return _CPU_BATCH
    instance = jax.eval_shape(lambda source: source.draw(jax.random.key(0)), instances)
    numbers = sum(leaf.size for leaf in jax.tree.leaves(instance))
    return int(np.clip(_ACCELERATOR_NUMBERS // numbers, 1, _ACCELERATOR_BATCH))
