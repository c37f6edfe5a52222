"""Timing a compiled function, and counting the matrix products in it."""

import dataclasses
import functools
import math
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend import core

from experiments.runner import machine

_REPEATS = 3
_SECONDS_A_REPEAT = 0.3


@dataclasses.dataclass
class Row:
    name: str
    compile_cpu_seconds: float | None
    cpu_seconds: float
    wall_seconds: float
    peak_memory_mib: float = dataclasses.field(default_factory=machine.peak_memory_mib)
    remark: str = ""

    @property
    def seconds(self) -> float:
        """The time that counts: a CPU's own, or the wait for an accelerator."""
        return self.cpu_seconds if jax.default_backend() == "cpu" else self.wall_seconds

    def with_rate(self, count: int, unit: str) -> "Row":
        return self.noting(f"{count / self.seconds:,.0f} {unit} a second")

    def with_share(self, operations: float) -> "Row":
        share = operations / self.seconds / products_per_second()
        return self.noting(f"{share:.0%} of the product rate")

    def noting(self, remark: str) -> "Row":
        return dataclasses.replace(self, remark="; ".join(filter(None, [self.remark, remark])))

    def cells(self) -> list[str]:
        return [
            self.name,
            "" if self.compile_cpu_seconds is None else f"{self.compile_cpu_seconds:.1f}",
            f"{1000 * self.cpu_seconds:,.1f}",
            f"{1000 * self.wall_seconds:,.1f}",
            f"{self.peak_memory_mib:,.0f}",
            self.remark,
        ]


Benchmarks = dict[str, Callable[..., Iterator[Row]]]


def as_table(rows: list[Row]) -> str:
    header = ["Benchmark", "Compile, CPU s", "CPU ms", "Wall ms", "Peak MiB", ""]
    lines = (header, ["---"] * len(header), *map(Row.cells, rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def measure(name: str, jitted: Any, *arguments: Any) -> Row:
    """Tracing and compiling, apart from the steady state."""
    start = time.process_time()
    compiled = jitted.lower(*arguments).compile()
    compiling = time.process_time() - start
    return Row(name, compiling, *time_calls(lambda: jax.block_until_ready(compiled(*arguments))))


def time_calls(function: Callable[[], Any]) -> tuple[float, float]:
    """The median CPU and wall seconds of a call, after one to warm up."""
    function()
    samples = []
    for _ in range(_REPEATS):
        calls, cpu, wall = 0, time.process_time(), time.perf_counter()
        while not calls or time.perf_counter() - wall < _SECONDS_A_REPEAT:
            function()
            calls += 1
        samples.append(((time.process_time() - cpu) / calls, (time.perf_counter() - wall) / calls))
    cpu, wall = map(statistics.median, zip(*samples, strict=True))
    return cpu, wall


@functools.cache
def products_per_second() -> float:
    """Floating-point operations in a chain of float32 matrix products, at a size that suits."""
    size, count = (256, 32) if jax.default_backend() == "cpu" else (4096, 32)
    chain = jax.jit(lambda x: jax.lax.fori_loop(0, count, lambda _, y: y @ x, x))
    return 2 * size**3 * count / measure("", chain, jnp.eye(size)).seconds


def count_products(function: Callable[..., Any], *arguments: Any) -> float:
    """Operations in matrix products as they are written. A `while` loop counts as one turn."""

    def count(jaxpr: core.Jaxpr) -> float:
        total = 0.0
        for equation in jaxpr.eqns:
            if equation.primitive.name == "dot_general":
                (summed, _), _ = equation.params["dimension_numbers"]
                left, result = equation.invars[0].aval, equation.outvars[0].aval
                total += 2 * result.size * math.prod(left.shape[axis] for axis in summed)  # type: ignore[attr-defined]
            turns = equation.params["length"] if equation.primitive.name == "scan" else 1
            total += turns * sum(map(count, core.jaxprs_in_params(equation.params)))
        return total

    return count(jax.make_jaxpr(function)(*arguments).jaxpr)
