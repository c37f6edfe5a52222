"""Whole commands, launched as a user would."""

import os
import subprocess
import sys
import time

from experiments.benchmarks.timing import Row
from experiments.runner.machine import to_mib


def launch(script: str, *arguments: str, cache: str | None = None) -> subprocess.Popen:
    """Starts `experiments/SCRIPT.py`, with its compiled programs in `cache` or else not kept."""
    caching = {
        "JAX_ENABLE_COMPILATION_CACHE": str(cache is not None),
        "JAX_COMPILATION_CACHE_DIR": cache or "",
    }
    command = [sys.executable, "-m", f"experiments.{script}", *arguments]
    return subprocess.Popen(
        command, env=os.environ | caching, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def whole_command(name: str, script: str, *arguments: str, cache: str | None = None) -> Row:
    start, command = time.perf_counter(), launch(script, *arguments, cache=cache)
    _, command.returncode, usage = os.wait4(command.pid, 0)
    if command.returncode:
        raise RuntimeError(f"{name} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    return Row(name, None, cpu, wall, to_mib(usage.ru_maxrss), "the whole command")
