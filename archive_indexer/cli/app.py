"""The list of commands and their help. However one ends, that becomes a message and an exit code."""

import io
import signal
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from types import FrameType
from typing import Annotated

import typer

import archive_indexer as library
from archive_indexer.cli.crawling import crawl, simulate
from archive_indexer.cli.export import export
from archive_indexer.cli.fetching import fetch
from archive_indexer.cli.judging import eval, report
from archive_indexer.cli.operating import diff, info, rollback, verify
from archive_indexer.cli.output import say
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.reading import search, sql, top
from archive_indexer.cli.scan import scan
from archive_indexer.cli.serving import serve
from archive_indexer.cli.showing import show
from archive_indexer.cli.terminal import OutputClosed, columns, log, prepare_streams
from archive_indexer.errors import IndexerError, OutOfResources
from archive_indexer.progress import show_compiling
from archive_indexer.store.disk import FULL

PROGRAM = "archive-indexer"
#: By name, in the order of the help.
COMMANDS = {
    each.function.__name__: each
    for each in (
        scan,
        top,
        show,
        search,
        serve,
        sql,
        export,
        info,
        verify,
        diff,
        rollback,
        eval,
        report,
        fetch,
        crawl,
        simulate,
    )
}

EXAMPLES = """\
archive-indexer scan dump.xml.bz2 --freq views.tsv
archive-indexer top -n 20
archive-indexer show "Barn owl"
archive-indexer search red kite
archive-indexer sql "SELECT count(*) FROM links"
"""

_STOP_SIGNALS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Terminated."}


def _epilog(examples: str) -> str:
    """Keeps the lines as they are written: a paragraph that starts with \\b is not filled."""
    return "\b\nExamples:\n" + textwrap.indent(examples.strip(), "  ")


def _print_version(asked: bool) -> None:
    if asked:
        say(f"{PROGRAM} {library.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Index MediaWiki dumps and web archives into Parquet shards, ranked by views and links."""


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    # Left alone, help is never narrower than 50 columns.
    width = min(columns(sys.stdout) or 80, 80) - 2
    # Without rich, help appears sooner and nothing in square brackets is taken for markup.
    app = typer.Typer(
        callback=_program,
        epilog=_epilog(EXAMPLES),
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "terminal_width": width},
    )
    for name in names:
        each = COMMANDS[name]
        app.command(name, cls=each.parser, epilog=_epilog(each.examples))(each.function)
    return app


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. Both unwind the stack, so that workers end and scratch files go."""


def run(arguments: Sequence[str]) -> int:
    prepare_streams()
    show_compiling(reporter)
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
    # Typer reads the options of every command that it is given.
    names = COMMANDS.keys() & arguments[:1] or COMMANDS
    code = build_app(names)(args=arguments, prog_name=PROGRAM, standalone_mode=False)
    return code if isinstance(code, int) else 0


def _report(error: BaseException) -> int:
    """Anything that is not listed here is a bug, and keeps its traceback."""
    match error:
        case OutputClosed() | SystemExit(__context__=BrokenPipeError()):  # Typer exits so from its help.
            return 0
        case Exception() if explained := library.explain_memory_error(error):
            return _report(explained)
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
