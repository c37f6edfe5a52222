"""The entry points of the installed commands, which handle Ctrl-C during their slow imports."""

import functools
import importlib
import os
import signal
import sys


def _launch(script: str) -> None:
    # Some libraries swallow a KeyboardInterrupt while they are imported, so this exits instead.
    previous = signal.signal(signal.SIGINT, _exit)
    main = importlib.import_module(f"experiments.{script}").main
    signal.signal(signal.SIGINT, previous)
    main()


def _exit(*_: object) -> None:
    print("error: interrupted", file=sys.stderr, flush=True)
    os._exit(130)


train_goalzero = functools.partial(_launch, "train_goalzero")
evaluate = functools.partial(_launch, "evaluate")
compare = functools.partial(_launch, "compare")
plan = functools.partial(_launch, "plan")
reproduce_tables = functools.partial(_launch, "reproduce_tables")
train_arl = functools.partial(_launch, "train_arl")
make_dataset = functools.partial(_launch, "make_dataset")
train_ant_expert = functools.partial(_launch, "train_ant_expert")
