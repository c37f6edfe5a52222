"""A user's goal-reaching environment: a file with `make_env()`, and optionally `reached`."""

import jax
import jax.numpy as jnp
import numpy as np

from envs.ogbench.simulator import Simulator, private_global_random
from envs.support.user_code import load_module, origin_of
from envs.support.validation import InputError

_COPIES = 20
_LONGEST = 20_000  # After so many steps, an episode without a limit is taken to be endless.
_BATCH = 7  # `reached` is checked on so many rows, since few observations have this size.


class UsersEnv:
    """Follows Gymnasium and OGBench. An episode also ends at its first success."""

    def __init__(self, name: str, limited: bool = False) -> None:
        """`limited` says that the caller cuts episodes short."""
        module = load_module(name)
        if not callable(getattr(module, "make_env", None)):
            raise InputError(f"{name} has no function make_env()")
        self.name, self._limited, self._make = name, limited, module.make_env
        self.reached = getattr(module, "reached", None)
        self.origin = origin_of(module)
        self.copies, self._size = _COPIES, 0

    def check(self, observation_size: int, action_size: int) -> None:
        """Takes one step, so that a mistake shows before training and not after it."""
        self._size, env = observation_size, self.make()
        if env is self.make():  # One object cannot play several episodes at once.
            self.copies = 1
        shape = getattr(getattr(env, "action_space", None), "shape", (action_size,))
        if shape != (action_size,):
            raise InputError(
                f"{self.name}: its actions have shape {shape}, and the dataset's {(action_size,)}"
            )
        with private_global_random():
            self.reset(env, 0, 0)
            self.step(env, np.zeros(action_size, np.float32), 1)
        if self.reached:
            batch = jax.ShapeDtypeStruct((_BATCH, observation_size), jnp.float32)
            result = jax.eval_shape(lambda *pair: jnp.asarray(self.reached(*pair)), batch, batch)  # type: ignore[misc]
            if (result.shape, result.dtype) != ((_BATCH,), bool):
                raise InputError(
                    f"{self.name}: reached() must give one boolean for each of {_BATCH} rows, and "
                    f"gave {result.dtype} of shape {result.shape}; reduce over axis=-1"
                )

    def make(self) -> Simulator:
        env = self._make()
        if not all(hasattr(env, method) for method in ("reset", "step")):
            raise InputError(f"{self.name}: make_env() must return a Gymnasium environment")
        return env

    def reset(self, env: Simulator, seed: int, goal_number: int) -> tuple[np.ndarray, np.ndarray]:
        np.random.seed(seed)  # The environment may draw from the global generator.
        observation, info = self._unpack("reset", env.reset(seed=seed), 2, "goal")
        return self._vector("observation", observation), self._vector("goal", info["goal"])

    def step(self, env: Simulator, action: np.ndarray, steps: int) -> tuple[np.ndarray, bool, bool]:
        if steps > _LONGEST and not self._limited:
            raise InputError(
                f"{self.name}: an episode has not ended after {_LONGEST:,} steps; "
                "truncate it, or set --config.eval.max_steps"
            )
        result = self._unpack("step", env.step(action.copy()), 5, "success")
        observation, _, ended, timed_out, info = result
        success = bool(info["success"])
        return self._vector("observation", observation), success or ended or timed_out, success

    def _unpack(self, method: str, result: tuple, length: int, key: str) -> tuple:
        is_whole = isinstance(result, tuple) and len(result) == length
        if not (is_whole and isinstance(result[-1], dict)):
            raise InputError(
                f"{self.name}: {method}() must return {length} values that end with info, "
                "as in Gymnasium"
            )
        if key not in result[-1]:
            raise InputError(f"{self.name}: {method}() must give info[{key!r}]")
        return result

    def _vector(self, what: str, value: np.ndarray) -> np.ndarray:
        """Checks and copies an array, since the environment may later change it in place."""
        if np.shape(value) != (self._size,):
            raise InputError(
                f"{self.name}: its {what} has shape {np.shape(value)}, "
                f"and the dataset's observations {(self._size,)}"
            )
        return np.array(value, np.float32)
