"""A scan of a crawl, beside a script that only extracts its links."""

import json
import tempfile
from pathlib import Path

from benchmarks import markdown
from benchmarks.archives import CRAWL
from benchmarks.measure import Command, best_of
from benchmarks.peers import output_of, peer_python
from benchmarks.workspace import PRODUCT, Workspace

SCRIPT = Path(__file__).with_name("peer_soup_links.py")
HEADER = ("Command", "CPU s", "Pages per CPU second", "Times the first", "Peak MB")


def run(workspace: Workspace) -> str:
    crawl = workspace.data_file(CRAWL)
    with tempfile.TemporaryDirectory(dir=workspace.work) as index:
        pages = json.loads(output_of([PRODUCT, "scan", crawl, "-o", index, "--json"]))["pages"]
    commands: dict[str, Command] = {
        "warcio and BeautifulSoup (html.parser)": [peer_python(workspace), SCRIPT, crawl, "html.parser"],
        "warcio and BeautifulSoup (lxml)": [peer_python(workspace), SCRIPT, crawl, "lxml"],
        "`scan --no-text`": [PRODUCT, "scan", crawl, "--no-text"],
        "`scan`": [PRODUCT, "scan", crawl],
    }
    costs = best_of(commands, workspace.runs, workspace.work)
    first = next(iter(costs.values())).cpu_seconds
    rows = [
        [name, f"{cpu:.2f}", f"{pages / cpu:,.0f}", f"{first / cpu:.1f}", f"{cost.peak_bytes / 1e6:.0f}"]
        for name, cost in costs.items()
        for cpu in [cost.cpu_seconds]
    ]
    return f"{markdown.table(HEADER, rows, text_columns=1)}\n\nThe crawl has {pages:,} pages."
