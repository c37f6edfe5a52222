"""Stopping a run on Ctrl-C or SIGTERM, which are treated alike."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


class RunStopped(RuntimeError):
    """Training could not go on. The message is one line that says why, and what was kept."""


@contextlib.contextmanager
def stop_at_once() -> Iterator[None]:
    """Lets a signal end the block at once. Use it where there is nothing new to save."""
    try:
        with _handled_by(signal.default_int_handler):
            yield
    except KeyboardInterrupt:
        raise RunStopped("stopped; the same command resumes from the last checkpoint") from None


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turns the first signal into an event for the block to check. A second stops it at once."""
    stop = threading.Event()

    def request(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with _handled_by(request):
        yield stop


@contextlib.contextmanager
def _handled_by(handler: Callable[..., object]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
