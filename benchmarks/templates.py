"""What running a wiki's templates costs, beside a scan by rules alone.

The dumps are not scaled, since the copies would repeat their calls and equal calls are run once.
"""

import bz2
import logging

from benchmarks import markdown
from benchmarks.dumps import ENGLISH, LATGALIAN, WITH_MODULES
from benchmarks.measure import Command, best_of
from benchmarks.speed import warm_up
from benchmarks.workspace import PRODUCT, Workspace

log = logging.getLogger(__name__)

DUMPS = {
    "English with modules": WITH_MODULES,
    "English, without templates": ENGLISH.source,
    "Latgalian": LATGALIAN.source,
}
HEADER = ("Dump", "XML, MB", "`rules`, CPU s", "`run`, CPU s", "More, CPU s", "`run`, peak MB")


def run(workspace: Workspace) -> str:
    warm_up(workspace)
    rows = []
    for label, name in DUMPS.items():
        log.info("Measuring %s", label)
        dump = workspace.data_file(name)
        commands: dict[str, Command] = {
            mode: [PRODUCT, "scan", dump, "--templates", mode] for mode in ("rules", "run")
        }
        costs = best_of(commands, workspace.runs, workspace.work)
        by_rules, running = costs["rules"].cpu_seconds, costs["run"].cpu_seconds
        size = len(bz2.decompress(dump.read_bytes())) / 1e6
        seconds = [f"{each:.2f}" for each in (by_rules, running, running - by_rules)]
        rows.append([label, f"{size:.1f}", *seconds, f"{costs['run'].peak_bytes / 1e6:.0f}"])
    return markdown.table(HEADER, rows, text_columns=1)
