"""The flags and the closing line that all training commands share."""

import dataclasses
from pathlib import Path
from typing import Any

from absl import flags

from envs.validation import InputError
from experiments.analysis.estimates import Estimate
from experiments.cli.overrides import flatten
from experiments.runner.job import RunOptions

_MAX_SEED = 2**31 - 1


def define_training_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string("config", None, "NAME:PRESET or FILE.py:PRESET", flag_values)
    flags.DEFINE_string("workdir", None, "where the run is kept, and resumed from", flag_values)
    flags.DEFINE_string("seeds", "0", "comma-separated", flag_values)
    flags.DEFINE_enum(
        "seed_axis", "auto", ["auto", "vmap", "loop"], "auto loops on a CPU only", flag_values
    )
    flags.DEFINE_enum(
        "wandb", "disabled", ["online", "offline", "disabled"], "dashboards", flag_values
    )
    flags.DEFINE_string("wandb_project", "goalzero-arl", "the wandb project", flag_values)
    flags.DEFINE_bool("print_config", False, "list every config field, and stop", flag_values)


def print_config(config: Any) -> None:
    for key, value in flatten(dataclasses.asdict(config)):
        print(f"--config.{key}={value}")


def run_options(flag_values: flags.FlagValues) -> RunOptions:
    if not flag_values.workdir:
        raise InputError("--workdir is required, as in --workdir=runs/first")
    return RunOptions(
        workdir=Path(flag_values.workdir).expanduser(),
        seeds=_parse_seeds(flag_values.seeds),
        seed_axis=flag_values.seed_axis,
        wandb=flag_values.wandb,
        wandb_project=flag_values.wandb_project,
    )


def describe_score(summary: dict) -> str:
    per_seed = summary["score"]["per_seed"]
    return f"{Estimate.of(per_seed)} over {len(per_seed)} seed{'s' * (len(per_seed) > 1)}"


def _parse_seeds(text: str) -> tuple[int, ...]:
    parts = [part.strip() for part in text.split(",")]
    if not all(part.isdecimal() and len(part) <= 10 and int(part) <= _MAX_SEED for part in parts):
        raise InputError(
            f"--seeds={text}: must be whole numbers from 0 to {_MAX_SEED}, as in 0,1,2"
        )
    seeds = tuple(map(int, parts))
    if len(set(seeds)) < len(seeds):
        raise InputError(f"--seeds={text}: a seed is repeated")
    return seeds
