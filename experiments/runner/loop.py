"""The host loop: jitted chunks of epochs, with logging and saving between them."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from envs.progress import progress_bar
from experiments.analysis.estimates import Estimate
from experiments.runner import machine, metrics_log
from experiments.runner.checkpoints import Checkpoints
from experiments.runner.compiling import quick_jit
from experiments.runner.dashboard import Dashboard, open_dashboard
from experiments.runner.job import Job, RunOptions, RunStopped
from experiments.runner.metrics_log import Record
from experiments.runner.seeds import over_seeds, unstack
from experiments.runner.workdir import Workdir


class _Kept(struct.PyTreeNode):
    """One seed's weights for the test, and the validation that chose them."""

    weights: Any
    score: np.ndarray
    epoch: np.ndarray


class _Snapshot(struct.PyTreeNode):
    """What a checkpoint holds."""

    states: Any  # stacked over seeds
    kept: list[_Kept]
    cpu_seconds: np.ndarray


def train(job: Job, options: RunOptions) -> dict[str, Any]:
    """Starts or resumes a run, takes it to its end, and returns its summary."""
    workdir = Workdir(options.workdir)
    with workdir.claim(job, options.seeds):
        if not workdir.summary_file.exists():
            with open_dashboard(job, options) as dashboard:
                run = _Run(job, options, workdir, dashboard)
                run.train()
                run.summarise()
        return workdir.read_summary()


