import pytest

from archive_indexer import scan
from archive_scanners.job import Job, Split
from archive_scanners.mediawiki.dump import elements
from archive_scanners.mediawiki.dump.pages import PageReader
from archive_scanners.mediawiki.format import inspect_dump
from benchmarks.text_quality import (
    Rendered,
    leftover_share,
    leftovers,
    read_paragraphs,
    read_rendered,
    sentences_whole,
    words_kept,
    words_shown,
    words_shown_once,
)
from support import real
from support.dumps import rows
from support.rendering import extract


def articles(path, folder):
    dump, pages = inspect_dump(path), {}
    for batch in PageReader(Job(path, Split(0, path.stat().st_size), folder), dump.encoding):
        wanted = (batch.fields[:, elements.NAMESPACE] == 0) & ~batch.has(elements.REDIRECT)
        pages |= {
            batch.titles.row(row).decode(): batch.texts.row(row).decode() for row in wanted.nonzero()[0]
        }
    return {
        title: text for title, (_, text) in zip(pages, extract(list(pages.values()), dump.site), strict=True)
    }


def test_words_count_with_their_repeats_and_a_missing_page_keeps_none():
    assert words_kept({"A": "x y z"}, {"A": ["x x", "y"], "B": ["z"]}) == 0.5


def test_sentences_and_words_are_compared_by_their_tokens():
    rendered = {
        "A": Rendered(["It is 1,200 m².", "is m", "ﬁn", "fi"], "it is 1200 m2", [], []),
        "B": Rendered(["Gone."], "gone", [], []),
    }
    texts = {"A": "IT is 1 200 m2 (fin), it"}
    assert sentences_whole(texts, rendered) == 2 / 5
    assert words_shown(texts, rendered) == 8 / 10
    assert words_shown_once({"B": "gone | x\ngone | y\n\ngone"}, rendered) == 1 / 4


@pytest.mark.parametrize(
    ("dump", "wiki", "least"),
    [
        ("ltgwiki-201709-pages-articles", "ltgwiki", 0.97),
        ("enwiki-with-modules", "enwiki-with-modules", 0.99),
    ],
)
def test_a_scan_gives_the_sentences_that_mediawiki_shows(tmp_path, dump, wiki, least):
    rendered = read_rendered(real(f"wiki/expected/{wiki}-rendered.jsonl.gz"))
    index = scan(real(f"wiki/{dump}.xml.bz2"), output=tmp_path / "index")
    texts = dict(rows(index, "SELECT title, text FROM pages JOIN texts USING (doc_id)"))
    assert sentences_whole(texts, rendered) >= least
    assert words_shown_once(texts, rendered) >= 0.98
    assert words_shown(texts, rendered) >= 0.97


def test_the_detector_knows_markup_from_the_form_of_the_text():
    dirty = [
        "| a",
        "a }}",
        "[[a",
        "x\n* a",
        "''a''",
        "<ref name=a>",
        "&nbsp;",
        "thumb|a",
        "== a ==",
        "$5 }} and $6",
    ]
    assert leftover_share(dict(enumerate(dirty))) == 1
    assert leftovers("a < b\n\n## C\n\n- d [sic]\n\ne |  | f\n | g | $x^{y^{2}}$") == {}


def test_the_words_that_mediawiki_shows_are_kept(tmp_path):
    paragraphs = read_paragraphs(real("wiki/expected/ltgwiki-paragraphs.jsonl.gz"))
    texts = articles(real("wiki/ltgwiki-201709-pages-articles.xml.bz2"), tmp_path)
    assert words_kept(texts, paragraphs) >= 0.98


def test_few_english_articles_show_markup(tmp_path):
    assert leftover_share(articles(real("wiki/enwiki-articles.xml.bz2"), tmp_path)) <= 0.02
