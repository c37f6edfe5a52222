"""Starts a run, resumes a stopped one, or continues a finished one with more epochs or seeds."""

import contextlib
import dataclasses
import shutil

import jax
import numpy as np

from envs.support.progress import note
from envs.support.validation import InputError, Json
from experiments.runner import hosts
from experiments.runner.checkpoints import Checkpoints
from experiments.runner.dashboard import Dashboard, open_dashboard
from experiments.runner.job import Job, RunOptions, digest_run
from experiments.runner.run import Run
from experiments.runner.seeds import unstack
from experiments.runner.stopping import stop_at_once
from experiments.runner.warm_start import check_warm_start
from experiments.runner.workdir import Workdir


def train(job: Job, options: RunOptions) -> Json:
    """Starts, resumes or continues a run, and returns its summary."""
    workdir, dashboard = Workdir(options.workdir), Dashboard()
    with stop_at_once(), contextlib.ExitStack() as stack:

        def claim() -> list[int]:
            """Locks the workdir. Returns the seeds that it holds, or none if nothing is to do."""
            if options.init_from and not workdir.config_file.exists():
                check_warm_start(job, options.init_from)
            stack.enter_context(workdir.claim(job, options))
            has_begun = Checkpoints(workdir.checkpoints).epochs()
            if workdir.is_finished(job, options.seeds):
                if workdir.has_whole_weights():
                    return []
                if not has_begun:
                    raise InputError(
                        f"{workdir.weights_file} is damaged, and no checkpoint is left"
                    )
                note(f"warning: {workdir.weights_file} is damaged, and is rewritten")
            stack.enter_context(open_dashboard(dashboard, job, options))
            return workdir.read_header()["seeds"] if has_begun else list(options.seeds)

        if held := tuple(hosts.on_leader(claim)):
            if held != options.seeds:
                _add_seeds(job, options, held, dashboard)
            run = Run(job, options, dashboard)
            run.begin()
            hosts.on_leader(lambda: workdir.reopen(run.epoch, job, options.seeds))
            run.train(job.epochs)
            run.summarise()
        return hosts.on_leader(workdir.read_summary)


def _add_seeds(job: Job, options: RunOptions, held: tuple[int, ...], dashboard: Dashboard) -> None:
    """Trains the new seeds apart, up to the epoch of the others, and then merges the two.

    The stored run stays whole until the merged one takes its place.
    """
    workdir, added = Workdir(options.workdir), tuple(s for s in options.seeds if s not in held)
    epoch, old = Run(job, dataclasses.replace(options, seeds=held), dashboard).read_checkpoint()
    apart = Workdir(workdir.scratch / f"{digest_run(job.config, added)}-{epoch}")
    hosts.on_leader(lambda: apart.path.mkdir(parents=True, exist_ok=True))
    run = Run(job, dataclasses.replace(options, seeds=added, workdir=apart.path), dashboard)
    run.begin()
    run.train(epoch)
    _, new = run.read_checkpoint()

    def merge() -> None:
        merged, order = workdir.merged, [(held + added).index(seed) for seed in options.seeds]
        shutil.rmtree(merged.path, ignore_errors=True)
        merged.path.mkdir()
        # This process's own time is added by the run that follows.
        cpu_seconds = np.array(old.pop("cpu_seconds") + run.earlier_cpu_seconds)
        del new["cpu_seconds"]
        both = jax.tree.map(lambda *rows: np.concatenate(rows)[order], old, new)
        Checkpoints(merged.checkpoints).save(epoch, both | {"cpu_seconds": cpu_seconds})
        merged.write_weights(unstack(both["kept"]["weights"]))
        records = [r for r in workdir.read_records() + apart.read_records() if r["epoch"] <= epoch]
        merged.append_records(
            sorted(records, key=lambda r: (r["epoch"], options.seeds.index(r["seed"])))
        )
        merged.write_header(workdir.header_from(epoch, job, options.seeds))
        workdir.adopt_merged()

    hosts.on_leader(merge)
