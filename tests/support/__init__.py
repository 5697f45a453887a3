"""Builders and paths that many tests share."""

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
