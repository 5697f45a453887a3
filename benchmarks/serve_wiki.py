"""A wiki of many different pages in real English, and what people might ask of it.

Copies of a dump would not do: search folds them into one hit. A page here is a draw from the sentences of one
real article, so its words keep to a topic and stand in their natural order.
"""

import logging
import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from archive_indexer import open_index
from benchmarks.archives import DUMP_HEAD, DUMP_PAGE
from benchmarks.dumps import ENGLISH
from benchmarks.peers import output_of
from benchmarks.search_queries import words_of
from benchmarks.workspace import PRODUCT, Workspace

log = logging.getLogger(__name__)

PAGES = 100_000
#: The median sentences of a page, the sentences of a section, and the links of a page.
SENTENCES, SECTION, LINKS = 10, 5, 5
#: The shares of queries with one word, two words and so on.
QUERY_LENGTHS = (25, 35, 22, 10, 5, 3)
#: The shares of queries that are a title, are in quotes, and have a slip of the finger.
TITLES, PHRASES, SLIPS = 0.1, 0.05, 0.05
SLOW_STARTS = 40
_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][^\n.\[\]{}<>|=]{40,300}\.(?= |$)", re.MULTILINE)
_SAMPLE = """
SELECT title, text FROM pages JOIN texts USING (doc_id)
WHERE doc_id IN (SELECT doc_id FROM pages ORDER BY md5(url) LIMIT 10000) ORDER BY doc_id
"""


def scanned_wiki(workspace: Workspace, pages: int = PAGES) -> Path:
    """The index, which is built once and kept."""
    index = workspace.work / f"serve-{pages}"
    if not index.is_dir():
        log.info("Generating and scanning %s pages in %s", f"{pages:,}", index)
        with tempfile.TemporaryDirectory(prefix="partial-", dir=workspace.work) as name:
            source, dump, views, made = (Path(name, each) for each in ("source", "a.xml", "a.tsv", "index"))
            output_of([PRODUCT, "scan", workspace.data_file(ENGLISH.source), "-o", source])
            with open_index(source) as real:
                texts = real.sql("SELECT text FROM texts ORDER BY doc_id")["text"].to_pylist()
            _write([found for text in texts if (found := _SENTENCE.findall(text))], pages, dump, views)
            output_of([PRODUCT, "scan", dump, "--freq", views, "-o", made])
            made.rename(index)
    return index


def _write(articles: list[list[str]], pages: int, dump: Path, views: Path) -> None:
    rng = random.Random(0)
    topics = rng.choices(range(len(articles)), list(map(len, articles)), k=pages)
    named: dict[str, None] = {}
    for number, topic in enumerate(topics):
        title = _run_of(rng, rng.choice(articles[topic]), rng.randint(1, 3)).capitalize()
        named[f"{title} ({number})" if title in named or not title else title] = None
    titles = list(named)
    with dump.open("w", encoding="utf-8") as out, views.open("w", encoding="utf-8") as counts:
        out.write(DUMP_HEAD)
        for number, (title, topic) in enumerate(zip(titles, topics, strict=True), 1):
            size = min(len(articles[topic]), 3 + int(SENTENCES * rng.lognormvariate(-0.35, 0.9)))
            lines = list(_sections(rng, rng.sample(articles[topic], size)))
            lines += [f"* [[{titles[int(pages * rng.random() ** 3)]}]]" for _ in range(LINKS)]
            out.write(
                DUMP_PAGE.format(number, title, escape("\n".join([*lines, f"[[Category:Topic {topic}]]"])))
            )
            counts.write(f"{title.replace(' ', '_')}\t{int(3 * rng.paretovariate(0.8))}\n")
        out.write("</mediawiki>\n")


def _sections(rng: random.Random, sentences: list[str]) -> Iterator[str]:
    for at in range(0, len(sentences), SECTION):
        if at:
            yield f"== {_run_of(rng, sentences[at], 2).capitalize()} =="
        yield " ".join(sentences[at : at + SECTION])


def _run_of(rng: random.Random, sentence: str, length: int) -> str:
    words = words_of(sentence)
    start = rng.randint(0, max(0, len(words) - length))
    return " ".join(words[start : start + length])


def queries(folder: Path, count: int) -> list[str]:
    """All different. Most are words that follow each other in some page, the commonest words included."""
    rng = random.Random(0)
    with open_index(folder) as index:
        sample = index.sql(_SAMPLE)
    titles = sample["title"].to_pylist()
    sentences = [each for text in sample["text"].to_pylist() for each in _SENTENCE.findall(text)]
    found: dict[str, None] = {}
    for length in rng.choices(range(1, len(QUERY_LENGTHS) + 1), QUERY_LENGTHS, k=count):
        # A repeat is drawn again at its length, or short queries would run out first.
        for _ in range(10):
            query, kind = _run_of(rng, rng.choice(sentences), length), rng.random()
            if kind < TITLES:
                query = rng.choice(titles)
            elif kind < TITLES + PHRASES:
                query = f'"{query}"'
            elif kind < TITLES + PHRASES + SLIPS:
                query = query[: (at := rng.randint(0, len(query)))] + query[at + 1 :]
            if query.strip('" ') and query not in found:
                found[query] = None
                break
    return rng.sample(list(found), len(found))


def slow_queries() -> Iterator[str]:
    """Without end. Each asks for every word that starts in any of many ways, which is much of the index."""
    rng, starts = random.Random(0), [first + second for first in "bcdfhlmprstw" for second in "aeiour"]
    while True:
        yield " ".join(f"{start}*" for start in rng.sample(starts, SLOW_STARTS))
