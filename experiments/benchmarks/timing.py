"""Times a function or a command, and holds the result as a row of the report."""

import dataclasses
import functools
import multiprocessing
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
from tabulate import tabulate

from experiments.runner import machine
from experiments.runner.backend import may_have_accelerator
from experiments.runner.execution import Execution

# A process inherits its parent's peak memory, so this small program starts each command.
_METER = """import os, resource, subprocess, sys
start = os.times().elapsed
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, os.times().elapsed - start, usage.ru_maxrss)"""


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


def time_command(name: str, script: str, *arguments: str, cache: str) -> Row:
    """Times `experiments/SCRIPT.py` from launch to exit. `cache` holds its compiled programs."""
    command = [sys.executable, "-c", _METER, sys.executable, "-m", f"experiments.{script}"]
    variables = {"JAX_ENABLE_COMPILATION_CACHE": "true", "JAX_COMPILATION_CACHE_DIR": cache}
    done = subprocess.run(
        [*command, *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stderr}")
    cpu, wall, peak = done.stdout.split()
    return Row(name, None, float(cpu), float(wall), machine.to_mib(int(peak)), "the whole command")


@functools.cache
def product_rate() -> float:
    """The floating-point operations a second that a chain of float32 matrix products reaches."""
    size, count = 256 if jax.default_backend() == "cpu" else 4096, 32
    chain = jax.jit(lambda x: jax.lax.fori_loop(0, count, lambda _, y: y @ x, x))
    return 2 * size**3 * count / time_jitted("", chain, jnp.eye(size)).seconds


def describe_machine() -> str:
    rate = product_rate() / 1e9
    return f"{machine.hardware()}, jax {jax.__version__}; matrix products at {rate:,.0f} GFLOP/s"


def in_new_process(function: Callable, *arguments: Any) -> Any:
    """Calls `function` without the compilation cache, on one core if there is no accelerator."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=_isolate) as pool:
        return pool.submit(function, *arguments).result()


def rows_of(benchmark: Callable[[], Iterator[Row]]) -> list[Row]:
    """Runs a benchmark with the precision and the batching that the commands have by default."""
    with Execution().applied():
        return list(benchmark())


def _isolate() -> None:
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # a command needs the GPU too
    if hasattr(os, "sched_setaffinity") and not may_have_accelerator():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
