"""Keeps each suite's result in the work folder, and writes results into the page of figures."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.errors import BenchmarkError
from benchmarks.workspace import ROOT, Workspace

PAGE = ROOT / "docs/benchmarks.md"
#: The block that describes the machine. Each of the others has the name of its suite.
MACHINE = "machine"
_BLOCK = re.compile(r"^(<!-- figures: (\S+) -->\n).*?^(<!-- end -->)$", re.MULTILINE | re.DOTALL)


class Result(NamedTuple):
    text: str
    machine: str
    #: The value of `--size`.
    size: float


def save(workspace: Workspace, suite: str, result: Result) -> None:
    path = _path(workspace, suite)
    path.parent.mkdir(exist_ok=True)
    _replace(path, json.dumps(result._asdict(), indent=1))


def load(workspace: Workspace, suite: str, machine: str) -> Result | None:
    """None unless the suite has run on this machine, with these versions."""
    path = _path(workspace, suite)
    result = Result(**json.loads(path.read_text(encoding="utf-8"))) if path.is_file() else None
    return result if result and result.machine == machine else None


def suites_on(page: Path) -> list[str]:
    return [name for _, name, _ in _BLOCK.findall(page.read_text(encoding="utf-8")) if name != MACHINE]


def write(page: Path, suite: str, result: Result) -> None:
    """Replaces the suite's block and the machine's, and leaves every other line as it is."""
    if suite not in suites_on(page):
        raise BenchmarkError(f"{page} has no block `<!-- figures: {suite} -->`.")
    new = {suite: result.text, MACHINE: result.machine}

    def filled(block: re.Match[str]) -> str:
        return f"{block[1]}\n{new[block[2]]}\n\n{block[3]}" if block[2] in new else block[0]

    _replace(page, _BLOCK.sub(filled, page.read_text(encoding="utf-8")))


def _path(workspace: Workspace, suite: str) -> Path:
    return workspace.work / "results" / f"{suite}.json"


def _replace(path: Path, text: str) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
