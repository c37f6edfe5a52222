"""A command on the real runner whose agent compiles at once: a noisy walk towards 3.

KILL_IN=MODULE.FUNCTION:N:SIGNAL sends the signal on the function's N-th call, before it runs.
"""

import dataclasses
import importlib
import itertools
import os
import signal

import jax
import jax.numpy as jnp

from envs import settings
from envs.support.validation import validate
from experiments.cli.command import as_main
from experiments.cli.overrides import apply_overrides
from experiments.cli.training import prepare_run, training_flags
from experiments.runner.job import Job
from experiments.runner.loop import train

FLAGS = training_flags()


@settings
class Train:
    epochs: int = 12


@settings
class Config:
    train: Train = Train()
    nan_seed: int = -1


def make_job(config):
    doomed = jax.random.key_data(jax.random.key(config.nan_seed))

    def init(key, data):
        key = jax.random.key_data(key)
        return {"key": key, "weights": jnp.zeros(2000), "age": 0, "doomed": (key == doomed).all()}

    def step(state, target):
        key, noise_key = jax.random.split(state["key"])
        error = target - state["weights"]
        weights = state["weights"] + 0.3 * error + jax.random.normal(noise_key, error.shape)
        loss = jnp.where(state["doomed"] & (state["age"] == 4), jnp.nan, jnp.mean(error**2))
        return state | {"key": key, "weights": weights, "age": state["age"] + 1}, {"loss": loss}

    def score(weights):
        return {"score": -abs(float(weights[0]) - 3)}

    return Job(
        kind="toy",
        config=config,
        data=jnp.float32(3),
        init=init,
        phases=[step],
        weights=lambda state: state["weights"],
        epochs=config.train.epochs,
        validate_every=2,
        validate=score,
        test=score,
        keep_best=True,
        read_config=lambda run: run.read_config("toy", Config),
    )


def command(overrides):
    values = dataclasses.asdict(Config())
    apply_overrides(values, overrides)
    config = validate(Config, values)
    options = prepare_run(FLAGS, config)
    train(make_job(config), options)


main = as_main(command, FLAGS, __doc__)


def main_with_signal(arguments, errors_file, trap):
    """The command, for a forked process. `trap` is written as KILL_IN is."""
    os.dup2(os.open(errors_file, os.O_WRONLY), 2)
    _set_trap(*trap.split(":"))
    main(arguments)


def _set_trap(place, call, name):
    module_name, _, function = place.rpartition(".")
    module, calls = importlib.import_module(module_name), itertools.count(1)
    original = getattr(module, function)

    def trapped(*arguments, **options):
        if next(calls) == int(call):
            os.kill(os.getpid(), getattr(signal, name))
        return original(*arguments, **options)

    setattr(module, function, trapped)


if __name__ == "__main__":
    if "KILL_IN" in os.environ:
        _set_trap(*os.environ["KILL_IN"].split(":"))
    main()
