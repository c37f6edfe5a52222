"""Orbax checkpoints, one folder an epoch."""

import logging
import shutil
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from flax import serialization

from envs.validation import InputError
from experiments.runner.job import RunStopped

_KEPT = 2


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()  # orbax needs an absolute path
        self._checkpointer = ocp.Checkpointer(ocp.StandardCheckpointHandler())
        logging.getLogger("absl").setLevel(logging.CRITICAL)  # its errors are raised as well

    def epochs(self) -> list[int]:
        """Latest first. Orbax gives a folder its final name only when it is whole."""
        return sorted(
            (int(p.name) for p in self.folder.glob("*") if p.name.isdecimal()), reverse=True
        )

    def save(self, epoch: int, tree: Any) -> None:
        self.folder.mkdir(exist_ok=True)
        try:
            self._checkpointer.save(self.folder / str(epoch), _to_plain(tree), force=True)
        except (OSError, ValueError) as error:
            reason = str(error).partition("[source locations")[0]
            raise RunStopped(
                f"cannot save a checkpoint; earlier ones are whole: {reason}"
            ) from None
        kept = [str(earlier) for earlier in self.epochs() if earlier <= epoch][:_KEPT]
        for path in self.folder.glob("[0-9]*"):
            if path.name not in kept:
                shutil.rmtree(path)

    def restore(self, like: Any) -> tuple[int, Any]:
        """The latest checkpoint that can be read, with the structure of `like`."""
        template = _to_plain(jax.tree.map(lambda leaf: np.empty(leaf.shape, leaf.dtype), like))
        for epoch in self.epochs():
            try:
                plain = self._checkpointer.restore(self.folder / str(epoch), template)
            except Exception:  # orbax and tensorstore report damage in many types
                print(f"warning: the checkpoint of epoch {epoch} is damaged", file=sys.stderr)
                continue
            return epoch, serialization.from_state_dict(like, plain)
        raise InputError(f"no checkpoint in {self.folder} can be read; remove it to start again")


def _to_plain(tree: Any) -> dict[str, Any]:
    """Host arrays under their field names, so that the format outlives our classes."""
    return serialization.to_state_dict(jax.tree.map(np.asarray, tree))
