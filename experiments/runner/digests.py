"""Fingerprints of arrays and of settings."""

import dataclasses
import hashlib
import json

import jax
import numpy as np

from experiments.runner.job import PyTree, Settings


def digest_arrays(tree: PyTree) -> bytes:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(tree):
        digest.update(np.ascontiguousarray(leaf).data)
    return digest.digest()


def digest_run(config: Settings, seeds: tuple[int, ...], *more: str) -> str:
    """A short name that differs between runs of different settings."""
    text = json.dumps([dataclasses.asdict(config), seeds, *more], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
