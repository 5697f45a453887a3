"""Latency, build time and size of search on a scaled wiki."""

import random
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from archive_indexer import open_index
from archive_indexer.search.tables import DOCS, FIELDS, LENGTHS, NAMES
from benchmarks import markdown
from benchmarks.dumps import ScaledDump
from benchmarks.measure import Command, Cost, measure
from benchmarks.search_engines import ENGINES, OURS, Answer, Engines
from benchmarks.search_queries import words_of
from benchmarks.workspace import PRODUCT

QUERIES, WORDS, COMMONEST = 200, 3, 20
HEADER = ("Engine", "Words ms", "Common words ms", "Phrase ms", "Build CPU s", "Build peak MB", "Size MB")
SAMPLE = "SELECT text FROM texts WHERE doc_id IN (SELECT doc_id FROM pages ORDER BY md5(url) LIMIT 500)"


def cost_table(engines: Engines, scaled: ScaledDump, runs: int) -> str:
    arguments: list[str | Path] = [scaled.dump, "--freq", scaled.views]
    builds = engines.build(arguments)
    rank_only = measure([PRODUCT, "scan", *arguments, "--no-text"], engines.folder)
    with open_index(engines.index) as index:
        pages = index.sql("SELECT count(*) FROM pages")[0][0].as_py()
        kinds = _queries(index.sql(f"{SAMPLE} ORDER BY doc_id")["text"].to_pylist())
    rows = [_row(engines, engine, kinds, builds[engine]) for engine in ENGINES]
    command: Command = [PRODUCT, "search", "-i", engines.index, kinds["words"][0]]
    seconds = min(measure(command, engines.folder).wall_seconds for _ in range(runs))
    return (
        f"{markdown.table(HEADER, rows, text_columns=1)}\n\n"
        f"{scaled.label}, {pages:,} pages; median / 95th percentile of {QUERIES} queries. "
        f"The whole `search` command takes {seconds:.2f} s. The product's build is the whole scan, of which "
        f"`--no-text` takes {rank_only.cpu_seconds:.1f} CPU s, and its size includes "
        f"{_megabytes([engines.index / 'current/texts']):.0f} MB of texts."
    )


def _queries(texts: list[str]) -> dict[str, list[str]]:
    """Words that follow each other in some page, the same as a phrase, and the commonest words."""
    rng = random.Random(0)
    lines = [words for text in texts for line in text.splitlines() if len(words := words_of(line)) >= WORDS]
    counts = Counter(word for line in lines for word in line)
    commonest = [word for word, _ in counts.most_common(COMMONEST)]
    runs = sorted({" ".join(line[at : at + WORDS]) for line in lines for at in range(len(line) - WORDS + 1)})
    chosen = rng.sample(runs, QUERIES)
    common: dict[str, None] = {}
    while len(common) < QUERIES:
        common[" ".join(rng.sample(commonest, WORDS))] = None
    return {"words": chosen, "common": list(common), "phrase": [f'"{query}"' for query in chosen]}


def _row(engines: Engines, engine: str, kinds: Mapping[str, list[str]], build: Cost) -> list[str]:
    latencies = [
        "none"
        if (engine, kind) == ("bm25s", "phrase")
        else _latency(engines.ask(engine, queries, True).values())
        for kind, queries in kinds.items()
    ]
    tables = [engines.index / "current" / table for table in (*FIELDS, DOCS, LENGTHS, NAMES, "texts")]
    size = _megabytes(tables if engine == OURS else [engines.folder / engine])
    return [engine, *latencies, f"{build.cpu_seconds:.1f}", f"{build.peak_bytes / 1e6:.0f}", f"{size:.0f}"]


def _latency(answers: Iterable[Answer]) -> str:
    cuts = statistics.quantiles((1000 * answer.seconds for answer in answers), n=20)
    return f"{cuts[9]:.1f} / {cuts[18]:.1f}"


def _megabytes(folders: Iterable[Path]) -> float:
    return sum(path.stat().st_size for folder in folders for path in folder.iterdir()) / 1e6
