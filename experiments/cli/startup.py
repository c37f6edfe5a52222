"""Spending less time before the work begins."""

import atexit
import contextlib
import gc
import os
import sys
import warnings
from pathlib import Path

_CACHE_BYTES = 2**30
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def start_quickly() -> None:
    """Keeps compiled programs between commands. JAX's own environment variables come first."""
    # Tracing makes millions of objects, which the collector would walk through, at exit too.
    gc.freeze()
    atexit.register(gc.freeze)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # The cache only saves time, so the user need not hear that an entry was lost.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(home, "goalzero-arl", "jax")
    defaults = {
        "jax_compilation_cache_dir": str(folder),
        "jax_compilation_cache_max_size": _CACHE_BYTES,
        "jax_persistent_cache_min_compile_time_secs": 0.1,
        "jax_traceback_in_locations_limit": 0,
    }
    for name, value in defaults.items():
        if jax := sys.modules.get("jax"):
            if name.upper() not in os.environ:
                jax.config.update(name, value)
        else:  # it reads them if it is ever imported
            os.environ.setdefault(name.upper(), str(value))
    _mend_cache(Path(os.environ.get("JAX_COMPILATION_CACHE_DIR") or folder))


def _mend_cache(folder: Path) -> None:
    """A kill can leave an entry without its time of use, and JAX then stores nothing ever again."""
    with contextlib.suppress(OSError):
        names = {path.name for path in folder.iterdir()}
        for name in names:
            if name.endswith("-cache") and f"{name.removesuffix('-cache')}-atime" not in names:
                (folder / f"{name.removesuffix('-cache')}-atime").touch()
