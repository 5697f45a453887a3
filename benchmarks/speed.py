"""A scan beside `bzip2 -dc` of the same file, the least that any reader of a dump must do."""

import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks import markdown
from benchmarks.dumps import ENGLISH, LATGALIAN, ScaledDump, scaled_dump
from benchmarks.measure import Command, Cost, best_of, measure
from benchmarks.workspace import PRODUCT, ROOT, Workspace

log = logging.getLogger(__name__)

SAMPLES = ROOT / "sample_dumps"
BASELINE = "bzip2 -dc"
HEADER = ("Input", "Command", "CPU s", "CPU ÷ bzip2", "Wall s", "Cores busy", "Peak MB")


def run(workspace: Workspace) -> str:
    inputs = [scaled_dump(recipe, workspace) for recipe in (ENGLISH, LATGALIAN)]
    with tempfile.TemporaryDirectory(prefix="kernels-", dir=workspace.work) as kernels:
        # An empty cache makes the first scan compile, whatever ran on this machine before.
        env = {"ARCHIVE_INDEXER_KERNELS": kernels}
        first_use = _warm_up(workspace, env)
        rows = [row for scaled in inputs for row in _compare(scaled, workspace, env)]
    return f"{markdown.table(HEADER, rows, text_columns=2)}\n\nBest of {workspace.runs}. {first_use}"


def cost_rows(label: str, costs: Mapping[str, Cost]) -> list[list[str]]:
    return [
        [
            label,
            f"`{name}`",
            f"{cost.cpu_seconds:.2f}",
            f"{cost.cpu_seconds / costs[BASELINE].cpu_seconds:.2f}",
            f"{cost.wall_seconds:.2f}",
            f"{cost.cores_busy:.2f}",
            f"{cost.peak_bytes / 1e6:.0f}",
        ]
        for name, cost in costs.items()
    ]


def _scan(dump: Path, views: Path) -> Command:
    return [PRODUCT, "scan", dump, "--freq", views, "--no-text", "-o", "index"]


def _warm_up(workspace: Workspace, env: Mapping[str, str]) -> str:
    log.info("Compiling the kernels on the sample")
    scan = _scan(SAMPLES / "birds.xml.bz2", SAMPLES / "birds-views.tsv")
    cold = measure(scan, workspace.work, env)
    warm = measure(scan, workspace.work, env)
    return (
        f"The table leaves out compiling the kernels, which is paid once: the first scan of the sample\n"
        f"took {cold.cpu_seconds:.1f} CPU seconds ({cold.wall_seconds:.1f} s of wall time), "
        f"and the second {warm.cpu_seconds:.1f} ({warm.wall_seconds:.1f} s)."
    )


def _compare(scaled: ScaledDump, workspace: Workspace, env: Mapping[str, str]) -> list[list[str]]:
    log.info("Measuring %s", scaled.label)
    commands: dict[str, Command] = {
        BASELINE: ["bzip2", "-dc", scaled.dump],
        "scan --no-text": _scan(scaled.dump, scaled.views),
    }
    label = f"{scaled.label} ({scaled.dump.stat().st_size / 1e6:.0f} MB)"
    return cost_rows(label, best_of(commands, workspace.runs, workspace.work, env))
