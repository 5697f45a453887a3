"""The other tools that are measured, in an environment of their own."""

import logging
import subprocess
import sys
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.measure import Command
from benchmarks.workspace import Workspace

log = logging.getLogger(__name__)

REQUIREMENTS = Path(__file__).with_name("peers.txt")


def peer_python(workspace: Workspace) -> Path:
    """Installed on first use, and again when the pins change."""
    folder = workspace.work / "peers"
    python, installed = folder / "bin/python", folder / REQUIREMENTS.name
    if not installed.is_file() or installed.read_bytes() != REQUIREMENTS.read_bytes():
        log.info("Installing the peers in %s", folder)
        output_of([sys.executable, "-m", "venv", folder])
        output_of([python, "-m", "pip", "install", "--quiet", "--requirement", REQUIREMENTS])
        installed.write_bytes(REQUIREMENTS.read_bytes())
    return python


def wikiextractor(workspace: Workspace, dump: Path, *options: str) -> Command:
    return [peer_python(workspace), "-m", "wikiextractor.WikiExtractor", "--quiet", *options, dump]


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout
