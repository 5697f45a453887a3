"""Time and disk for English Wikipedia, projected from samples and from the results of `views` and `scale`.

docs/benchmarks.md gives the reasons for each assumption.
"""

import bz2
import random
import re
import string
import tempfile
from pathlib import Path
from typing import NamedTuple

from archive_indexer import open_index
from archive_indexer.engine.resources import usable_cores
from benchmarks import machine, markdown, results
from benchmarks.archives import numbered, write_dump
from benchmarks.dumps import ENGLISH, WITH_MODULES, scaled_dump
from benchmarks.errors import BenchmarkError
from benchmarks.measure import best, measure
from benchmarks.scale import GENERATING, STEPS
from benchmarks.speed import SAMPLE, warm_up
from benchmarks.workspace import PRODUCT, Workspace

XML_BYTES, DISTINCT_WORDS, DAYS, DAY_MB = 115e9, 30e6, 30, 600
#: Two dumps of this many words tell what a new word costs: one repeats a page, and one no word.
SAMPLE_WORDS, PAGE_WORDS = 500_000, 500
ENDINGS = ("", "", "s", "ed", "ing", "ation")
TEXT_TABLES = {
    "`texts`": ("texts", "text_digests"),
    "`postings`": ("postings",),
    "`infoboxes` and their postings": ("infoboxes", "infobox_postings"),
    "`external_links`": ("external_links",),
}
#: The cost of templates is a second or two between two scans, which one slow run would double.
RUNS_OF_A_DIFFERENCE = 7
CORES, MOST_DATABASE_THREADS = (2, 16, 64), 8


class Sample(NamedTuple):
    cpu_seconds: float
    xml_bytes: int
    table_bytes: dict[str, int]
    folder_bytes: int


class Samples(NamedTuple):
    start_up: Sample
    articles: Sample
    by_rules: Sample
    running: Sample
    few_words: Sample
    many_words: Sample


class Steps(NamedTuple):
    """The rows of `scale`, which ran at `size` times English Wikipedia's."""

    rows: list[dict[str, str]]
    size: float

    def total(self, column: str) -> float:
        return sum(_number(row[column]) for row in self.rows) / self.size


def run(workspace: Workspace) -> str:
    views, scale = (_earlier(workspace, suite) for suite in ("views", "scale"))
    return project(_samples(workspace), views, scale)


def project(samples: Samples, views: results.Result, scale: results.Result) -> str:
    rows = [row for row in markdown.rows_of(scale.text) if row["Step"] not in GENERATING]
    if missing := STEPS.keys() - {*GENERATING, *(row["Step"] for row in rows)}:
        raise BenchmarkError(f"The last result of `scale` lacks {min(missing)}. Run it without --steps.")
    ranking = Steps([row for row in rows if row["Step"] != "night"], scale.size)
    night = Steps([row for row in rows if row["Step"] == "night"], scale.size)
    day = _seconds_per_day(views.text, samples.start_up)
    return f"{_time(samples, day, ranking, night)}\n\n{_disk(samples, ranking)}"


def _time(samples: Samples, day: float, ranking: Steps, night: Steps) -> str:
    start_up, articles, by_rules, running, few_words, many_words = (each.cpu_seconds for each in samples)
    shared = {
        "Scanning, text, infoboxes, external links and postings": (articles - start_up)
        * (XML_BYTES / samples.articles.xml_bytes),
        "Running templates": (running - by_rules) * XML_BYTES / samples.running.xml_bytes,
        "Stems, and the other costs of a large vocabulary": (many_words - few_words)
        * (DISTINCT_WORDS / SAMPLE_WORDS),
        f"Reading {DAYS} days of views": DAYS * day,
    }
    workers, database = sum(shared.values()), ranking.total("CPU s")
    seconds = shared | {
        "The ranking steps": database,
        "**A first scan**": workers + database,
        "**A night** with one new day of summed views": day + night.total("CPU s"),
    }
    work = [[name, _minutes(each)] for name, each in seconds.items()]
    waits = [[str(cores), _wait(workers / cores, ranking.total("Wall s"), cores)] for cores in CORES]
    return (
        f"{markdown.table(('Work', 'CPU minutes'), work, 1)}\n\n"
        f"{markdown.table(('Cores', 'Minutes for a first scan'), waits, 1)}"
    )


