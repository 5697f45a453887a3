"""Latency, throughput, memory, build time and size of search on scaled wikis."""

import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from archive_indexer import open_index
from benchmarks import markdown
from benchmarks.archives import numbered, write_dump
from benchmarks.dumps import ENGLISH, LATGALIAN, Recipe, ScaledDump, scaled_dump
from benchmarks.measure import Command, Cost, measure
from benchmarks.peers import output_of, peer_python
from benchmarks.search_engines import ENGINES, OURS, Answer, Engines
from benchmarks.search_queries import words_of
from benchmarks.workspace import PRODUCT, Workspace

QUERIES, WORDS, COMMONEST = 200, 3, 20
HEADER = ("Engine", "Words ms", "Common words ms", "Phrase ms", "Build CPU s", "Build peak MB", "Size MB")
SAMPLE = "SELECT text FROM texts WHERE doc_id IN (SELECT doc_id FROM pages ORDER BY md5(url) LIMIT 500)"
#: Just over 100,000 pages.
LARGE = replace(LATGALIAN, copies=125)
PHRASE_PAGES, PAGE_REPEATS, PHRASE_REPEATS = 50_000, 100, (2, 64)


def run(workspace: Workspace, recipe: Recipe = ENGLISH) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        engines = Engines(Path(folder, recipe.wiki), peer_python(workspace), stems=False)
        return cost_table(engines, scaled_dump(recipe, workspace), workspace.runs)


def run_large(workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return f"{run(workspace, LARGE)}\n\n{phrase_memory(Path(folder), PHRASE_PAGES)}"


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
    one, two = (max(_throughput(engines.index, kinds["words"], n) for _ in range(runs)) for n in (1, 2))
    return (
        f"{markdown.table(HEADER, rows, text_columns=1)}\n\n"
        f"{scaled.label}, {pages:,} pages; median / 95th percentile of {QUERIES} queries. "
        f"The whole `search` command takes {seconds:.2f} s. Our build time is that of a whole scan, which "
        f"takes {rank_only.cpu_seconds:.1f} CPU s with `--no-text`. Our size includes "
        f"{_megabytes([engines.index / 'current/texts']):.0f} MB of texts. "
        f"One handle answers {one:.0f} queries of words a second with one thread, and {two:.0f} with two."
    )


def phrase_memory(folder: Path, pages: int) -> str:
    """Every page holds the phrase, so no page can be ruled out before its last word."""
    dump = write_dump(folder / "repeats.xml", numbered(["the " * PAGE_REPEATS] * pages))
    index = folder / "repeats"
    output_of([PRODUCT, "scan", dump, "-o", index])
    rows = []
    for repeats in PHRASE_REPEATS:
        cost = measure([PRODUCT, "search", "-i", index, '"' + " ".join(["the"] * repeats) + '"'], folder)
        rows.append([f'{repeats} times "the"', f"{cost.cpu_seconds:.2f}", f"{cost.peak_bytes / 1e6:.0f}"])
    return (
        f"{markdown.table(('Phrase', 'CPU s', 'Peak MB'), rows, text_columns=1)}\n\n"
        f'The whole `search` command, on {pages:,} pages that each hold "the" {PAGE_REPEATS} times in a row.'
    )


def _throughput(folder: Path, queries: list[str], threads: int) -> float:
    """Queries a second, on a handle that has answered them once."""
    with open_index(folder) as index, ThreadPoolExecutor(threads) as pool:
        list(pool.map(index.search, queries))
        start = time.perf_counter()
        answered = len(list(pool.map(index.search, queries * 3)))
        return answered / (time.perf_counter() - start)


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
    current = engines.index / "current"
    tables = [*current.glob("*postings"), *current.glob("search_*"), current / "texts"]
    size = _megabytes(tables if engine == OURS else [engines.folder / engine])
    return [engine, *latencies, f"{build.cpu_seconds:.1f}", f"{build.peak_bytes / 1e6:.0f}", f"{size:.0f}"]


def _latency(answers: Iterable[Answer]) -> str:
    cuts = statistics.quantiles((1000 * answer.seconds for answer in answers), n=20)
    return f"{cuts[9]:.1f} / {cuts[18]:.1f}"


def _megabytes(folders: Iterable[Path]) -> float:
    return sum(path.stat().st_size for folder in folders for path in folder.iterdir()) / 1e6