class _Run:
    def __init__(
        self, job: Job, options: RunOptions, workdir: Workdir, dashboard: Dashboard
    ) -> None:
        self.job, self.options, self.workdir, self.dashboard = job, options, workdir, dashboard
        self.checkpoints = Checkpoints(workdir.checkpoints)
        self.epoch = 0
        self.states: Any = None
        self.kept: list[_Kept] = []
        self.earlier_cpu_seconds = 0.0

    def train(self) -> None:
        job = self.job
        # One length for every chunk means one compilation.
        length = math.gcd(job.epochs, job.validate_every)

        def chunk(state: Any, data: Any) -> tuple[Any, dict[str, jax.Array]]:
            return jax.lax.scan(lambda state, _: job.step(state, data), state, length=length)

        jit = quick_jit if job.many_small_kernels else jax.jit
        advance = jit(over_seeds(chunk, self.options.seed_axis), donate_argnums=0)
        with progress_bar("compiling", job.epochs, "epoch") as bar:
            self._resume() if self.checkpoints.epochs() else self._start()
            if self.epoch < job.epochs:
                advance.lower(self.states, job.data).compile()
            bar.reset()
            bar.set_description_str("training", refresh=False)
            bar.update(self.epoch)
            with _stop_requests() as stop:
                while self.epoch < job.epochs:
                    self.states, metrics = advance(self.states, job.data)
                    self._finish_chunk(jax.device_get(metrics), length, stop)
                    if job.validate:
                        score = np.mean([kept.score for kept in self.kept])
                        bar.set_postfix_str(f"validation {score:.2f}", refresh=False)
                    bar.update(length)

    def summarise(self) -> None:
        self.workdir.write_summary(
            {
                "seeds": list(self.options.seeds),
                **(self._test(self.job.test) if self.job.test else {}),
                "weights_epoch": [int(kept.epoch) for kept in self.kept],
                "data": self.job.provenance,
                "hardware": machine.hardware(),
                "cpu_seconds": round(self._cpu_seconds(), 1),
                "peak_memory_mib": round(machine.peak_memory_mib()),
            }
        )

    def _test(self, test: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        seeds, results = self.options.seeds, []
        with progress_bar("testing", len(seeds), "seed") as bar:
            for seed, kept in zip(seeds, self.kept, strict=True):
                results.append(test(kept.weights))
                self.dashboard.log_test(seed, results[-1]["score"])
                bar.update()
        figures = {name: [result[name] for result in results] for name in results[0]}
        scores = figures["score"]
        return figures | {"score": {"per_seed": scores, **Estimate.of(scores).as_dict()}}

    def _initial_states(self, data: Any) -> Any:
        keys = jax.vmap(jax.random.key)(jnp.array(self.options.seeds))
        return over_seeds(self.job.init, self.options.seed_axis)(keys, data)

    def _start(self) -> None:
        metrics_log.rewind(self.workdir.metrics_file, -1)
        self.states = quick_jit(self._initial_states)(self.job.data)
        records = [{"seed": seed, "epoch": 0} for seed in self.options.seeds]
        self._validate(records)
        self._log(records)
        self._save()

    def _resume(self) -> None:
        states = jax.eval_shape(self._initial_states, self.job.data)
        weights = jax.eval_shape(
            lambda s: jax.tree.map(lambda x: x[0], self.job.weights(s)), states
        )
        kept = [_Kept(weights, np.array(0.0), np.array(0))] * len(self.options.seeds)
        self.epoch, snapshot = self.checkpoints.restore(_Snapshot(states, kept, np.array(0.0)))
        self.states, self.kept = jax.tree.map(jnp.array, snapshot.states), snapshot.kept
        self.earlier_cpu_seconds = float(snapshot.cpu_seconds)
        metrics_log.rewind(self.workdir.metrics_file, self.epoch)
        self.workdir.write_weights([kept.weights for kept in self.kept])

    def _finish_chunk(
        self, metrics: dict[str, np.ndarray], length: int, stop: threading.Event
    ) -> None:
        """`metrics` holds [seeds, length] arrays."""
        seeds = self.options.seeds
        records: list[Record] = [
            {"seed": seed, "epoch": self.epoch + offset + 1}
            | {name: float(values[index, offset]) for name, values in metrics.items()}
            for offset in range(length)
            for index, seed in enumerate(seeds)
        ]
        self.epoch += length
        self._check_finite(records)
        due = self.epoch % self.job.validate_every == 0 or self.epoch == self.job.epochs
        if due:
            self._validate(records[-len(seeds) :])
        self._log(records)
        stopping = stop.is_set()
        if due or stopping:
            self._save()
        if stopping:
            raise RunStopped(f"stopped and saved at epoch {self.epoch}; the same command resumes")

    def _check_finite(self, records: list[Record]) -> None:
        faults = [
            (record["seed"], f"{name} is {value} in epoch {record['epoch']}")
            for record in records
            for name, value in record.items()
            if not math.isfinite(value)
        ] + [
            (seed, f"the weights are not finite after epoch {self.epoch}")
            for seed, weights in zip(self.options.seeds, self._weights(), strict=True)
            if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(weights))
        ]
        if faults:
            seed, fault = faults[0]
            raise RunStopped(
                f"seed {seed} diverged: {fault}; "
                f"the checkpoint of epoch {self.checkpoints.epochs()[0]} is kept"
            )

    def _validate(self, records: list[Record]) -> None:
        """Adds the figures to each seed's record, and keeps the weights that deserve it."""
        latest = []
        for record, weights in zip(records, self._weights(), strict=True):
            figures = self.job.validate(weights) if self.job.validate else {}
            record |= {f"validation/{name}": value for name, value in figures.items()}
            score = np.array(figures.get("score", 0), float)
            latest.append(_Kept(weights, score, np.array(self.epoch)))
        self.kept = [
            old if self.job.keep_best and old.score > new.score else new
            for old, new in zip(self.kept or latest, latest, strict=True)
        ]

    def _weights(self) -> list[Any]:
        return unstack(self.job.weights(self.states))

    def _log(self, records: list[Record]) -> None:
        metrics_log.append_records(self.workdir.metrics_file, records)
        self.dashboard.log(records)

    def _save(self) -> None:
        snapshot = _Snapshot(self.states, self.kept, np.array(self._cpu_seconds()))
        self.checkpoints.save(self.epoch, snapshot)
        self.workdir.write_weights([kept.weights for kept in self.kept])

    def _cpu_seconds(self) -> float:
        return self.earlier_cpu_seconds + time.process_time()


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C or SIGTERM into a request. A second one acts at once."""
    stop = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def request(*_: Any) -> None:
        stop.set()
        restore()

    for number in numbers:
        signal.signal(number, request)
    try:
        yield stop
    finally:
        restore()
