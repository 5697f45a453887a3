"""How well search ranks, beside stemmed tantivy and bm25s."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean

from archive_indexer import open_index
from archive_indexer.search.query import parse_query
from benchmarks import markdown, search_site
from benchmarks import search_queries as queries
from benchmarks.archives import CRAWL
from benchmarks.dumps import ENGLISH, LATGALIAN
from benchmarks.errors import BenchmarkError
from benchmarks.peers import peer_python
from benchmarks.search_engines import ENGINES, OURS, Engines
from benchmarks.workspace import Workspace

SETS = "data/search"
QUERIES_SUFFIX = ".queries.tsv"
MANUAL, MANUAL_QUERIES = "PostgreSQL manual", "data/web/postgresql-manual.queries.tsv"
SETS_HEADER = ("Set", "Queries", *ENGINES, "Over the better peer", "Raw", "Raw over the better peer")
HEADER = ("Pages", "Queries", "Count", *ENGINES, "Over the better peer")

#: Per engine and query, the URLs of the results.
Found = dict[str, dict[str, list[str]]]


def run(workspace: Workspace, site: Path | None = None) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as name:
        folder = Path(name)
        judged = queries.read_queries(workspace.data_file(MANUAL_QUERIES))
        manual = _search_archive(workspace, folder / "manual", workspace.data_file(CRAWL), judged)
        sets = _set_rows(workspace, folder)
        known = [
            *(_site_rows(workspace, folder, site) if site else ()),
            _row([MANUAL, "Index entries"], queries.held_out(judged), manual),
            _row([MANUAL, "Index entries, all"], judged, manual),
            *_wiki_rows(workspace, folder),
        ]
    return "\n\n".join(
        [
            markdown.table(SETS_HEADER, sets, text_columns=1),
            "nDCG@10 with linear gain, on all queries of each set. Operators such as quotes are taken out of "
            "the queries, except in the raw columns, where `search` gets them as they are.",
            markdown.table(HEADER, known, text_columns=2),
            "MRR@10, on the held-out half of each set unless it says all.",
        ]
    )


def judged_sets(workspace: Workspace) -> dict[str, tuple[Path, Path]]:
    """By name, each dump NAME.xml.bz2 with its NAME.queries.tsv."""
    files = sorted((workspace.data / SETS).glob(f"*{QUERIES_SUFFIX}"))
    if not files:
        raise BenchmarkError(f"{workspace.data / SETS} has no set of queries. Name its parent with --data.")
    names = {path.name.removesuffix(QUERIES_SUFFIX): path for path in files}
    return {name: (workspace.data_file(f"{SETS}/{name}.xml.bz2"), path) for name, path in names.items()}


def set_rows(scores: Mapping[str, tuple[int, list[float]]]) -> list[list[str]]:
    """From each set's number of queries and each engine's score. The mean's gap is the mean of the gaps."""
    figures = {name: _with_gap(each) for name, (_, each) in scores.items()}
    means = [fmean(column) for column in zip(*figures.values(), strict=True)]
    rows = [[name, f"{count:,}", *_cells(figures[name])] for name, (count, _) in scores.items()]
    return [*rows, [f"Mean of these {len(rows)}", "", *_cells(means)]]


def _set_rows(workspace: Workspace, folder: Path) -> list[list[str]]:
    plain, raw = {}, {}
    for name, (dump, path) in judged_sets(workspace).items():
        judged = queries.read_queries(path)
        engines = _built(workspace, folder / f"set-{name}", dump)
        found = _found(engines, judged)
        ours, *peers = (queries.mean_ndcg(judged, found[engine]) for engine in ENGINES)
        without = queries.mean_ndcg(judged, found[OURS] | _without_operators(engines, judged))
        plain[name], raw[name] = (len(judged), [without, *peers]), (len(judged), [ours, *peers])
    return [[*row, other[2], other[-1]] for row, other in zip(set_rows(plain), set_rows(raw), strict=True)]


def _without_operators(engines: Engines, judged: queries.Judged) -> dict[str, list[str]]:
    """The product's results for those queries that hold any, such as a question with quotes."""
    parsed = {query: parse_query(query) for query in judged}
    plain = {
        query: each.without_operators
        for query, each in parsed.items()
        if each.operators or len(each.alternatives) > 1
    }
    answers = engines.ask(OURS, plain.values(), snippets=False)
    return {query: answers[text].urls for query, text in plain.items()}


def _site_rows(workspace: Workspace, folder: Path, site: Path) -> Iterator[list[str]]:
    page = search_site.index_page(site)
    engines = _built(workspace, folder / "site", search_site.pack(site, folder / "site.warc"))
    name = "/".join(site.resolve().parts[-2:])
    for kind, read in (("Index entries", queries.index_entries), ("Identifiers", queries.identifiers)):
        if judged := queries.held_out(read(page, search_site.BASE_URL)):
            yield _row([name, kind], judged, _found(engines, judged))


def _wiki_rows(workspace: Workspace, folder: Path) -> Iterator[list[str]]:
    for recipe in (ENGLISH, LATGALIAN):
        engines = _built(workspace, folder / f"known-{recipe.wiki}", workspace.data_file(recipe.source))
        with open_index(engines.index) as index:
            kinds = {"Aliases": queries.aliases(index), "Words of the lead": queries.lead_words(index)}
        for kind, judged in kinds.items():
            half = queries.held_out(judged)
            yield _row([f"{recipe.wiki} Wikipedia", kind], half, _found(engines, half))


def _search_archive(workspace: Workspace, folder: Path, archive: Path, judged: queries.Judged) -> Found:
    return _found(_built(workspace, folder, archive), judged)


def _built(workspace: Workspace, folder: Path, archive: Path) -> Engines:
    engines = Engines(folder, peer_python(workspace))
    engines.build([archive])
    return engines


def _found(engines: Engines, judged: queries.Judged) -> Found:
    return {
        engine: {query: answer.urls for query, answer in engines.ask(engine, judged, snippets=False).items()}
        for engine in ENGINES
    }


def _row(labels: list[str], judged: queries.Judged, found: Found) -> list[str]:
    scores = [queries.mean_reciprocal_rank(judged, found[engine]) for engine in ENGINES]
    return [*labels, f"{len(judged):,}", *_cells(_with_gap(scores))]


def _with_gap(scores: list[float]) -> list[float]:
    ours, *peers = scores
    return [*scores, ours - max(peers)]


def _cells(figures: list[float]) -> list[str]:
    *scores, gap = figures
    return [*(f"{score:.3f}" for score in scores), f"{gap:+.3f}"]
