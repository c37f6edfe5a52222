"""Cells on all cores. Each runs in a process of its own, so that no failure reaches another."""

import dataclasses
import multiprocessing
import multiprocessing.connection
import os
import subprocess
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import jax

from envs.support.compiling import count_cores
from envs.support.progress import progress_bar
from envs.support.validation import InputError
from experiments.cli.startup import start_quickly
from experiments.runner.backend import may_have_accelerator, tune_cpu_compiler
from experiments.runner.devices import make_cpu_devices
from experiments.runner.execution import Execution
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


@dataclasses.dataclass(frozen=True)
class Worker:
    cores: list[int]  # empty where a process cannot be tied to cores
    environment: dict[str, str]  # which GPUs it sees


def share_machine(count: int | None) -> list[Worker]:
    """By default there is one worker for each GPU, or for all of a TPU, or else for each core."""
    accelerated = may_have_accelerator()
    gpus = _find_gpus() if accelerated else []
    count = count or len(gpus) or (1 if accelerated else count_cores())
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []

    def environment(worker: int) -> dict[str, str]:
        if not gpus:
            return {}
        shared = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if count > len(gpus) else {}
        return shared | {"CUDA_VISIBLE_DEVICES": ",".join(gpus[worker % len(gpus) :: count])}

    return [Worker(cores[worker::count], environment(worker)) for worker in range(count)]


def run_tasks(
    tasks: list[Task], results: Path, site: Site, workers: list[Worker]
) -> dict[str, str]:
    """Runs them in order, one to a worker. Returns why each failed cell did, by its name."""
    # The server imports the libraries once, and never starts JAX's threads, so it can be forked.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    site.workdirs.mkdir(parents=True, exist_ok=True)
    waiting, free, failures = tasks[::-1], list(workers), {}
    running: dict[Any, tuple[BaseProcess, Task, Worker]] = {}
    with stop_at_once(), progress_bar("cells", len(tasks), "cell") as bar:
        try:
            while waiting or running:
                while waiting and free:
                    task, worker = waiting.pop(), free.pop()
                    started = context.Process(target=_work, args=(task, results, site, worker))
                    started.start()
                    running[started.sentinel] = (started, task, worker)
                    bar.write(f"running {task.cell.name}", file=sys.stderr)
                for ended in multiprocessing.connection.wait(list(running)):
                    process, task, worker = running.pop(ended)
                    process.join()
                    if process.exitcode:
                        failures[task.cell.name] = _reason(process.exitcode, _log(site, task))
                    free.append(worker)
                    bar.update()
        finally:
            for process, _, _ in running.values():
                process.terminate()  # a run answers by saving
            for process, _, _ in running.values():
                process.join()
    return failures


def _work(task: Task, results: Path, site: Site, worker: Worker) -> None:
    os.setpgrp()  # Ctrl-C reaches it once, through its parent
    with _log(site, task).open("w") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    os.environ |= worker.environment
    if worker.cores:
        os.sched_setaffinity(0, worker.cores)
    start_quickly()
    if task.cell.kind != "arl-train":
        tune_cpu_compiler()
    if site.crude_compiling:
        jax.config.update("jax_disable_most_optimizations", True)
    make_cpu_devices(min(len(worker.cores), len(task.seeds)) or 1)
    try:
        with Execution().applied():
            Results(results).add(task.cell, run_cell(task.cell, task.seeds, site))
    except (InputError, RunStopped, OSError) as error:
        sys.exit(f"\n{error}")


def _find_gpus() -> list[str]:
    """As CUDA names them. Another process asks, since asking takes hold of their memory."""
    program = "import jax; print(sum(d.platform == 'gpu' for d in jax.local_devices()))"
    asked = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    count, visible = int(asked.stdout or 0), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def _log(site: Site, task: Task) -> Path:
    return site.workdirs / f"{task.cell.key}.log"


def _reason(status: int, log: Path) -> str:
    if status < 0:
        return f"killed by signal {-status}; see {log}"
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return f"{lines[-1] if lines else f'exit status {status}'}; see {log}"
