"""The machine's hardware, and the memory that a process has used."""

import os
import platform
import resource
import sys
from pathlib import Path

import jax


def hardware() -> str:
    device = jax.devices()[0]
    if device.platform != "cpu":
        return device.device_kind
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def peak_memory_mib(process: int | str = "self") -> float:
    """A process's peak memory on the host. Outside Linux, it is always this process's."""
    status = Path(f"/proc/{process}/status")  # `ru_maxrss` may be inherited from a parent.
    for line in status.read_text().splitlines() if status.exists() else []:
        if line.startswith("VmHWM"):
            return int(line.split()[1]) / 1024
    return to_mib(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def to_mib(maxrss: int) -> float:
    return maxrss / (2**20 if sys.platform == "darwin" else 2**10)
