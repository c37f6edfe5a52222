"""The host loop: one jitted epoch of all seeds at a time, with logging and saving in between."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from flax import serialization
from tqdm import tqdm

from envs.support.estimates import Estimate
from envs.support.migrations.workdirs import migrate_checkpoint
from envs.support.progress import progress_bar
from envs.support.stored_run import Record
from experiments.runner import hosts, machine
from experiments.runner.checkpoints import Checkpoints
from experiments.runner.commits import current_commit
from experiments.runner.dashboard import Dashboard
from experiments.runner.execution import Execution
from experiments.runner.job import Job, PyTree, RunOptions
from experiments.runner.programs import compile_phases, jit_start
from experiments.runner.seeds import SeedAxis, stack, unstack
from experiments.runner.stopping import RunStopped, stop_requests
from experiments.runner.warm_start import warm_started
from experiments.runner.workdir import Workdir

# The `weights` of one seed to test, with the `score` and `epoch` of the validation that chose them.
_Kept = dict[str, Any]


class Run:
    """A run in progress. All processes call it in step, and each holds only its own seeds."""

    def __init__(self, job: Job, options: RunOptions, dashboard: Dashboard) -> None:
        self.job, self.seeds, self.init_from = job, options.seeds, options.init_from
        self.workdir, self.dashboard = Workdir(options.workdir), dashboard
        self.axis = SeedAxis(len(options.seeds), options.seed_axis, options.devices)
        self.checkpoints = Checkpoints(self.workdir.checkpoints)
        self.data = self.axis.devices.share(job.data)
        self.start = jit_start(job, self.axis)
        self.seed_array = self.axis.to_devices(np.array(self.seeds, np.int32))
        self.epoch = self.saved_epoch = 0
        self.states: PyTree = None
        self.kept: list[_Kept] = []
        self.earlier_cpu_seconds, self.began = 0.0, time.monotonic()
        self.score: float | None = None  # The latest validation score, averaged over seeds.

    def begin(self) -> None:
        """Restores the latest checkpoint, or else initialises the seeds and saves the first."""
        with self._bar("compiling", self.job.epochs, leave=False):
            if hosts.on_leader(self.checkpoints.epochs):
                self._resume()
            else:
                self._start()

    def train(self, last_epoch: int) -> None:
        with self._bar("compiling", last_epoch) as bar:
            if self.epoch < last_epoch:
                phases = compile_phases(self.job, self.axis, self.states, self.data)
            bar.reset()
            bar.set_description_str("training", refresh=False)
            bar.update(self.epoch)
            with stop_requests() as stop:
                while self.epoch < last_epoch:
                    metrics: dict[str, jax.Array] = {}
                    for phase in phases:
                        self.states, more = phase(self.states, self.data)
                        metrics |= more
                    self.epoch += 1
                    self._finish_epoch(metrics, stop, last_epoch)
                    if self.score is not None:
                        bar.set_postfix_str(f"validation {self.score:.5g}", refresh=False)
                    bar.update()

    def read_checkpoint(self) -> tuple[int, dict[str, Any]]:
        """The latest undamaged checkpoint and its epoch. Arrays are stacked over all seeds."""

        def restore() -> list[Any]:
            kept = {"weights": self.job.weights(shapes), "score": scalars, "epoch": scalars}
            like = jax.tree.map(
                lambda leaf: np.empty((len(self.seeds), *leaf.shape[1:]), leaf.dtype),
                serialization.to_state_dict({"states": shapes, "kept": kept}),
            )
            return list(self.checkpoints.restore(like | {"cpu_seconds": np.zeros(())}, migrate))

        def migrate(content: dict[str, Any]) -> dict[str, Any]:
            return migrate_checkpoint(self.workdir.read_header(), content)

        shapes, scalars = self.start.eval_shape(self.seed_array, self.data), np.zeros(1)
        epoch, stored = hosts.on_leader(restore)
        return epoch, stored

    def summarise(self) -> None:
        summary = {
            "seeds": list(self.seeds),
            **(self._test(self.job.test) if self.job.test else {}),
            "weights_epoch": self.axis.collect([int(kept["epoch"]) for kept in self.kept]),
            "data": self.job.provenance,
            "commit": current_commit(),
            "hardware": machine.hardware(),
            "execution": dataclasses.asdict(Execution.current()),
            "cpu_seconds": round(self._cpu_seconds(), 1),
            "peak_memory_mib": round(machine.peak_memory_mib()),
        }
        hosts.on_leader(lambda: self.workdir.write_summary(summary))

    def _test(self, test: Callable[[PyTree], dict[str, Any]]) -> dict[str, Any]:
        bar = progress_bar("testing", len(self.kept), "seed", iterable=self.kept)
        results = self.axis.collect([test(kept["weights"]) for kept in bar])
        figures = {name: [result[name] for result in results] for name in results[0]}
        scores = figures["score"]
        self.dashboard.log_test(dict(zip(self.seeds, scores, strict=True)))
        return figures | {"score": {"per_seed": scores, **Estimate.of(scores).as_dict()}}

    def _bar(self, description: str, epochs: int, leave: bool = True) -> tqdm:
        return progress_bar(
            description, epochs, "epoch", disable=not hosts.is_leader(), leave=leave
        )

    def _start(self) -> None:
        states = self.start(self.seed_array, self.data)
        if self.init_from:
            fresh = zip(unstack(states), np.array(self.seed_array).tolist(), strict=True)
            states = stack([warm_started(self.job, self.init_from, *one) for one in fresh])
        # The states are placed as a resumed run's are, so both share one compiled program.
        self.states = self.axis.devices.split(states)
        hosts.on_leader(lambda: self.workdir.rewind(-1))
        self._log(self.axis.collect(self._validate()))
        self._save()

    def _resume(self) -> None:
        def rewind() -> None:
            self.workdir.rewind(self.epoch, len(self.seeds))
            self.workdir.write_weights(unstack(stored["kept"]["weights"]))

        self.epoch, stored = self.read_checkpoint()
        hosts.on_leader(rewind)
        shapes = self.start.eval_shape(self.seed_array, self.data)
        self.saved_epoch, self.earlier_cpu_seconds = self.epoch, float(stored["cpu_seconds"])
        self.states = self.axis.to_devices(serialization.from_state_dict(shapes, stored["states"]))
        kept = stored["kept"]
        kept["weights"] = serialization.from_state_dict(self.job.weights(shapes), kept["weights"])
        self.kept = unstack(kept)[self.axis.own_seeds]

    def _finish_epoch(
        self, metrics: dict[str, jax.Array], stop: threading.Event, last_epoch: int
    ) -> None:
        figures = self.axis.collect([jax.tree.map(float, own) for own in self.axis.own(metrics)])
        stopping = any(hosts.exchange(stop.is_set()))
        job = self.job
        due = self.epoch % job.validate_every == 0 or self.epoch in (job.validate_early, last_epoch)
        self._check_finite(figures)
        if due or stopping:
            self._check_finite(self.axis.collect([_largest(own) for own in self._weights()]))
        if due:
            validated = self.axis.collect(self._validate())
            figures = [own | more for own, more in zip(figures, validated, strict=True)]
        self._log(figures)
        if due or stopping:
            self._save()
        if stopping:
            raise RunStopped(f"stopped and saved at epoch {self.epoch}; the same command resumes")

    def _check_finite(self, figures: list[Record]) -> None:
        for seed, record in zip(self.seeds, figures, strict=True):
            for name, value in record.items():
                if not math.isfinite(value):
                    raise RunStopped(
                        f"seed {seed} diverged: {name} is {value} in epoch {self.epoch}; "
                        f"the checkpoint of epoch {self.saved_epoch} is kept"
                    )

    def _validate(self) -> list[Record]:
        """Validates this process's seeds, and updates the weights that are kept for the test."""
        records, kept = [], []
        validate = self.job.validate if self.epoch or self.job.validate_untrained else None
        for index, weights in enumerate(self._weights()):
            figures = validate(weights) if validate else {}
            score, best = float(figures.get("score", 0)), self.kept[index] if self.kept else None
            contested = best and self.job.keep_best and best["epoch"] >= self.job.keep_from
            if best is None or not contested or score >= best["score"]:
                best = {"weights": weights, "score": score, "epoch": float(self.epoch)}
            if figures:
                figures["kept"] = float(best["score"])
            kept.append(best)
            records.append({f"validation/{name}": value for name, value in figures.items()})
        self.kept = kept
        return records

    def _weights(self) -> list[PyTree]:
        return self.axis.own(self.job.weights(self.states))

    def _log(self, figures: list[Record]) -> None:
        clock = {
            "time/cpu_seconds": round(self._cpu_seconds(), 2),
            "time/wall_seconds": round(time.monotonic() - self.began, 3),  # Resuming resets it.
        }
        records = [
            {"seed": seed, "epoch": self.epoch} | own | clock
            for seed, own in zip(self.seeds, figures, strict=True)
        ]
        if "validation/score" in records[0]:
            self.score = float(np.mean([record["validation/score"] for record in records]))
        hosts.on_leader(lambda: self.workdir.append_records(records))
        self.dashboard.log(records)

    def _save(self) -> None:
        own = zip(self.axis.own(self.states), self.kept, strict=True)
        seeds = self.axis.collect(
            [serialization.to_state_dict({"states": state, "kept": kept}) for state, kept in own]
        )

        def write() -> None:
            cpu_seconds = np.array(self._cpu_seconds())
            self.checkpoints.save(self.epoch, stack(seeds) | {"cpu_seconds": cpu_seconds})
            self.workdir.write_weights([seed["kept"]["weights"] for seed in seeds])

        hosts.on_leader(write)
        self.saved_epoch = self.epoch

    def _cpu_seconds(self) -> float:
        return self.earlier_cpu_seconds + time.process_time()


def _largest(weights: PyTree) -> Record:
    sizes = [np.abs(leaf).max(initial=0) for leaf in jax.tree.leaves(weights)]
    return {"the largest weight": float(np.max(sizes))}
