import json

import jax
import jax.numpy as jnp

from experiments import bench
from experiments.benchmarks.earlier import beside
from experiments.benchmarks.timing import Row, count_products
from tests.experiments.helpers import refusal


def test_products_are_counted_through_loops_and_batches():
    def twice(x, weights):
        return jax.lax.scan(lambda y, _: (jax.vmap(weights.dot)(y), None), x, length=2)

    assert count_products(twice, jnp.ones((5, 3)), jnp.ones((3, 3))) == 2 * (2 * 5 * 3 * 3)


def test_a_benchmark_reports_its_costs_and_the_hardware(capsys, tmp_path):
    (tmp_path / "pair.txt").write_text("a b\n")
    bench.main(["--only=cascades", f"--graph={tmp_path / 'pair.txt'}", "--json"])
    report = json.loads(capsys.readouterr().out)
    assert "GFLOP/s" in report["hardware"]
    assert "cascades a second; mean reach 2.0" in report["rows"][0]["remark"]


def test_a_row_stands_beside_the_earlier_one_of_its_name():
    rows = beside([Row("a", None, 1, 1), Row("b", None, 1, 1)], [Row("a", None, 3, 3, 50)], "old")
    assert [row.remark for row in rows] == [
        "3.00× as fast as old, which took 3,000.0 ms and 50 MiB",
        "",
    ]


def test_an_unknown_commit_is_refused(capsys):
    assert "no such commit" in refusal(bench.main, capsys, "--against=no-such-commit")
