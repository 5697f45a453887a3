"""Builders and paths that many tests share."""

import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "sample_dumps"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
REAL_DATA = ROOT.parent / "shared" / "data"


def real(name):
    """A real-world file kept outside the project; the calling test is skipped without it."""
    path = REAL_DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not available")
    return path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
