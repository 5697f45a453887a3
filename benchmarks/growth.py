"""A whole scan at two sizes under one memory budget: CPU must grow no faster than the input."""

import logging
from dataclasses import replace

from benchmarks import markdown
from benchmarks.dumps import LATGALIAN, scaled_dump
from benchmarks.measure import Command, Cost, best_of
from benchmarks.speed import warm_up
from benchmarks.workspace import PRODUCT, Workspace

log = logging.getLogger(__name__)

FACTOR, MOST_CPU_FACTOR, BUDGET_MB = 10, 11, 1500
HEADER = ("Input", "CPU s", "Wall s", "Peak MB")


def run(workspace: Workspace) -> str:
    recipes = (LATGALIAN, replace(LATGALIAN, copies=FACTOR * LATGALIAN.copies))
    options = ["--memory", f"{BUDGET_MB}MB", "-o", "index"]
    commands: dict[str, Command] = {
        scaled.label: [PRODUCT, "scan", scaled.dump, "--freq", scaled.views, *options]
        for scaled in (scaled_dump(recipe, workspace) for recipe in recipes)
    }
    warm_up(workspace)
    log.info("Measuring %s", " and ".join(commands))
    costs = best_of(commands, workspace.runs, workspace.work)
    rows = [
        [label, f"{cost.cpu_seconds:.1f}", f"{cost.wall_seconds:.1f}", f"{cost.peak_bytes / 1e6:.0f}"]
        for label, cost in costs.items()
    ]
    table = markdown.table(HEADER, rows, text_columns=1)
    return f"{table}\n\n{verdict(*costs.values())}"


def verdict(small: Cost, large: Cost) -> str:
    factor, peak = large.cpu_seconds / small.cpu_seconds, max(small.peak_bytes, large.peak_bytes) / 1e6
    return (
        f"{FACTOR} times the input costs {factor:.1f} times the CPU "
        f"({'within' if factor <= MOST_CPU_FACTOR else 'OVER'} {MOST_CPU_FACTOR}), "
        f"and the peak is {peak:.0f} MB ({'within' if peak <= BUDGET_MB else 'OVER'} {BUDGET_MB})."
    )
