"""Loads the code that a user names on the command line, identifies it, and reports its errors.

Nothing here is ever called with a name that came from a stored file.
"""

import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict  # pydantic needs this one on Python 3.11.

from envs.support.validation import InputError

# These classes of `jax.errors` are matched by name, since a campaign does not import JAX.
_NOT_JITTABLE = {
    "ConcretizationTypeError",
    "TracerArrayConversionError",
    "TracerIntegerConversionError",
    "NonConcreteBooleanIndexError",
}
_ROUNDING = 1e-4  # Another machine's probes may differ by this fraction of the largest one.
_loaded: dict[str, str] = {}  # The path of each file loaded, with the user's name for it.


class Origin(TypedDict):
    """What a run records of a class or a module, so that it can tell it from another."""

    name: str  # The class's name. It is empty for a module.
    file: str  # The file's name, without its folder.
    sha256: str  # That file's checksum.
    # Only a problem has these two, and only from format 3 on. Both depend on its settings.
    probes: NotRequired[list[list[float]]]  # The rewards and observations of fixed episodes.
    program: NotRequired[str]  # A digest of its traced rules.


def load_module(name: str) -> ModuleType:
    """Loads FILE.py, or a module that can be imported from the current folder."""
    path = Path(name).expanduser().resolve() if name.endswith(".py") else None
    if path and not path.is_file():
        raise InputError(f"the file {name} does not exist")
    # At the end of the path, the user's other files are found but hide no installed module.
    if (folder := str(path.parent if path else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    if path:
        return _run_file(path, name)
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        spec = None
    if not (spec and spec.origin):
        raise InputError(f"there is no module {name!r}; the name of a file must end in .py")
    _loaded[spec.origin] = Path(spec.origin).name
    return importlib.import_module(name)


def _run_file(path: Path, name: str) -> ModuleType:
    """Runs each version of a file once. An import could use stale bytecode after a quick edit."""
    source, _loaded[str(path)] = path.read_bytes(), name
    identity = f"user_code_{hashlib.sha256(os.fsencode(path) + source).hexdigest()[:12]}"
    if identity not in sys.modules:
        # Dataclasses look a class's module up by name while the file is still running.
        sys.modules[identity] = module = ModuleType(identity)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[identity]
            raise
    return sys.modules[identity]


def load_class(spec: str, base: type) -> type[Any]:
    """Loads the subclass of `base` that `spec` names, as FILE.py:CLASS or module:Class."""
    where, _, name = spec.rpartition(":")
    if not where:
        raise InputError(f"{spec} names no class; write it as FILE.py:CLASS")
    members = vars(load_module(where))
    fitting = [k for k, v in members.items() if inspect.isclass(v) and issubclass(v, base)]
    if name not in members:
        concrete = [known for known in fitting if not inspect.isabstract(members[known])]
        hint = f"; it has {', '.join(concrete)}" if concrete else ""
        raise InputError(f"{where} has no class {name!r}{hint}")
    if name not in fitting:
        package = base.__module__.partition(".")[0]
        raise InputError(f"{spec} is not a subclass of {package}.{base.__name__}")
    if missing := sorted(members[name].__abstractmethods__):
        raise InputError(f"{spec} must define {', '.join(missing)}")
    if file := _file_of(members[name]):
        _loaded.setdefault(str(file), file.name)
    return members[name]


def origin_of(code: object | None) -> Origin | None:
    if code is None:
        return None
    file = _file_of(code)
    return {
        "name": code.__name__ if inspect.isclass(code) else "",
        "file": file.name if file else "",
        "sha256": hashlib.sha256(file.read_bytes() if file else b"").hexdigest()[:16],
    }


def is_same_code(first: Origin | None, second: Origin | None) -> bool:
    """Whether both name the same class. Its file may have been edited or renamed, but not both."""
    if not (first and second):
        return first == second
    alike = first["file"] == second["file"] or first["sha256"] == second["sha256"]
    return alike and first["name"] == second["name"]


def has_changed(first: Origin, second: Origin) -> bool:
    """Whether two versions of the same code may behave differently."""
    edited = first["sha256"] != second["sha256"]
    if "probes" not in first or "probes" not in second:
        return edited
    # Another version of JAX also changes the program, so it counts only if the file was edited.
    if edited and first.get("program") != second.get("program"):
        return True
    return not all(
        np.allclose(before, now, rtol=0, atol=_ROUNDING * np.abs(before).max())
        for before, now in zip(first["probes"], second["probes"], strict=True)
    )


def show_origin(origin: Origin) -> str:
    return f"{origin['file']}:{origin['name']}".removesuffix(":")


@contextlib.contextmanager
def explaining_errors() -> Iterator[None]:
    """Turns an exception in the user's code into one line that says where it arose."""
    _loaded.clear()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if os.environ.get("GOALZERO_TRACEBACK") or not (line := _explain(error)):
            raise
        raise InputError(line) from None


def _explain(error: Exception) -> str | None:
    if isinstance(error, SyntaxError) and error.filename in _loaded:
        return f"{_loaded[error.filename]}, line {error.lineno}: SyntaxError: {error.msg}"
    what = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    if _NOT_JITTABLE & {kind.__name__ for kind in type(error).__mro__}:
        what = f"this cannot be jitted; use jax.numpy, with jnp.where in place of `if` ({what})"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in _loaded:
            return f"{_loaded[frame.filename]}, line {frame.lineno}, in {frame.name}: {what}"
    # The user's code can also cause an error in ours, for instance with an output of the wrong
    # shape. The kinds of error that are left out here have messages of their own.
    if _loaded and not isinstance(error, OSError | MemoryError | RuntimeError):
        files = " and ".join(_loaded.values())
        return f"{what} (while running {files}; set GOALZERO_TRACEBACK=1 to see where)"
    return None


def _file_of(code: object) -> Path | None:
    file = getattr(inspect.getmodule(code), "__file__", None)
    return Path(file) if file and Path(file).is_file() else None
