"""Saves and restores checkpoints with orbax, in one folder for each epoch."""

import contextlib
import errno
import functools
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from envs.support.stored_run import FORMAT, digest_arrays
from envs.support.validation import InputError
from experiments.runner.job import PyTree
from experiments.runner.stopping import RunStopped

_KEPT = 2
_METADATA_BYTES = 2**19


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()  # Orbax needs an absolute path.
        # Only the leader saves, so orbax must not wait for the other processes.
        alone = ocp.options.MultiprocessingOptions(primary_host=0, active_processes={0})
        handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
        self._checkpointer = ocp.Checkpointer(handler, multiprocessing_options=alone)
        # A failed read is raised as well, after orbax's tasks have each logged a traceback of it.
        for name in ("absl", "asyncio", "concurrent.futures"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def epochs(self) -> list[int]:
        """The saved epochs, latest first. Orbax names a folder only once it is whole."""
        return sorted(
            (int(p.name) for p in self.folder.glob("*") if p.name.isdecimal()), reverse=True
        )

    def save(self, epoch: int, tree: dict[str, Any]) -> None:
        """`tree` holds host arrays under names, so that the format outlives our classes."""
        self.folder.mkdir(exist_ok=True)
        sealed = {"content": _padded(tree), "sha256": _digest(tree), "format": np.array(FORMAT)}
        try:
            self._check_room(sum(leaf.nbytes for leaf in jax.tree.leaves(sealed)))
            self._checkpointer.save(self.folder / str(epoch), sealed, force=True)
        except (OSError, ValueError) as error:
            reason = str(error).partition("[source locations")[0]
            raise RunStopped(
                f"cannot save a checkpoint; earlier ones are whole: {reason}"
            ) from None
        kept = [str(earlier) for earlier in self.epochs() if earlier <= epoch][:_KEPT]
        for path in self.folder.glob("[0-9]*"):
            if path.name not in kept:
                shutil.rmtree(path)

    def restore(
        self, like: dict[str, Any], migrate: Callable[[dict], dict]
    ) -> tuple[int, dict[str, Any]]:
        """The latest checkpoint that can be read, with the structure of `like`.

        One without a format number has format 1 or 2, and goes through `migrate`.
        """
        sys.unraisablehook = functools.partial(_ignore_late_reads, sys.unraisablehook)
        for epoch in self.epochs():
            with contextlib.suppress(Exception):  # Orbax reports damage in many types.
                sealed = self._checkpointer.restore(self.folder / str(epoch))
                content = sealed["content"] if "format" in sealed else migrate(sealed["content"])
                pairs = zip(jax.tree.leaves(like), jax.tree.leaves(content), strict=True)
                padding = {id(stored) for wanted, stored in pairs if not wanted.size}
                saved = [a for a in jax.tree.leaves(sealed["content"]) if id(a) not in padding]
                if np.array_equal(sealed["sha256"], _digest(saved)):
                    return epoch, jax.tree.map(lambda a, b: b if a.size else a, like, content)
            print(f"warning: the checkpoint of epoch {epoch} is damaged", file=sys.stderr)
        raise InputError(f"no checkpoint in {self.folder} can be read; remove it to start again")

    def _check_room(self, size: int) -> None:
        """If orbax itself runs out of room, its threads print tracebacks that we cannot catch."""
        if hasattr(os, "posix_fallocate"):
            with tempfile.TemporaryFile(dir=self.folder) as probe:
                try:
                    os.posix_fallocate(probe.fileno(), 0, size + _METADATA_BYTES)
                except OSError as error:
                    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                        raise


def _ignore_late_reads(hook: Callable[[Any], object], unraisable: Any) -> None:
    """After one read fails, the others may finish when orbax has closed their event loop."""
    if str(unraisable.exc_value) != "Event loop is closed":
        hook(unraisable)


def _padded(tree: PyTree) -> PyTree:
    """Orbax refuses an empty array, so one of a single entry stands in for it."""
    return jax.tree.map(lambda leaf: leaf if leaf.size else np.zeros(1, leaf.dtype), tree)


def _digest(tree: PyTree) -> np.ndarray:
    """A checksum of our own, since orbax does not notice every changed byte."""
    return np.frombuffer(digest_arrays(tree), np.uint8)
