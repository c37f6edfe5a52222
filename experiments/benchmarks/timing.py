"""Timing a function, and the row of the report that holds the result."""

import dataclasses
import functools
import time
import timeit
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from tabulate import tabulate

from experiments.runner import machine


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
        """CPU time on a CPU, and wall time on an accelerator, for which the CPU only waits."""
        return self.cpu_seconds if jax.default_backend() == "cpu" else self.wall_seconds


def as_table(rows: list[Row]) -> str:
    header = ["Benchmark", "Compile, CPU s", "CPU s", "Wall s", "Peak MiB", ""]
    digits = ["", ".1f", ".4g", ".4g", ",.0f"]
    return tabulate(map(dataclasses.astuple, rows), header, "github", floatfmt=digits)


def time_once(name: str, function: Callable[[], Any]) -> tuple[Row, Any]:
    """Times one call, and returns its result too."""
    cpu, wall = time.process_time(), time.perf_counter()
    result = function()
    return Row(name, None, time.process_time() - cpu, time.perf_counter() - wall), result


def time_calls(name: str, function: Callable[[], Any]) -> Row:
    """Times a call in the steady state, as the median of three batches of calls."""
    function()  # the first call may fill caches
    timer = timeit.Timer(function)
    calls, _ = timer.autorange()
    batches = [time_once(name, lambda: timer.timeit(calls))[0] for _ in range(3)]
    median = sorted(batches, key=lambda row: row.cpu_seconds)[1]
    return Row(name, None, median.cpu_seconds / calls, median.wall_seconds / calls)


def time_jitted(name: str, jitted: Any, *arguments: Any) -> Row:
    """Times compiling apart from running."""
    compiling, compiled = time_once(name, lambda: jitted.lower(*arguments).compile())
    row = time_calls(name, lambda: jax.block_until_ready(compiled(*arguments)))
    return dataclasses.replace(row, compile_cpu_seconds=compiling.cpu_seconds)


@functools.cache
def product_rate() -> float:
    """The floating-point operations a second that a chain of float32 matrix products reaches."""
    size, count = 256 if jax.default_backend() == "cpu" else 4096, 32
    chain = jax.jit(lambda x: jax.lax.fori_loop(0, count, lambda _, y: y @ x, x))
    return 2 * size**3 * count / time_jitted("", chain, jnp.eye(size)).seconds


def describe_machine() -> str:
    rate = product_rate() / 1e9
    return f"{machine.hardware()}, jax {jax.__version__}; matrix products at {rate:,.0f} GFLOP/s"
