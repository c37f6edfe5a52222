"""Cells on all cores. Each runs in a process of its own, so that no failure reaches another."""

import dataclasses
import multiprocessing
import multiprocessing.connection
import os
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import jax

from envs.support.progress import progress_bar
from envs.support.validation import InputError
from experiments.cli.startup import start_quickly
from experiments.runner.devices import make_cpu_devices
from experiments.runner.stopping import RunStopped, stop_at_once
from experiments.tables.cells import Cell
from experiments.tables.results import Results
from experiments.tables.running import Site, run_cell


@dataclasses.dataclass(frozen=True)
class Task:
    cell: Cell
    seeds: tuple[int, ...]

    @property
    def seconds(self) -> float:
        return self.cell.seconds(len(self.seeds))


def run_tasks(tasks: list[Task], results: Path, site: Site, workers: int) -> dict[str, str]:
    """Runs them in order, `workers` at a time. Returns why each failed cell did, by its name."""
    # The server imports the libraries once, and never starts JAX's threads, so it can be forked.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    site.workdirs.mkdir(parents=True, exist_ok=True)
    waiting, free, failures = tasks[::-1], _share_cores(workers), {}
    running: dict[Any, tuple[BaseProcess, Task, list[int]]] = {}
    with stop_at_once(), progress_bar("cells", len(tasks), "cell") as bar:
        try:
            while waiting or running:
                while waiting and free:
                    task, cores = waiting.pop(), free.pop()
                    started = context.Process(target=_work, args=(task, results, site, cores))
                    started.start()
                    running[started.sentinel] = (started, task, cores)
                    bar.write(f"running {task.cell.name}", file=sys.stderr)
                for ended in multiprocessing.connection.wait(list(running)):
                    process, task, cores = running.pop(ended)
                    process.join()
                    if process.exitcode:
                        failures[task.cell.name] = _reason(process.exitcode, _log(site, task))
                    free.append(cores)
                    bar.update()
        finally:
            for process, _, _ in running.values():
                process.terminate()  # a run answers by saving
            for process, _, _ in running.values():
                process.join()
    return failures


def _work(task: Task, results: Path, site: Site, cores: list[int]) -> None:
    os.setpgrp()  # Ctrl-C reaches it once, through its parent
    with _log(site, task).open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    if cores:
        os.sched_setaffinity(0, cores)
    start_quickly()
    if site.crude_compiling:
        jax.config.update("jax_disable_most_optimizations", True)
    make_cpu_devices(min(len(cores), len(task.seeds)) or 1)
    try:
        Results(results).add(task.cell, run_cell(task.cell, task.seeds, site))
    except (InputError, RunStopped, OSError) as error:
        sys.exit(f"\n{error}")


def _share_cores(workers: int) -> list[list[int]]:
    """Each worker's own. Empty where a process cannot be tied to cores."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return [cores[worker::workers] for worker in range(workers)]


def _log(site: Site, task: Task) -> Path:
    return site.workdirs / f"{task.cell.key}.log"


def _reason(status: int, log: Path) -> str:
    if status < 0:
        return f"killed by signal {-status}; see {log}"
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return f"{lines[-1] if lines else f'exit status {status}'}; see {log}"