def _wait(workers: float, database: float, cores: int) -> str:
    """From an even gain of the database up to its most threads, to none past the cores that it had here."""
    gain = min(cores, MOST_DATABASE_THREADS) / usable_cores()
    least, most = (_minutes(workers + database / each) for each in (gain, min(gain, 1)))
    return least if least == most else f"{least} to {most}"


def _disk(samples: Samples, ranking: Steps) -> str:
    articles, times = samples.articles, XML_BYTES / samples.articles.xml_bytes
    tables = {
        label: times * sum(articles.table_bytes.get(name, 0) for name in names)
        for label, names in TEXT_TABLES.items()
    }
    rest = times * (articles.folder_bytes - sum(articles.table_bytes.values()))
    words = samples.many_words.table_bytes["search_words"] * DISTINCT_WORDS / SAMPLE_WORDS
    sizes = tables | {
        "`search_words`, which holds the stems": words,
        "What the ranking steps write, such as `pages` and `links`": 1e6 * ranking.total("Output MB"),
        "The rest of the cache, with the wikitext that templates need": rest,
    }
    sizes["**The index folder**"] = sum(sizes.values())
    spilled = max(_number(row["Temporary MB"]) for row in ranking.rows)
    sizes["Temporary files beside it"] = 1e6 * spilled / ranking.size
    return markdown.table(("Disk", "GB"), [[name, f"{size / 1e9:,.1f}"] for name, size in sizes.items()], 1)


def _seconds_per_day(views: str, start_up: Sample) -> float:
    for row in markdown.rows_of(views):
        if (size := re.fullmatch(r"Daily \((\d+) MB\)", row.get("Input", ""))) and "scan" in row["Command"]:
            return (_number(row["CPU s"]) - start_up.cpu_seconds) * DAY_MB / int(size[1])
    raise BenchmarkError("The result of `views` has no scan of a daily file. Run that suite again.")


def _earlier(workspace: Workspace, suite: str) -> results.Result:
    if result := results.load(workspace, suite, machine.describe(workspace.runs)):
        return result
    raise BenchmarkError(f"Run `{suite}` first, on this machine and with the same --work and --runs.")


def _samples(workspace: Workspace) -> Samples:
    warm_up(workspace)
    modules = workspace.data_file(WITH_MODULES)
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return Samples(
            _sample(workspace, SAMPLE, "--no-text"),
            _sample(workspace, scaled_dump(ENGLISH, workspace).dump),
            _sample(workspace, modules, "--templates", "rules", least_runs=RUNS_OF_A_DIFFERENCE),
            _sample(workspace, modules, least_runs=RUNS_OF_A_DIFFERENCE),
            _sample(workspace, _write_words(Path(folder, "few.xml"), PAGE_WORDS)),
            _sample(workspace, _write_words(Path(folder, "many.xml"), SAMPLE_WORDS)),
        )


def _sample(workspace: Workspace, dump: Path, *options: str, least_runs: int = 1) -> Sample:
    costs = []
    for _ in range(max(workspace.runs, least_runs)):
        with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
            costs.append(measure([PRODUCT, "scan", dump, "-o", folder, *options], workspace.work))
            with open_index(folder) as index:
                info = index.info()
    xml = bz2.decompress(dump.read_bytes()) if dump.suffix == ".bz2" else dump.read_bytes()
    return Sample(best(costs).cpu_seconds, len(xml), info.table_bytes, info.total_bytes)


def _write_words(path: Path, distinct: int) -> Path:
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=7)) + rng.choice(ENDINGS) for _ in range(distinct)]
    starts = (at % distinct for at in range(0, SAMPLE_WORDS, PAGE_WORDS))
    return write_dump(path, numbered(" ".join(words[at : at + PAGE_WORDS]) for at in starts))


def _number(cell: str) -> float:
    return float(cell.replace(",", ""))


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:,.{int(seconds < 600)}f}"
