"""Commands in a process of their own, without the cheap compiler settings of the other tests."""

import os
import subprocess
import sys

import pytest

from tests.experiments.helpers import ROOT, finish, launch, metrics

AS_SHIPPED = {"XLA_FLAGS": "", "JAX_DISABLE_MOST_OPTIMIZATIONS": "false"}


@pytest.mark.slow
def test_training_learns(tmp_path):
    arguments = (
        *("--config=aim:tuned", "--config.agent=even-learned", "--config.env.num_nodes=60"),
        *("--config.env.horizon=2", "--config.env.budget=4", "--config.train.epochs=8"),
        *("--config.eval.test_episodes=8", "--devices=1", f"--workdir={tmp_path}"),
    )
    status, errors = finish(launch("experiments.train_goalzero", *arguments, **AS_SHIPPED))
    assert status == 0, errors
    records = metrics(tmp_path)
    assert records[-1]["validation/score"] > 1.2 * records[0]["validation/score"]


def test_help_into_a_closed_pipe_is_silent():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "experiments.plan", "--help"]
    with os.fdopen(writing) as pipe:
        done = subprocess.run(command, cwd=ROOT, stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")
