"""What a run cost, and on what."""

import contextlib
import ctypes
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


def release_free_memory() -> None:
    """glibc keeps the hundreds of MiB that the compiler frees, and does not reuse them all."""
    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).malloc_trim(0)


def peak_memory_mib(process: int | str = "self") -> float:
    """On the host. Outside Linux, always of this process."""
    status = Path(f"/proc/{process}/status")  # the figure below may be inherited from a parent
    for line in status.read_text().splitlines() if status.exists() else []:
        if line.startswith("VmHWM"):
            return int(line.split()[1]) / 1024
    return to_mib(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def to_mib(maxrss: int) -> float:
    return maxrss / (2**20 if sys.platform == "darwin" else 2**10)
