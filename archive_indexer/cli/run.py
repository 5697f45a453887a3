"""Runs a command line, and turns however it ends into a message and an exit code."""

import io
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from types import FrameType

import typer

from archive_indexer.cli.app import PROGRAM, build_app
from archive_indexer.cli.terminal import OutputClosed, log, prepare_streams
from archive_indexer.errors import IndexerError, OutOfResources
from archive_indexer.store.disk import FULL

_STOP_SIGNALS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated."}


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. Both unwind the stack, so that workers end and scratch files go."""


def run(arguments: Sequence[str]) -> int:
    prepare_streams()
    with _stop_signals() as received:
        try:
            code = _invoke(arguments)
        except BaseException as error:
            # A library may wrap the signal's exception in one of its own, as DuckDB does.
            code = 0 if received else _report(error)
    if received:
        log(_STOP_SIGNALS[received[0]])
        return 128 + received[0]
    return code


def _invoke(arguments: Sequence[str]) -> int:
    code = build_app()(args=arguments, prog_name=PROGRAM, standalone_mode=False)
    return code if isinstance(code, int) else 0


def _report(error: BaseException) -> int:
    """Anything that is not listed here is a bug, and keeps its traceback."""
    match error:
        case OutputClosed() | SystemExit(__context__=BrokenPipeError()):  # Typer exits so from its help.
            return 0
        case MemoryError():
            return _report(OutOfResources("Out of memory. Close other programs, or ask for less at once."))
        case OSError() if error.errno in FULL:
            return _report(
                OutOfResources(f"{error.filename or 'Cannot write'}: {error.strerror}. Free some space.")
            )
        case IndexerError():
            log("error: " + "\n".join(line for line in str(error).split("\n") if line.strip()))
            return error.exit_code
        case typer.TyperException():
            # Typer quotes the arguments as they came, control characters included.
            with redirect_stderr(io.StringIO()) as message:
                getattr(error, "show", lambda: log(str(error)))()
            log(message.getvalue().rstrip())
            return error.exit_code
    raise error


@contextmanager
def _stop_signals() -> Iterator[list[signal.Signals]]:
    """Raises `Stopped` at a signal, and yields the list of those that came."""
    received: list[signal.Signals] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(signal.Signals(number))
        raise Stopped

    # A shell starts background jobs with Ctrl-C ignored, and they should stay so.
    wanted = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, stop) for number in wanted}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
