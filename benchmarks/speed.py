"""A scan beside `bzip2 -dc` of the same file, and beside two extractors."""

import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path

from benchmarks import markdown
from benchmarks.dumps import ENGLISH, LATGALIAN, ScaledDump, scaled_dump
from benchmarks.measure import Command, Cost, best, best_of, measure
from benchmarks.peers import peer_python, wikiextractor
from benchmarks.workspace import PRODUCT, ROOT, Workspace

log = logging.getLogger(__name__)

SAMPLE, SAMPLE_VIEWS = (ROOT / "sample_dumps" / name for name in ("birds.xml.bz2", "birds-views.tsv"))
BASELINE, EXTRACTOR = "bzip2 -dc", "wikiextractor --no-templates"
PARSER_SCRIPT = Path(__file__).with_name("peer_mwparserfromhell.py")
HEADER = ("Input", "Command", "CPU s", "CPU ÷ bzip2", "Wall s", "Cores busy", "Peak MB")


def run(workspace: Workspace) -> str:
    inputs = [scaled_dump(recipe, workspace) for recipe in (ENGLISH, LATGALIAN)]
    with tempfile.TemporaryDirectory(prefix="kernels-", dir=workspace.work) as kernels:
        # An empty cache makes the first scan compile, whatever ran on this machine before.
        env = {"ARCHIVE_INDEXER_KERNELS": kernels}
        first_use = _first_use(workspace, env)
        rows = [row for scaled in inputs for row in _compare(scaled, workspace, env)]
        rows += _compare_unscaled(workspace, env)
        rerun = _rerun(inputs[0], workspace, env)
    return f"{markdown.table(HEADER, rows, text_columns=2)}\n\n{rerun}\n{first_use}"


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


def _scan(dump: Path, views: Path, *options: str | Path) -> Command:
    return [PRODUCT, "scan", dump, "--freq", views, *options]


def warm_up(workspace: Workspace, env: Mapping[str, str] | None = None) -> Cost:
    """A scan of the sample, which compiles the kernels if no earlier one has."""
    return measure(_scan(SAMPLE, SAMPLE_VIEWS), workspace.work, env)


def _first_use(workspace: Workspace, env: Mapping[str, str]) -> str:
    log.info("Compiling the kernels on the sample")
    cold, warm = warm_up(workspace, env), warm_up(workspace, env)
    return (
        f"The table leaves out compiling the kernels, which is paid once: the first scan of the sample\n"
        f"took {cold.cpu_seconds:.1f} CPU seconds ({cold.wall_seconds:.1f} s of wall time), "
        f"and the second {warm.cpu_seconds:.1f} ({warm.wall_seconds:.1f} s)."
    )


def _compare(scaled: ScaledDump, workspace: Workspace, env: Mapping[str, str]) -> list[list[str]]:
    log.info("Measuring %s", scaled.label)
    commands: dict[str, Command] = {
        BASELINE: ["bzip2", "-dc", scaled.dump],
        "scan --no-text": _scan(scaled.dump, scaled.views, "--no-text"),
        "scan": _scan(scaled.dump, scaled.views),
    }
    if scaled.label.startswith(ENGLISH.wiki):  # The other dump has templates, which only `scan` would run.
        commands[EXTRACTOR] = wikiextractor(workspace, scaled.dump, "--no-templates", "--output", "text")
    label = f"{scaled.label} ({scaled.dump.stat().st_size / 1e6:.0f} MB)"
    return cost_rows(label, best_of(commands, workspace.runs, workspace.work, env))


def _compare_unscaled(workspace: Workspace, env: Mapping[str, str]) -> list[list[str]]:
    """Text that is not repeated, and little enough of it for the slowest peer."""
    dump = workspace.data_file(ENGLISH.source)
    commands: dict[str, Command] = {
        BASELINE: ["bzip2", "-dc", dump],
        "scan": [PRODUCT, "scan", dump],
        EXTRACTOR: wikiextractor(workspace, dump, "--no-templates", "--output", "text"),
        "mwxml + mwparserfromhell": [peer_python(workspace), PARSER_SCRIPT, dump],
    }
    return cost_rows(
        f"English × 1 ({dump.stat().st_size / 1e6:.0f} MB)",
        best_of(commands, workspace.runs, workspace.work, env),
    )


def _rerun(scaled: ScaledDump, workspace: Workspace, env: Mapping[str, str]) -> str:
    with tempfile.TemporaryDirectory(prefix="rerun-", dir=workspace.work) as folder:
        index, views = Path(folder, "index"), Path(folder, "views.tsv")
        cold = measure(_scan(scaled.dump, scaled.views, "-o", index), workspace.work, env)
        lines, costs = scaled.views.read_bytes().splitlines(keepends=True), []
        for left_out in range(1, workspace.runs + 1):
            views.write_bytes(b"".join(lines[:-left_out]))
            costs.append(measure(_scan(scaled.dump, views, "-o", index), workspace.work, env))
        unchanged = measure(_scan(scaled.dump, views, "-o", index), workspace.work, env)
    seconds = best(costs).cpu_seconds
    return (
        f"On {scaled.label}, a rerun with new views takes {seconds:.2f} CPU seconds, "
        f"{seconds / cold.cpu_seconds:.0%} of a cold scan,\n"
        f"and one with nothing new {unchanged.cpu_seconds:.2f}."
    )
