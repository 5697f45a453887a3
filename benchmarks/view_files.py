"""Reading Wikimedia's `pageview_complete` files, beside `bzip2 -dc`."""

import bz2
import logging
import random
from pathlib import Path

from benchmarks import markdown
from benchmarks.dumps import title_words
from benchmarks.measure import Command, best_of, measure
from benchmarks.speed import BASELINE, HEADER, cost_rows
from benchmarks.workspace import PRODUCT, ROOT, Workspace

log = logging.getLogger(__name__)

#: The scanned wiki has this share of the rows, about as English Wikipedia does of a real file's.
PROJECTS = {"commons.wikimedia": 0.15, "de.wikipedia": 0.3, "en.wikipedia": 0.3, "ja.wikipedia": 0.25}
#: Per file: its titles, the letters of its series, and how it is combined.
FILES = {
    "pageviews-20250101-user.bz2": (1_600_000, 24, "sum"),
    "pageviews-202501-user.bz2": (1_000_000, 31, "median"),
}


def run(workspace: Workspace) -> str:
    # A first scan may compile the kernels, which is no cost of reading views.
    measure([PRODUCT, "scan", ROOT / "sample_dumps/birds.xml.bz2"], workspace.work)
    rows = []
    for name, (titles, letters, combine) in FILES.items():
        path = workspace.work / name
        if not path.exists():
            _generate(workspace, path, titles, letters)
        # A tiny dump of English Wikipedia's address, so that the views are nearly all of the cost.
        dump: Command = [ROOT / "sample_dumps/birds.xml.bz2", "--base-url", "https://en.wikipedia.org/wiki/"]
        commands: dict[str, Command] = {
            BASELINE: ["bzip2", "-dc", path],
            f"scan --freq-combine {combine}": [
                PRODUCT,
                "scan",
                *dump,
                "--no-text",
                "--freq",
                path,
                "--freq-combine",
                combine,
            ],
        }
        label = f"{'Daily' if letters == 24 else 'Monthly'} ({path.stat().st_size / 1e6:.0f} MB)"
        rows += cost_rows(label, best_of(commands, workspace.runs, workspace.work))
    return markdown.table(HEADER, rows, text_columns=2)


def _generate(workspace: Workspace, path: Path, titles: int, letters: int) -> None:
    log.info("Generating %s", path)
    words = title_words(workspace)
    rng, draft = random.Random(1), path.with_suffix(".part")
    series = [_series(rng, letters) for _ in range(50_000)]
    with bz2.open(draft, "wt", encoding="utf-8") as file:
        for project, share in PROJECTS.items():
            names = {"_".join(rng.choices(words, k=rng.randint(2, 4))) for _ in range(int(titles * share))}
            for name in sorted({*names, "Red_kite"}):
                page_id = rng.randrange(1000, 70_000_000)
                accesses = ("desktop", "mobile-web", "mobile-app")[: rng.choice((1, 1, 2, 3))]
                file.write(
                    "".join(f"{project} {name} {page_id} {each} {rng.choice(series)}\n" for each in accesses)
                )
    draft.replace(path)


def _series(rng: random.Random, letters: int) -> str:
    """A total and its parts. Most pages are seen on few days or hours."""
    busy = min(letters, int(rng.paretovariate(0.7)))
    counts = {
        at: int(rng.paretovariate(1.5) * (1 + busy // 8)) for at in sorted(rng.sample(range(letters), busy))
    }
    return f"{sum(counts.values())} " + "".join(f"{chr(65 + at)}{count}" for at, count in counts.items())
