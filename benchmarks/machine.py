"""The hardware and versions that belong beside every figure."""

import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil

from archive_indexer.engine.resources import usable_cores

PACKAGES = ("archive-indexer", "duckdb", "pyarrow", "numba")


def describe(runs: int) -> str:
    memory = psutil.virtual_memory().total / 1e9
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"{_processor()}, {usable_cores()} cores, {memory:.1f} GB of memory, "
        f"{platform.system()} {platform.machine()}.\n"
        f"Python {platform.python_version()}, {versions}.\n"
        f"Each timed command ran {'once' if runs == 1 else f'{runs} times, and its best run counts'}."
    )


def _processor() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else "Unnamed processor"
