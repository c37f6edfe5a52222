"""wandb: one run a seed, all in one group."""

import contextlib
import dataclasses
import hashlib
import os
from collections.abc import Iterator
from typing import Any

from envs.validation import InputError
from experiments.runner.job import Job, RunOptions
from experiments.runner.metrics_log import Record


class Dashboard:
    def __init__(self, runs: dict[int, Any]) -> None:
        self._runs = runs

    def log(self, records: list[Record]) -> None:
        for record in records:
            if run := self._runs.get(record["seed"]):
                run.log({name: value for name, value in record.items() if name != "seed"})

    def log_test(self, seed: int, score: float) -> None:
        if run := self._runs.get(seed):
            run.summary["test/score"] = score


@contextlib.contextmanager
def open_dashboard(job: Job, options: RunOptions) -> Iterator[Dashboard]:
    with contextlib.ExitStack() as stack:
        seeds = () if options.wandb == "disabled" else options.seeds
        yield Dashboard({seed: stack.enter_context(_run(job, options, seed)) for seed in seeds})


@contextlib.contextmanager
def _run(job: Job, options: RunOptions, seed: int) -> Iterator[Any]:
    offline = options.wandb == "offline"
    # Offline mode alone does not stop all of wandb's reporting.
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb  # slow to import, and most runs do without it

    workdir = options.workdir.resolve()
    # The same for a resumed run, and new for a new run in the same folder.
    started = (workdir / "config.json").stat().st_mtime_ns
    identity = hashlib.sha256(os.fsencode(f"{workdir} {started}")).hexdigest()[:12]
    try:
        run = wandb.init(
            project=options.wandb_project,
            group=workdir.name,
            name=f"{workdir.name}-seed{seed}",
            id=f"{identity}-{seed}",
            resume=None if offline else "allow",
            config=dataclasses.asdict(job.config) | {"seed": seed, "data": job.provenance},
            dir=workdir,
            mode="offline" if offline else "online",
            reinit="create_new",
            settings=wandb.Settings(
                silent=offline,
                console="off",
                x_disable_stats=offline,
                x_disable_meta=offline,
                x_disable_machine_info=offline,
            ),
        )
    except wandb.Error as error:
        raise InputError(f"wandb did not start: {error}") from None
    run.define_metric("*", step_metric="epoch")
    status = 1
    try:
        yield run
        status = 0
    finally:
        run.finish(exit_code=status)
