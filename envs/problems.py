"""The problems that the commands know by name."""

from typing import Annotated

from pydantic import Field

from envs.aim.config import AimConfig
from envs.sop.config import SopConfig

ProblemConfig = Annotated[AimConfig | SopConfig, Field(discriminator="problem")]

PROBLEMS: dict[str, ProblemConfig] = {
    "aim": AimConfig(),
    "sop": SopConfig(),
    "sop-tight": SopConfig(limit=0.3),
}
