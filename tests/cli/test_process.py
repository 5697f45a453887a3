"""What only a real process shows: imports, pipes, signals and a terminal."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from subprocess import PIPE

import psutil
import pytest

from archive_indexer.cli.progress import LogLines
from support.indexes import PROGRAM, run_program


def imported(*arguments):
    result = run_program(*arguments, PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0
    return {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}


@pytest.mark.parametrize("arguments", [("--help",), ("scan", "--help")])
def test_help_imports_nothing_heavy(arguments):
    modules = imported(*arguments)
    assert "typer" in modules
    assert not modules & {"duckdb", "pyarrow", "numpy", "numba", "rich", "tqdm"}


def test_top_needs_no_arrow(published):
    assert imported("top", "-i", published) & {"duckdb", "pyarrow", "numpy"} == {"duckdb"}


def test_a_quick_command_does_not_load_the_others(published):
    modules = imported("show", "Barn owl", "-i", published)
    others = ("crawl", "evaluate", "export", "report", "scanning", "search", "query.verify", "query.diff")
    assert "archive_indexer.query.page" in modules
    assert not modules & {"numpy", "pyarrow", *(f"archive_indexer.{name}" for name in others)}


def test_an_ascii_locale_still_finds_a_title(published):
    result = run_program(
        "show", "Ērglis", "-i", published, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert result.stdout.startswith(rb"\u0112rglis")


def test_an_endless_result_ends_quietly_with_its_reader(published):
    arguments = [*PROGRAM, "sql", "FROM range(1000000000000)", "-i", published]
    with subprocess.Popen(arguments, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().strip() == b"range"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_the_output_exits_5(published):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*PROGRAM, "info", "-i", published], stdout=full, stderr=PIPE)
    assert (result.returncode, result.stderr.count(b"\n")) == (5, 1)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_a_running_query(published, number, code):
    arguments = [*PROGRAM, "sql", "SELECT sum(hash(range)) FROM range(1000000000000)", "-i", published]
    # Handled here, so that the child gets it even when the tests run with it ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(arguments, stdout=PIPE, stderr=PIPE) as process:
        signal.signal(signal.SIGINT, previous)
        try:
            while process.poll() is None and psutil.Process(process.pid).cpu_times().user < 1:
                time.sleep(0.02)
            process.send_signal(number)
            out, err = process.communicate(timeout=20)
        finally:
            process.kill()
    assert (process.returncode, out, err.count(b"\n")) == (code, b"", 1)


STAGE = """
import time
from archive_indexer.cli.progress import reporter
progress = reporter()
with progress.stage("Scanning", 4_000_000, "bytes") as advance:
    time.sleep(0.15)
    advance(1_000_000)
    progress.warn("odd \\x07 name")
"""


@pytest.mark.parametrize("size", [(24, 70), (0, 0)])
def test_a_terminal_gets_a_bar_with_rate_and_time_left(size):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
    environment = os.environ | {"TERM": "xterm"}
    result = subprocess.run([sys.executable, "-c", STAGE], stdout=PIPE, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert (result.returncode, result.stdout) == (0, b"")
    assert re.search(rb"Scanning: +25%.*1.00M/4.00M \[\d\d:\d\d<\d\d:\d\d, .*B/s", shown)
    assert rb"warning: odd \x07 name" in shown


def test_a_log_gets_plain_lines_now_and_then(capsys):
    clock = iter([0, 1, 10, 11, 40]).__next__
    with LogLines(10, clock).stage("Scanning", 4_000_000, "bytes") as advance:
        for done in (1, 1_000_000, 1_100_000):
            advance(done)
    captured = capsys.readouterr()
    assert captured.out == ""
    assert captured.err.splitlines() == [
        "Scanning: 4.0 MB",
        "Scanning: 1.0 MB of 4.0 MB (25%), 100.0 kB/s, 30.0 s left",
        "Scanning: done in 40.0 s",
    ]


def test_help_ends_quietly_with_its_reader():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as closed:
        done = subprocess.run(
            [sys.executable, "-m", "archive_indexer", "scan", "--help"], stdout=closed, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("se", ["search", "serve"]),
        ("search --pre", ["--prefix"]),
        ("scan a.bz2 --freq-d", ["--freq-days", "--freq-decimal", "--freq-date-format"]),
        ("scan a.bz2 --links w", ["wikitext"]),
    ],
)
def test_the_shell_completes_commands_flags_and_choices(typed, offered):
    asked = {
        "_ARCHIVE_INDEXER_COMPLETE": "complete_bash",
        "COMP_WORDS": f"archive-indexer {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    line = [sys.executable, "-m", "archive_indexer"]
    assert subprocess.check_output(line, env=os.environ | asked, text=True).split() == offered
