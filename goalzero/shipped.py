"""The small trained agents that come with the package. `make weights` rebuilds them."""

import dataclasses
import functools
from pathlib import Path

from flax import serialization

from envs.files import write_atomically
from goalzero.acting import Weights
from goalzero.config import AgentConfig

SHIPPED = "goalzero"  # as a policy's name
FORMAT = 1
FOLDER = Path(__file__).with_name("weights")


@functools.cache
def load_shipped(problem: str) -> tuple[AgentConfig, Weights]:
    """`problem` is aim or sop."""
    stored = serialization.msgpack_restore((FOLDER / f"{problem}.msgpack").read_bytes())
    return AgentConfig(**stored["config"]), Weights(**stored["weights"])


def write_shipped(problem: str, config: AgentConfig, weights: Weights) -> None:
    settings = dataclasses.asdict(config)
    content = {
        "format": FORMAT,
        "config": {field.name: settings[field.name] for field in dataclasses.fields(AgentConfig)},
        "weights": serialization.to_state_dict(weights),
    }
    write_atomically(FOLDER / f"{problem}.msgpack", serialization.msgpack_serialize(content))
