"""A fingerprint of a run's settings."""

import dataclasses
import hashlib
import json

from experiments.runner.job import Settings


def digest_run(config: Settings, seeds: tuple[int, ...], *more: str) -> str:
    """A short name that differs between runs of different settings."""
    text = json.dumps([dataclasses.asdict(config), seeds, *more], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
