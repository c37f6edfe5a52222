"""Measuring in a new process, so that no measurement changes another."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax

from experiments.benchmarks.timing import products_per_second
from experiments.runner import machine
from experiments.runner.backend import may_have_accelerator


def in_new_process(function: Callable, *arguments: Any) -> Any:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, initializer=_isolate) as pool:
        return pool.submit(function, *arguments).result()


def describe_machine() -> str:
    rate = products_per_second() / 1e9
    return f"{machine.hardware()}, jax {jax.__version__}; matrix products at {rate:,.0f} GFLOP/s"


def _isolate() -> None:
    jax.config.update("jax_enable_compilation_cache", False)
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # some rows start a command
    if hasattr(os, "sched_setaffinity") and not may_have_accelerator():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
