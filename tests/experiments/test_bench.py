import json

import jax
import jax.numpy as jnp

from experiments import bench
from experiments.benchmarks.timing import count_products


def test_products_are_counted_through_loops_and_batches():
    def twice(x, weights):
        return jax.lax.scan(lambda y, _: (jax.vmap(weights.dot)(y), None), x, length=2)

    assert count_products(twice, jnp.ones((5, 3)), jnp.ones((3, 3))) == 2 * (2 * 5 * 3 * 3)


def test_a_benchmark_reports_its_costs_and_the_hardware(capsys):
    bench.main(["--only=cascades", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert "GFLOP/s" in report["hardware"]
    assert "cascades a second; mean reach 208" in report["rows"][0]["remark"]
