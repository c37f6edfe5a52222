"""Runs a command so that bad input ends in one line and a non-zero exit."""

import contextlib
import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from absl import flags

from envs.support.progress import note
from envs.support.user_code import explaining_errors
from envs.support.validation import InputError, unknown
from experiments.cli.compilation_cache import use_compilation_cache
from experiments.cli.overrides import split_overrides
from experiments.runner.stopping import RunStopped

_BAD_INPUT, _FAILED, _INTERRUPTED = 2, 1, 130


def as_main(
    command: Callable[..., None], flag_values: flags.FlagValues, usage: str | None
) -> Callable[..., None]:
    """Makes a script's `main(argv=None)`, which parses the flags and calls `command`.

    The command gets `--config.key=value` flags if it has a parameter `overrides`, and the arguments
    that are not flags if it has `*words`.
    """

    def main(argv: Sequence[str] | None = None) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A user's label may have characters that the terminal cannot show.
            sys.stdout.reconfigure(errors="backslashreplace")
        arguments = list(sys.argv[1:] if argv is None else argv)
        with _reporting_errors():
            if {"-h", "-help", "--help"} & set(arguments):
                print(usage, *(_help(flag_values[name]) for name in flag_values), sep="\n")
            else:
                _call(command, flag_values, arguments)

    return main


def _call(command: Callable[..., None], flag_values: flags.FlagValues, argv: list[str]) -> None:
    arguments, overrides = split_overrides(argv)
    words = _parse(flag_values, arguments)
    takes = inspect.getfullargspec(command)
    if overrides and not takes.args:
        raise InputError(f"--config.{min(overrides)} does not apply: there is no config here")
    if words and not takes.varargs:
        hint = f"write --{words[0]}" if "=" in words[0] else "flags look like --name=value"
        raise InputError(f"unexpected argument {words[0]!r}; {hint}")
    use_compilation_cache()
    with _devices_set(flag_values), explaining_errors():
        if takes.args:
            command(overrides, *words)
        else:
            command(*words)


@contextlib.contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()  # A closed pipe must be noticed here, and not as Python exits.
    except InputError as error:
        _fail(str(error), _BAD_INPUT)
    except RunStopped as error:
        _fail(str(error), _FAILED)
    except KeyboardInterrupt:
        _fail("interrupted", _INTERRUPTED)
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), _FAILED)
    except (MemoryError, RuntimeError) as error:  # XLA raises a RuntimeError.
        if not is_out_of_memory(error):
            raise
        _fail("out of memory; use a smaller size, batch or number of seeds", _FAILED)


def is_out_of_memory(error: Exception) -> bool:
    signs = ("out of memory", "resource_exhausted")
    return isinstance(error, MemoryError) or any(sign in str(error).lower() for sign in signs)


def _devices_set(flag_values: flags.FlagValues) -> contextlib.AbstractContextManager:
    if "jax" not in sys.modules:  # A campaign imports JAX later, if at all, and uses one device.
        return contextlib.nullcontext()
    from experiments.cli.execution_flags import read_execution
    from experiments.runner.devices import make_cpu_devices

    make_cpu_devices(flag_values.devices if "devices" in flag_values else None)
    return read_execution(flag_values).applied()


class _Joined(flags.Flag):
    def parse(self, argument: str) -> None:
        super().parse(f"{self.value},{argument}" if self.present else argument)


def define_list(name: str, default: str | None, text: str, flag_values: flags.FlagValues) -> None:
    """Defines a flag of comma-separated text. If it is given twice, it holds both lists."""
    parser, serializer = flags.ArgumentParser[str](), flags.ArgumentSerializer[str]()
    flags.DEFINE_flag(_Joined(parser, serializer, name, default, text), flag_values)


def split_list(text: str | None) -> list[str]:
    return [part.strip() for part in text.split(",")] if text else []


def figure_path(text: str) -> Path:
    path = Path(text).expanduser()
    if path.suffix.lower() != ".png" or not path.parent.is_dir():
        raise InputError(f"--figure={path}: must be a .png file in a folder that exists")
    return path


def _parse(flag_values: flags.FlagValues, arguments: list[str]) -> list[str]:
    flag_values.unparse_flags()
    flag_values.set_gnu_getopt()
    try:
        words = flag_values(["command", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        raise unknown("flag", f"--{error.flagname}", [f"--{n}" for n in flag_values]) from None
    except flags.Error as error:
        raise InputError(str(error)) from None
    for name in flag_values:
        flag = flag_values[name]
        if flag.present > 1 and not isinstance(flag, _Joined):
            note(f"warning: --{name} is given twice; the last counts: {flag.value}")
    return words


def _help(flag: flags.Flag) -> str:
    default = f" (default: {flag.default_unparsed})" if flag.default else ""
    return f"  --{flag.name:<17}{flag.help}{default}"


def _fail(message: str, status: int) -> NoReturn:
    note(f"error: {' '.join(message.split())}")
    sys.exit(status)
