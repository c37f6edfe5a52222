import json

import jax
import jax.numpy as jnp

from experiments import bench
from experiments.benchmarks.offline_agents import count_products
from tests.experiments.helpers import refusal


def test_products_are_counted_through_loops_and_batches():
    def twice(x, weights):
        return jax.lax.scan(lambda y, _: (jax.vmap(weights.dot)(y), None), x, length=2)

    assert count_products(twice, jnp.ones((5, 3)), jnp.ones((3, 3))) == 2 * (2 * 5 * 3 * 3)


def test_a_benchmark_reports_its_costs_and_the_hardware(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr(bench, "in_new_process", lambda call, *arguments: call(*arguments))
    (tmp_path / "pair.txt").write_text("a b\n")
    bench.main(["--only=cascades", f"--graph={tmp_path / 'pair.txt'}", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert "GFLOP/s" in report["hardware"]
    assert "cascades a second; mean reach 2.0" in report["rows"][0]["remark"]


def test_an_unknown_benchmark_is_refused(capsys):
    assert "did you mean 'cascades'" in refusal(bench.main, capsys, "--only=cascade")
