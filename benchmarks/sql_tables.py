"""Reading MediaWiki's SQL tables into Parquet, beside `gzip -dc`."""

import gzip
import logging
import random
import re
import sys
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks import markdown
from benchmarks.dumps import title_words
from benchmarks.measure import Command, best_of, measure
from benchmarks.workspace import Workspace

log = logging.getLogger(__name__)

READER = Path(__file__).with_name("sql_reader.py")
HEADER = ("Table", "Rows", "Gzip MB", "`gzip -dc` CPU s", "Reading CPU s", "Reading ÷ gzip", "Peak MB")
#: Ids are as long as English Wikipedia's.
LAST_PAGE_ID = 80_000_000
STATEMENT_ROWS = 40_000

Title = Callable[[], str]


def _links(rng: random.Random, title: Title) -> Iterator[str]:
    """In the order of their targets, a few of which have most of the links."""
    for target in count(10_000_000):
        sources = sorted(rng.sample(range(LAST_PAGE_ID), min(int(rng.paretovariate(0.8)), 20_000)))
        yield from (f"({source},0,{target})" for source in sources)


def _targets(rng: random.Random, title: Title) -> Iterator[str]:
    return (f"({id},{rng.choice((0, 0, 0, 1, 2, 14))},'{title()}')" for id in count(10_000_000))


def _categories(rng: random.Random, title: Title) -> Iterator[str]:
    for id in count(10_000_000):
        key, time = title().upper(), f"2026-0{rng.randint(1, 9)}-17 13:{rng.randint(10, 59)}:43"
        targets = rng.sample(range(3_000_000), rng.randint(1, 6))
        yield from (f"({id},'{key}','{time}','','page',1,{target})" for target in targets)


def _pages(rng: random.Random, title: Title) -> Iterator[str]:
    for id in count(10_000_000):
        namespace, touched = rng.choice((0, 0, 1, 2, 3, 3, 14)), 20260900000000 + rng.randrange(30_000_000)
        yield (
            f"({id},{namespace},'{title()}',{rng.randrange(2)},{rng.random():.12f},'{touched}',"
            f"{rng.randrange(10**9)},{rng.randrange(50_000)},'wikitext')"
        )


class Recipe(NamedTuple):
    table: str
    columns: str
    row_source: Callable[[random.Random, Title], Iterator[str]]
    rows: int


_LINKS = "pl_from pl_from_namespace pl_target_id"
_PAGE = "id namespace title is_redirect random touched latest len content_model"
_CATEGORIES = "cl_from cl_sortkey cl_timestamp cl_sortkey_prefix cl_type cl_collation_id cl_target_id"
RECIPES = {
    "pagelinks": Recipe("pagelinks", _LINKS, _links, 20_000_000),
    "linktarget": Recipe("linktarget", "lt_id lt_namespace lt_title", _targets, 4_000_000),
    "categorylinks": Recipe("categorylinks", _CATEGORIES, _categories, 4_000_000),
    "page": Recipe("page", re.sub(r"(\w+)", r"page_\1", _PAGE), _pages, 2_000_000),
}


def run(workspace: Workspace) -> str:
    rows: list[list[str]] = []
    for label, recipe in RECIPES.items():
        path = workspace.work / f"enwiki-{label}.sql.gz"
        if not path.exists():
            _generate(workspace, path, recipe)
        commands: dict[str, Command] = {"gzip": ["gzip", "-dc", path], "ours": [sys.executable, READER, path]}
        if not rows:  # A first run may compile the kernels.
            measure(commands["ours"], workspace.work)
        peer, ours = best_of(commands, workspace.runs, workspace.work).values()
        seconds = (peer.cpu_seconds, ours.cpu_seconds, ours.cpu_seconds / peer.cpu_seconds)
        sizes = f"{recipe.rows:,}", f"{path.stat().st_size / 1e6:.0f}"
        rows.append([label, *sizes, *(f"{each:.2f}" for each in seconds), f"{ours.peak_bytes / 1e6:.0f}"])
    return markdown.table(HEADER, rows, text_columns=1)


def _generate(workspace: Workspace, path: Path, recipe: Recipe) -> None:
    log.info("Generating %s", path)
    words = title_words(workspace)
    rng, draft = random.Random(1), path.with_suffix(".part")
    rows = islice(recipe.row_source(rng, lambda: "_".join(rng.choices(words, k=3))), recipe.rows)
    columns = ",\n".join(f"  `{name}` varbinary(255)" for name in recipe.columns.split())
    with gzip.open(draft, "wt", compresslevel=6, encoding="utf-8") as file:
        file.write(f"CREATE TABLE `{recipe.table}` (\n{columns}\n);\n")
        while statement := ",".join(islice(rows, STATEMENT_ROWS)):
            file.write(f"INSERT INTO `{recipe.table}` VALUES {statement};\n")
    draft.replace(path)
