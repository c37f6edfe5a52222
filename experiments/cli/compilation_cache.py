"""Keeps compiled programs on disk between commands, with JAX's persistent cache."""

import contextlib
import os
import sys
import warnings
from pathlib import Path

_CACHE_BYTES = 2**30


def use_compilation_cache() -> None:
    """Turns the cache on. JAX's own environment variables take precedence."""
    # The cache only saves time, so the user need not hear that an entry was lost.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("JAX_COMPILATION_CACHE_DIR") or Path(home, "goalzero-arl", "jax"))
    defaults = {
        "jax_compilation_cache_dir": str(folder),
        "jax_compilation_cache_max_size": _CACHE_BYTES,
        "jax_persistent_cache_min_compile_time_secs": 0.1,
    }
    for name, value in defaults.items():
        if "jax" not in sys.modules:  # A campaign imports JAX later, if at all.
            os.environ.setdefault(name.upper(), str(value))
        elif name.upper() not in os.environ:
            sys.modules["jax"].config.update(name, value)
    # A kill can leave an entry without its time of use, and JAX then stores nothing ever again.
    with contextlib.suppress(OSError):
        for entry in folder.glob("*-cache"):
            if not (time_of_use := folder / f"{entry.name.removesuffix('-cache')}-atime").exists():
                time_of_use.touch()
