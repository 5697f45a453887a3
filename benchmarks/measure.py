"""What a command costs, with every process that it starts."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import psutil

from benchmarks.errors import BenchmarkError

Command = Sequence[str | Path]

REAPER = Path(__file__).with_name("reaper.py")
SAMPLE_SECONDS = 0.02
# Reading PSS walks page tables, on a core that the command could have used.
SAMPLER_CORE_SHARE = 0.02
LOG_TAIL_BYTES = 2000


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int

    @property
    def cores_busy(self) -> float:
        return self.cpu_seconds / self.wall_seconds


def best_of(
    commands: Mapping[str, Command], runs: int, scratch: Path, env: Mapping[str, str] | None = None
) -> dict[str, Cost]:
    """Each command's best run. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [
        {name: measure(command, scratch, env) for name, command in commands.items()} for _ in range(runs)
    ]
    return {name: best([costs[name] for costs in rounds]) for name in commands}


def best(costs: Sequence[Cost]) -> Cost:
    """The run with the least CPU, but the highest peak of any: noise adds time and hides memory."""
    cheapest = min(costs, key=lambda cost: cost.cpu_seconds)
    return replace(cheapest, peak_bytes=max(cost.peak_bytes for cost in costs))


def measure(
    command: Command, scratch: Path, env: Mapping[str, str] | None = None, grace_seconds: float = 30
) -> Cost:
    """Run once, in a new empty folder under `scratch`, with `env` added and stdout discarded."""
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        raise BenchmarkError(f"{words[0]} was not found. Install it, then run again.")
    with (
        tempfile.TemporaryDirectory(prefix="run-", dir=scratch) as folder,
        tempfile.TemporaryFile() as log,
        _under_reaper([str(grace_seconds), *words], folder, env or {}, log) as reaper,
    ):
        peak_bytes = _watch_memory(reaper)
        report, _ = reaper.communicate()
        if reaper.returncode == -signal.SIGALRM:
            raise BenchmarkError(f"{shlex.join(words)} left processes running, so its cost is unknown.")
        if reaper.returncode:
            raise BenchmarkError(f"{shlex.join(words)} failed:\n{_tail(log)}")
        return Cost(**json.loads(report), peak_bytes=peak_bytes)


@contextlib.contextmanager
def _under_reaper(
    arguments: list[str], folder: str, env: Mapping[str, str], log: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """In a process group of its own, which a failure or Ctrl-C ends as a whole."""
    with subprocess.Popen(
        [sys.executable, "-I", "-S", str(REAPER), *arguments],
        cwd=folder,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    ) as reaper:
        try:
            yield reaper
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(reaper.pid, signal.SIGKILL)
            raise


def _watch_memory(reaper: subprocess.Popen[bytes]) -> int:
    root = psutil.Process(reaper.pid)
    peak = 0
    while reaper.poll() is None:
        start = time.thread_time()
        peak = max(peak, sum(map(memory_of, root.children(recursive=True))))
        time.sleep(max(SAMPLE_SECONDS, (time.thread_time() - start) / SAMPLER_CORE_SHARE))
    return peak


def memory_of(process: psutil.Process) -> int:
    """PSS divides shared pages among their users, so it can be summed. Only Linux has it."""
    try:
        if sys.platform == "linux":
            return process.memory_full_info().pss
        return process.memory_info().rss
    except (psutil.NoSuchProcess, psutil.AccessDenied):  # Either can mean that it has just ended.
        return 0


def _tail(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
    return log.read().decode(errors="replace").strip()
