"""The settings for accelerators, and the command that checks one."""

import os
import re

import flax.linen as nn
import jax
import jax.numpy as jnp
import pytest

from envs.support.batching import batching, map_batch
from experiments import check_accelerator
from experiments.runner.execution import Execution
from experiments.tables import workers
from tests.experiments.accelerators import lowered_for_accelerators
from tests.experiments.helpers import refusal


def test_a_jitted_function_follows_the_setting():
    double = jax.jit(lambda rows: map_batch(lambda row: 2 * row, rows))
    for mode, loops in [("auto", True), ("vmap", False), ("loop", True)]:
        with batching(mode):
            assert ("while" in double.lower(jnp.ones(3)).as_text()) == loops


def test_a_host_callback_would_be_found():
    talking = jax.jit(lambda x: jax.pure_callback(abs, x, x))
    with pytest.raises((NotImplementedError, ValueError), match="callback"):
        lowered_for_accelerators(talking, jnp.ones(1))


@pytest.mark.parametrize(
    ("products", "in_layers"),
    [("default", "x [0] : ("), ("float32", "HIGHEST"), ("bfloat16", "lhs_precision_type = bf16")],
)
def test_only_a_layers_products_are_rounded_in_both_directions(products, in_layers):
    layer, rows = nn.Dense(5), jnp.ones((2, 3))
    weights = layer.init(jax.random.key(0), rows)

    def loss(weights, rows, prices):
        return (layer.apply(weights, rows) ** 2).sum() + (prices @ prices).sum()

    step, arguments = jax.jit(jax.value_and_grad(loss)), (weights, rows, jnp.ones((7, 7)))
    with Execution(products=products).applied():
        lines = re.findall("stablehlo.dot_general.*", lowered_for_accelerators(step, *arguments))
        results = jax.tree.leaves(step.eval_shape(*arguments))
    of_layer = [line for line in lines if "7x7" not in line]
    assert {"HIGHEST" in line for line in lines if "7x7" in line} == {True}
    assert {line.rpartition("-> ")[2].split()[0] for line in of_layer} == {
        "tensor<2x5xf32>",
        "tensor<5x3xf32>",
    }
    assert all(in_layers in line for line in of_layer)
    assert {leaf.dtype.name for leaf in results} == {"float32"}


@pytest.mark.parametrize(
    ("count", "expected"), [(None, ["4", "6"]), (1, ["4,6"]), (3, ["4", "6", "4"])]
)
def test_each_gpu_gets_a_worker(monkeypatch, tmp_path, count, expected):
    (tmp_path / "jax.py").write_text(
        "import types\nlocal_devices = lambda: [types.SimpleNamespace(platform='gpu')] * 2"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6")
    monkeypatch.setattr(workers, "may_have_accelerator", lambda: True)
    seen = [worker.environment for worker in workers.share_machine(count)]
    assert [own["CUDA_VISIBLE_DEVICES"] for own in seen] == expected
    assert ("XLA_PYTHON_CLIENT_PREALLOCATE" in seen[0]) == (count == 3)


@pytest.fixture
def _in_this_process(monkeypatch):
    monkeypatch.setattr(check_accelerator, "in_new_process", lambda call, *args: call(*args))
    monkeypatch.setenv("XLA_FLAGS", os.environ["XLA_FLAGS"])  # the command adds to it


@pytest.mark.usefixtures("_in_this_process")
def test_the_check_needs_an_accelerator(capsys):
    assert "finds no accelerator" in refusal(check_accelerator.main, capsys)


@pytest.mark.usefixtures("_in_this_process")
def test_the_check_passes_what_agrees_and_fails_what_does_not(capsys, monkeypatch):
    honest = check_accelerator._figures

    def figures(probe, execution):
        if execution == Execution("vmap", "float32"):
            return honest(probe, execution)
        return {"score": float("nan")}

    monkeypatch.setattr(check_accelerator, "_figures", figures)
    with pytest.raises(SystemExit, match="1"):
        check_accelerator.main(["--allow_cpu", "--only=flat-dqn", "--presets=none"])
    report = capsys.readouterr().out
    assert "GFLOP/s" in report
    assert re.findall("passed|FAILED", report) == ["passed", "FAILED", "FAILED"]
