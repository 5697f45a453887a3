"""Search beside tantivy and bm25s: how well it ranks, and what it costs."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from archive_indexer import open_index
from benchmarks import markdown, search_site
from benchmarks import search_queries as queries
from benchmarks.dumps import ENGLISH, LATGALIAN, scaled_dump
from benchmarks.peers import peer_python
from benchmarks.search_cost import cost_table
from benchmarks.search_engines import ENGINES, OURS, Engines
from benchmarks.web import CRAWL
from benchmarks.workspace import Workspace

MANUAL_QUERIES = "data/web/postgresql-manual.queries.tsv"
#: Just over 100,000 pages.
LARGE = replace(LATGALIAN, copies=125)
HEADER = ("Pages", "Queries", "Count", *ENGINES, "Over tantivy")


def run(workspace: Workspace, site: Path | None = None) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as name:
        folder = Path(name)
        rows = [
            *(_site_rows(workspace, folder, site) if site else ()),
            *_manual_rows(workspace, folder),
            *_wiki_rows(workspace, folder),
        ]
        costs = [
            cost_table(
                _engines(workspace, folder / recipe.wiki), scaled_dump(recipe, workspace), workspace.runs
            )
            for recipe in (LARGE, ENGLISH)
        ]
    caption = "MRR@10, on the held-out half of each set unless it says all."
    return "\n\n".join([markdown.table(HEADER, rows, text_columns=2), caption, *costs])


def _manual_rows(workspace: Workspace, folder: Path) -> Iterator[list[str]]:
    judged = queries.read_queries(workspace.data_file(MANUAL_QUERIES))
    engines = _engines(workspace, folder / "manual")
    engines.build([workspace.data_file(CRAWL)])
    yield _row(engines, "PostgreSQL manual", "Index entries", queries.held_out(judged))
    yield _row(engines, "PostgreSQL manual", "Index entries, all", judged)


def _site_rows(workspace: Workspace, folder: Path, site: Path) -> Iterator[list[str]]:
    page, engines = search_site.index_page(site), _engines(workspace, folder / "site")
    engines.build([search_site.pack(site, folder / "site.warc")])
    name = "/".join(site.resolve().parts[-2:])
    for kind, read in (("Index entries", queries.index_entries), ("Identifiers", queries.identifiers)):
        if judged := queries.held_out(read(page, search_site.BASE_URL)):
            yield _row(engines, name, kind, judged)


def _wiki_rows(workspace: Workspace, folder: Path) -> Iterator[list[str]]:
    for recipe in (ENGLISH, LATGALIAN):
        engines = _engines(workspace, folder / f"known-{recipe.wiki}")
        engines.build([workspace.data_file(recipe.source)])
        with open_index(engines.index) as index:
            kinds = {"Aliases": queries.aliases(index), "Words of the lead": queries.lead_words(index)}
        for kind, judged in kinds.items():
            yield _row(engines, f"{recipe.wiki} Wikipedia", kind, queries.held_out(judged))


def _engines(workspace: Workspace, folder: Path) -> Engines:
    return Engines(folder, peer_python(workspace))


def _row(engines: Engines, pages: str, kind: str, judged: queries.Judged) -> list[str]:
    scores = {}
    for engine in ENGINES:
        found = {query: answer.urls for query, answer in engines.ask(engine, judged, snippets=False).items()}
        scores[engine] = queries.mean_reciprocal_rank(judged, found)
    figures = (f"{score:.3f}" for score in scores.values())
    return [pages, kind, f"{len(judged):,}", *figures, f"{scores[OURS] - scores['tantivy']:+.3f}"]
