"""Measuring in a new process, so that no measurement changes another."""

import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax

from experiments.benchmarks.timing import Row
from experiments.runner.backend import may_have_accelerator
from experiments.runner.machine import to_mib

# A process inherits its parent's peak memory, so this small program starts each command.
_METER = """import os, resource, subprocess, sys
start = os.times().elapsed
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, os.times().elapsed - start, usage.ru_maxrss)"""


def in_new_process(function: Callable, *arguments: Any) -> Any:
    """Calls `function` without the compilation cache, on one core if there is no accelerator."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=_isolate) as pool:
        return pool.submit(function, *arguments).result()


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
    return Row(name, None, float(cpu), float(wall), to_mib(int(peak)), "the whole command")


def _isolate() -> None:
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # a command needs the GPU too
    if hasattr(os, "sched_setaffinity") and not may_have_accelerator():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
