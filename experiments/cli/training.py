"""The flags and the closing line that all training commands share."""

import dataclasses
from pathlib import Path
from typing import Any

from absl import flags

from envs.validation import InputError
from experiments.analysis.estimates import Estimate
from experiments.cli.overrides import flatten
from experiments.runner import hosts
from experiments.runner.digests import digest_run
from experiments.runner.job import RunOptions

_MAX_SEED = 2**31 - 1


def define_training_flags(flag_values: flags.FlagValues) -> None:
    flags.DEFINE_string("config", None, "NAME:PRESET or FILE.py:PRESET", flag_values)
    flags.DEFINE_string(
        "workdir", None, "the run's folder; {hash} in it stands for its settings", flag_values
    )
    flags.DEFINE_string("seeds", "0", "comma-separated", flag_values)
    flags.DEFINE_enum(
        "seed_axis", "auto", ["auto", "vmap", "loop"], "auto loops on a CPU only", flag_values
    )
    flags.DEFINE_integer("devices", None, "all; on a CPU, one for each core", 1, 1024, flag_values)
    flags.DEFINE_string(
        "coordinator", None, "several hosts: auto, or HOST:PORT of process 0", flag_values
    )
    flags.DEFINE_integer(
        "num_processes", None, "with --coordinator=HOST:PORT", 1, None, flag_values
    )
    flags.DEFINE_integer("process_id", None, "likewise; from 0", 0, None, flag_values)
    flags.DEFINE_enum(
        "wandb", "disabled", ["online", "offline", "disabled"], "dashboards", flag_values
    )
    flags.DEFINE_string("wandb_project", "goalzero-arl", "the wandb project", flag_values)
    flags.DEFINE_bool("print_config", False, "list every config field, and stop", flag_values)


def print_config(config: Any) -> None:
    for key, value in flatten(dataclasses.asdict(config)):
        print(f"--config.{key}={value}")


def prepare_run(flag_values: flags.FlagValues, config: Any) -> RunOptions:
    """Reads the flags and joins the other hosts, which must happen before JAX is used."""
    if not flag_values.workdir:
        raise InputError("--workdir is required, as in --workdir=runs/first")
    seeds = _parse_seeds(flag_values.seeds)
    _join_hosts(flag_values.coordinator, flag_values.num_processes, flag_values.process_id)
    return RunOptions(
        workdir=Path(flag_values.workdir.replace("{hash}", digest_run(config, seeds))).expanduser(),
        seeds=seeds,
        seed_axis=flag_values.seed_axis,
        devices=flag_values.devices,
        wandb=flag_values.wandb,
        wandb_project=flag_values.wandb_project,
    )


def describe_score(summary: dict) -> str:
    per_seed = summary["score"]["per_seed"]
    return f"{Estimate.of(per_seed)} over {len(per_seed)} seed{'s' * (len(per_seed) > 1)}"


def _join_hosts(coordinator: str | None, count: int | None, index: int | None) -> None:
    if not coordinator:
        if count is not None or index is not None:
            raise InputError("--num_processes and --process_id need --coordinator=HOST:PORT")
        return
    if coordinator != "auto":
        host, _, port = coordinator.rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 2**16):
            raise InputError(f"--coordinator={coordinator}: must be auto, or HOST:PORT")
        if count is None or index is None or index >= count:
            raise InputError(
                "--coordinator=HOST:PORT needs --num_processes and a lower --process_id"
            )
    hosts.connect(coordinator, count, index)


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
