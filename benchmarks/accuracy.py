"""Links and text against what MediaWiki itself computes, beside wikiextractor."""

import html
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import archive_indexer
from benchmarks import markdown
from benchmarks.dumps import ENGLISH, LATGALIAN, WITH_MODULES
from benchmarks.peers import output_of, wikiextractor
from benchmarks.text_quality import (
    Rendered,
    leftover_share,
    read_paragraphs,
    read_rendered,
    sentences_whole,
    words_kept,
    words_shown,
    words_shown_once,
)
from benchmarks.workspace import Workspace

HEADER = ("Tool", "Link precision", "Link recall", "Words kept", "Articles with leftover markup")
RENDERED_HEADER = (
    "Dump",
    "Templates",
    "Sentences whole",
    "Words shown",
    "Without repeated cells",
    "Link precision",
    "Link recall",
    "Category precision",
    "Category recall",
)
#: Each dump, and what MediaWiki renders of it.
RENDERED = {
    "Latgalian": (LATGALIAN.source, "data/wiki/expected/ltgwiki-rendered.jsonl.gz"),
    "English with modules": (WITH_MODULES, "data/wiki/expected/enwiki-with-modules-rendered.jsonl.gz"),
}
CATEGORIES = "SELECT title, category FROM categories JOIN pages USING (doc_id)"
LINKS = "SELECT a.title, b.title FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
ALIASES = """SELECT title, title FROM pages
    UNION SELECT r.title, p.title FROM redirects r JOIN pages p USING (doc_id)"""
ANCHOR = re.compile(r'<a href="([^"]*)">|</a>')


@dataclass(frozen=True)
class Extracted:
    links: set[tuple[str, str]]
    texts: dict[str, str]
    categories: frozenset[tuple[str, str]] = frozenset()


def run(workspace: Workspace) -> str:
    return f"{_beside_peer(workspace)}\n\n{_against_rendered(workspace)}"


def _against_rendered(workspace: Workspace) -> str:
    rows = []
    for name, (dump, expected) in RENDERED.items():
        rendered = read_rendered(workspace.data_file(expected))
        for templates in ("run", "rules"):
            shares = _judge(*_scan(workspace, workspace.data_file(dump), templates), rendered)
            rows.append([name, f"`{templates}`", *(f"{share:.4f}" for share in shares)])
    return markdown.table(RENDERED_HEADER, rows, text_columns=2)


def _judge(ours: Extracted, aliases: dict[str, str], rendered: dict[str, Rendered]) -> list[float]:
    """A true link leads to another article of the dump, perhaps through a redirect."""
    resolved = {(title, aliases.get(target)) for title, page in rendered.items() for target in page.links}
    links = {(title, target) for title, target in resolved if target and target != title}
    categories = {(title, name) for title, page in rendered.items() for name in page.categories}
    shares = [measure(ours.texts, rendered) for measure in (sentences_whole, words_shown, words_shown_once)]
    for found, true in ((ours.links, links), (ours.categories, categories)):
        shares += len(found & true) / len(found), len(found & true) / len(true)
    return shares


def _beside_peer(workspace: Workspace) -> str:
    latgalian, english = (workspace.data_file(recipe.source) for recipe in (LATGALIAN, ENGLISH))
    lines = (
        workspace.data_file("data/wiki/expected/ltgwiki-links.tsv").read_text(encoding="utf-8").splitlines()
    )
    true_links = {tuple(line.split("\t")) for line in lines[1:]}
    paragraphs = read_paragraphs(workspace.data_file("data/wiki/expected/ltgwiki-paragraphs.jsonl.gz"))
    ours, aliases = _scan(workspace, latgalian)
    tools = {
        "`scan`": (ours, _scan(workspace, english)[0]),
        "`wikiextractor`": (_extract(workspace, latgalian, aliases), _extract(workspace, english, {})),
    }
    rows = []
    for name, (small, large) in tools.items():
        right = len(small.links & true_links)
        shares = (words_kept(small.texts, paragraphs), leftover_share(large.texts))
        ratios = (right / len(small.links), right / len(true_links))
        rows.append([name, *(f"{ratio:.4f}" for ratio in ratios), *(f"{share:.1%}" for share in shares)])
    return markdown.table(HEADER, rows, text_columns=1)


def _scan(workspace: Workspace, dump: Path, templates: str = "run") -> tuple[Extracted, dict[str, str]]:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        archive_indexer.scan(dump, output=folder, templates=templates)
        with archive_indexer.open_index(folder) as index:

            def pairs(query: str) -> list[tuple[str, str]]:
                return list(zip(*(column.to_pylist() for column in index.sql(query).columns), strict=True))

            texts = dict(pairs("SELECT title, text FROM pages JOIN texts USING (doc_id)"))
            return Extracted(set(pairs(LINKS)), texts, frozenset(pairs(CATEGORIES))), dict(pairs(ALIASES))


def _extract(workspace: Workspace, dump: Path, aliases: dict[str, str]) -> Extracted:
    """It resolves no titles, so its link targets are given that for free."""
    links, texts = set(), {}
    for line in output_of(wikiextractor(workspace, dump, "--json", "--links", "--output", "-")).split("\n"):
        if line:
            page = json.loads(line)
            title, text = html.unescape(page["title"]), html.unescape(page["text"])
            typed = (
                unquote(href).partition("#")[0].replace("_", " ").strip() for href in ANCHOR.findall(text)
            )
            targets = {aliases.get(target[:1].upper() + target[1:]) for target in typed}
            links |= {(title, target) for target in targets if target and target != title}
            texts[title] = ANCHOR.sub("", text)
    return Extracted(links, texts)
