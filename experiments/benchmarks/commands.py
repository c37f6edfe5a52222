"""Whole commands, launched as a user would."""

import os
import subprocess
import sys
import time

from experiments.benchmarks.timing import Row
from experiments.runner.machine import to_mib

# A process inherits its parent's peak memory, so a small one stands between.
_METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)"""


def launch(script: str, *arguments: str, cache: str | None = None) -> subprocess.Popen:
    """Starts `experiments/SCRIPT.py`, with its compiled programs in `cache` or else not kept."""
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        _command(script, arguments), env=_with(cache), stdout=quiet, stderr=quiet
    )


def whole_command(name: str, script: str, *arguments: str, cache: str | None = None) -> Row:
    metered = [sys.executable, "-c", _METER, *_command(script, arguments)]
    start = time.perf_counter()
    done = subprocess.run(metered, env=_with(cache), capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stderr}")
    (cpu, peak), wall = done.stdout.split(), time.perf_counter() - start
    return Row(name, None, float(cpu), wall, to_mib(int(peak)), "the whole command")


def _command(script: str, arguments: tuple[str, ...]) -> list[str]:
    return [sys.executable, "-m", f"experiments.{script}", *arguments]


def _with(cache: str | None) -> dict[str, str]:
    return os.environ | {
        "JAX_ENABLE_COMPILATION_CACHE": str(cache is not None),
        "JAX_COMPILATION_CACHE_DIR": cache or "",
    }
