"""Runs a command so that bad input ends in one line and a non-zero exit."""

import io
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

import jax
from absl import flags

from envs.validation import InputError, unknown
from experiments.cli.overrides import split_overrides
from experiments.cli.startup import start_quickly
from experiments.runner.devices import make_cpu_devices
from experiments.runner.job import RunStopped

_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


def run_command(
    command: Callable[..., None],
    flag_values: flags.FlagValues,
    usage: str | None,
    argv: Sequence[str] | None,
    positional: bool = False,
) -> None:
    """Parses the flags, then calls `command` with the `--config.key=value` overrides.

    With `positional`, the arguments that are not flags follow them.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that the terminal cannot show
    arguments = list(sys.argv[1:] if argv is None else argv)
    if {"-h", "-help", "--help"} & set(arguments):
        print(usage, _describe(flag_values), sep="\n")
        return
    try:
        arguments, overrides = split_overrides(arguments)
        words = _parse(flag_values, arguments)
        if words and not positional:
            hint = f"write --{words[0]}" if "=" in words[0] else "flags look like --name=value"
            raise InputError(f"unexpected argument {words[0]!r}; {hint}")
        start_quickly()
        make_cpu_devices(flag_values.devices if "devices" in flag_values else None)
        command(overrides, *words)
    except InputError as error:
        _fail(str(error), _BAD_INPUT)
    except RunStopped as error:
        _fail(str(error), _FAILED)
    except KeyboardInterrupt:
        _fail("interrupted", _INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader has had enough
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), _FAILED)
    except (MemoryError, jax.errors.JaxRuntimeError) as error:
        if not isinstance(error, MemoryError) and "out of memory" not in str(error).lower():
            raise
        _fail("out of memory; use a smaller size, batch or number of seeds", _FAILED)


def note(message: str) -> None:
    """Tells the user something on standard error, which leaves standard output to results."""
    print(message, file=sys.stderr)


def _parse(flag_values: flags.FlagValues, arguments: list[str]) -> list[str]:
    flag_values.unparse_flags()
    flag_values.set_gnu_getopt()
    try:
        return flag_values(["command", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        raise unknown("flag", f"--{error.flagname}", [f"--{n}" for n in flag_values]) from None
    except flags.Error as error:
        raise InputError(str(error)) from None


def _describe(flag_values: flags.FlagValues) -> str:
    lines = []
    for name in flag_values:
        flag = flag_values[name]
        default = (
            "" if flag.default in (None, "", False) else f" (default: {flag.default_unparsed})"
        )
        lines.append(f"  --{name:<17}{flag.help}{default}")
    return "\n".join(lines)


def _fail(message: str, status: int) -> NoReturn:
    note(f"error: {' '.join(message.split())}")
    sys.exit(status)
