"""The database's steps and the postings merge, on generated tables of up to English Wikipedia's size."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from archive_indexer.engine.resources import usable_cores
from benchmarks import markdown
from benchmarks.errors import BenchmarkError
from benchmarks.workspace import ROOT, Workspace

log = logging.getLogger(__name__)

MEMORY, SPILL = "4GB", "spill"
ENGLISH_PAGES, ENGLISH_TOKENS = 7_000_000, 5_000_000_000
#: Each step, in the order of running, with those whose folders it reads.
STEPS = {
    "generate": (),
    "generate-views": (),
    "resolve": ("generate",),
    "templates": ("resolve",),
    "category-parents": ("templates",),
    "links": ("templates",),
    "pagerank": ("links",),
    "views": ("resolve", "generate-views"),
    "pages": ("pagerank", "views"),
    "night": ("pagerank", "views"),
    "hosts": ("links",),
    "external-links": ("resolve",),
    "list-names": ("links",),
    "index-names": ("list-names",),
    "sort-names": ("index-names",),
}
#: These make the inputs, and run only if the work folder lacks them.
GENERATING = ("generate", "generate-views")
POSTINGS_STEPS = ("runs", "plan", "merge", "sort-words", "generate-infoboxes", "infoboxes")
HEADER = ("Step", "Result", "CPU s", "Wall s", "Peak MB", "Temporary MB", "Output MB")
SAMPLE_SECONDS = 0.25


def run(workspace: Workspace, size: float = 1, steps: Sequence[str] = ()) -> str:
    """`size` is the share of English Wikipedia.

    Chosen `steps` keep their output, and what they read is made only if an earlier run did not leave it.
    """
    pages = round(ENGLISH_PAGES * size)
    generator = _digest(Path(__file__).with_name("scale_wiki.py").read_bytes())
    inputs = workspace.work / f"scale-{pages}-{generator}"
    # Checkouts that share a work folder share the inputs only.
    folder = inputs / f"steps-{_digest(bytes(ROOT))}"
    folder.mkdir(parents=True, exist_ok=True)
    chosen, rows = steps or STEPS, []
    for step in _with_earlier(chosen):
        kept = (inputs if step in GENERATING else folder) / f"{step}.done"
        if step in chosen and step not in GENERATING:
            shutil.rmtree(kept, ignore_errors=True)
        _remove(folder / step)
        if not kept.exists():
            rows.append(measure_step("benchmarks.scale_steps", step, pages, folder))
            (folder / step).rename(kept)
        (folder / step).symlink_to(kept)
    if not steps:
        shutil.rmtree(folder)
    return _report(rows, size)


def run_postings(workspace: Workspace, size: float = 1) -> str:
    tokens = round(ENGLISH_TOKENS * size)
    with tempfile.TemporaryDirectory(prefix="postings-", dir=workspace.work) as folder:
        rows = [
            measure_step("benchmarks.scale_postings", step, tokens, Path(folder)) for step in POSTINGS_STEPS
        ]
    return _report(rows, size)


def _with_earlier(steps: Iterable[str]) -> list[str]:
    needed = set(steps)
    for step in reversed(STEPS):
        if step in needed:
            needed.update(STEPS[step])
    return [step for step in STEPS if step in needed]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _remove(path: Path) -> None:
    """The link to a finished step's folder, or what an interrupted step left."""
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)


def _report(rows: list[list[str]], size: float) -> str:
    table = markdown.table(HEADER, rows, text_columns=2)
    share = f"The generated tables have {100 * size:g}% of English Wikipedia's size"
    return f"{table}\n\n{share}, and the steps ran under `--memory {MEMORY}`."


def measure_step(module: str, step: str, amount: int, folder: Path) -> list[str]:
    """A row of the table. The peak is the kernel's record of the resident size, so no spike is missed."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    start, spilled = time.perf_counter(), 0
    with subprocess.Popen(
        [sys.executable, "-m", module, step, str(amount)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
    ) as child:
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            spilled = max(spilled, _disk_bytes(folder / SPILL))
            time.sleep(SAMPLE_SECONDS)
        wall, (_, status, usage) = time.perf_counter() - start, ended
        if status:
            raise BenchmarkError(f"The step {step} ended with status {os.waitstatus_to_exitcode(status)}.")
        result = child.communicate()[0].strip()
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    sizes = (f"{size / 1e6:,.0f}" for size in (peak, spilled, _disk_bytes(folder / step)))
    row = [step, result, f"{usage.ru_utime + usage.ru_stime:.1f}", f"{wall:.1f}", *sizes]
    log.info(" | ".join(row))
    return row


def on_all_cores(function: Callable[..., None], *arguments: Iterable[object]) -> None:
    with ProcessPoolExecutor(usable_cores(), get_context("spawn")) as pool:
        list(pool.map(function, *arguments))


def _disk_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_blocks * 512
    return total
