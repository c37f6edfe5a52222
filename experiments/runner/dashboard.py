"""Logging to wandb, with one wandb run for each seed, all in one group."""

import contextlib
import dataclasses
import hashlib
import os
import statistics
from collections.abc import Iterator
from typing import Any

from envs.support.stored_run import Record
from envs.support.validation import InputError, Json
from experiments.runner.commits import current_commit
from experiments.runner.job import Job, RunOptions
from experiments.runner.workdir import Workdir


class Dashboard:
    """Sends each wandb run the mean over its seeds. It does nothing until it is given runs."""

    def __init__(self) -> None:
        self.runs: dict[tuple[int, ...], Any] = {}

    def log(self, records: list[Record]) -> None:
        for seeds, run in self.runs.items():
            own = [record for record in records if record["seed"] in seeds]
            if not own:  # While added seeds catch up, the other seeds have no records.
                continue
            names = own[0].keys() - {"seed"}
            run.log({name: statistics.mean(record[name] for record in own) for name in names})

    def log_test(self, scores: dict[int, float]) -> None:
        for seeds, run in self.runs.items():
            run.summary["test/score"] = statistics.fmean(scores[seed] for seed in seeds)


@contextlib.contextmanager
def open_dashboard(dashboard: Dashboard, job: Job, options: RunOptions) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if options.wandb != "disabled":
            # A sweep's agent names one run for each trial, and judges the trial by it.
            for seeds in [options.seeds] if _in_sweep() else [(seed,) for seed in options.seeds]:
                dashboard.runs[seeds] = stack.enter_context(_run(job, options, seeds))
        yield


def _in_sweep() -> bool:
    return "WANDB_SWEEP_ID" in os.environ


@contextlib.contextmanager
def _run(job: Job, options: RunOptions, seeds: tuple[int, ...]) -> Iterator[Any]:
    offline = options.wandb == "offline"
    # Offline mode alone does not stop all of wandb's reporting.
    os.environ["WANDB_ERROR_REPORTING"] = "false"
    import wandb  # It is slow to import, and most runs do without it.

    workdir = options.workdir.resolve()
    # A resumed run keeps its identity, and a new run in the same folder gets another.
    started = Workdir(workdir).started()
    identity = hashlib.sha256(os.fsencode(f"{workdir} {started}")).hexdigest()[:12]
    naming: Json = {
        "project": options.wandb_project,
        "name": f"{workdir.name}-seed{seeds[0]}",
        "id": f"{identity}-{seeds[0]}",
        "resume": None if offline else "allow",
    }
    facts = {"seeds": list(seeds), "data": job.provenance, "commit": current_commit()}
    try:
        run = wandb.init(
            **({} if _in_sweep() else naming),
            group=workdir.name,
            config=dataclasses.asdict(job.config) | facts,
            allow_val_change=True,  # A run may be continued with more epochs.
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
