"""Whole commands, launched as a user would."""

import os
import subprocess
import sys


def launch(script: str, *arguments: str, cache: str | None = None) -> subprocess.Popen:
    """Starts `experiments/SCRIPT.py`, with the compilation cache in `cache` or else off."""
    caching = {
        "JAX_ENABLE_COMPILATION_CACHE": str(cache is not None),
        "JAX_COMPILATION_CACHE_DIR": cache or "",
    }
    command = [sys.executable, "-m", f"experiments.{script}", *arguments]
    return subprocess.Popen(
        command, env=os.environ | caching, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
