"""The flags and the output that the training commands share."""

import dataclasses
from pathlib import Path
from typing import Annotated

from absl import flags
from pydantic import Field

from envs.support.batching import MODES
from envs.support.estimates import Estimate
from envs.support.validation import InputError, flatten, validate
from experiments.cli.command import define_list
from experiments.cli.execution_flags import define_execution_flags, warn_if_idle
from experiments.runner import hosts
from experiments.runner.job import RunOptions, Settings, digest_run

WANDB_MODES = ["online", "offline", "disabled"]
_Seed = Annotated[int, Field(ge=0, lt=2**31)]


def training_flags() -> flags.FlagValues:
    own = flags.FlagValues()
    flags.DEFINE_string("config", None, "NAME:PRESET or FILE.py:PRESET", own)
    flags.DEFINE_string("workdir", None, "the run's folder; {hash} stands for its settings", own)
    define_list("seeds", "0", "comma-separated, as in 0,1,2", own)
    flags.DEFINE_string("init_from", None, "a workdir whose weights a new run starts from", own)
    flags.DEFINE_string("variant", None, "FILE.py:CLASS with your own losses or networks", own)
    define_execution_flags(own)
    flags.DEFINE_enum("seed_axis", "auto", MODES, "overrules --batching for the seeds alone", own)
    flags.DEFINE_integer("devices", None, "how many to use; each CPU core is one", 1, 1024, own)
    flags.DEFINE_string("coordinator", None, "for several hosts: auto, or host 0's HOST:PORT", own)
    flags.DEFINE_integer("num_processes", None, "the number of hosts", 1, None, own)
    flags.DEFINE_integer("process_id", None, "this host's number, from 0", 0, None, own)
    flags.DEFINE_enum("wandb", "disabled", WANDB_MODES, "online, offline or disabled", own)
    flags.DEFINE_string("wandb_project", "goalzero-arl", "the wandb project", own)
    flags.DEFINE_bool("print_config", False, "list every config field, and stop", own)
    return own


def print_config(config: Settings) -> None:
    for key, value in flatten(dataclasses.asdict(config)):
        text = ",".join(map(str, value)) if isinstance(value, tuple | list) else value
        print(f"--config.{key}={text}")


def prepare_run(flag_values: flags.FlagValues, config: Settings) -> RunOptions:
    """Reads the flags and joins the other hosts, which must happen before JAX is used."""
    if not flag_values.workdir:
        raise InputError("--workdir is required, as in --workdir=runs/first")
    seeds = _parse_seeds(flag_values.seeds)
    _join_hosts(flag_values.coordinator, flag_values.num_processes, flag_values.process_id)
    warn_if_idle(flag_values)
    extras = [
        flag_values[name].value
        for name in ("problem", "env", "variant", "init_from")
        if name in flag_values
    ]
    if flag_values.products != "default":
        extras.append(flag_values.products)
    digest = digest_run(config, seeds, *filter(None, extras))
    workdir = Path(flag_values.workdir.replace("{hash}", digest)).expanduser()
    given = ("seed_axis", "devices", "wandb", "wandb_project")
    init_from = Path(flag_values.init_from).expanduser() if flag_values.init_from else None
    options = {name: getattr(flag_values, name) for name in given}
    return RunOptions(workdir, seeds, init_from=init_from, **options)


def describe_score(summary: dict) -> str:
    per_seed = summary["score"]["per_seed"]
    seeds = "1 seed" if len(per_seed) == 1 else f"{len(per_seed)} seeds"
    return f"{Estimate.of(per_seed)} over {seeds}"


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
    seeds = validate(tuple[_Seed, ...], text.split(","), "--seeds")
    if len(set(seeds)) < len(seeds):
        raise InputError(f"--seeds={text}: a seed is repeated")
    return seeds
