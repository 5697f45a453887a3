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
from benchmarks.dumps import ENGLISH, LATGALIAN
from benchmarks.peers import output_of, wikiextractor
from benchmarks.text_quality import leftover_share, read_paragraphs, words_kept
from benchmarks.workspace import Workspace

HEADER = ("Tool", "Link precision", "Link recall", "Words kept", "Articles with leftover markup")
LINKS = "SELECT a.title, b.title FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
ALIASES = """SELECT title, title FROM pages
    UNION SELECT r.title, p.title FROM redirects r JOIN pages p USING (doc_id)"""
ANCHOR = re.compile(r'<a href="([^"]*)">|</a>')


@dataclass(frozen=True)
class Extracted:
    links: set[tuple[str, str]]
    texts: dict[str, str]


def run(workspace: Workspace) -> str:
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


def _scan(workspace: Workspace, dump: Path) -> tuple[Extracted, dict[str, str]]:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        archive_indexer.scan(dump, output=folder)
        with archive_indexer.open_index(folder) as index:

            def pairs(query: str) -> list[tuple[str, str]]:
                return list(zip(*(column.to_pylist() for column in index.sql(query).columns), strict=True))

            texts = dict(pairs("SELECT title, text FROM pages JOIN texts USING (doc_id)"))
            return Extracted(set(pairs(LINKS)), texts), dict(pairs(ALIASES))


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
