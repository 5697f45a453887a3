import pytest

from archive_indexer.crawl.messages import Link
from archive_indexer.crawl.topic import RELEVANT, read_topical, topic_words
from archive_indexer.errors import UsageError
from archive_scanners.web.http import Headers
from benchmarks.archives import read_pages
from benchmarks.harvest import PAGES, ROOT, first_pages, is_about
from support import real

SITE = "http://a.test/"


def read(html, topic="owl"):
    body = html.encode() if isinstance(html, str) else html
    return read_topical(body, SITE, Headers(), topic_words(topic))


def test_words_lose_case_accents_repeats_and_fillers():
    assert topic_words("The Réplication of STANDBY-servers, standby") == ("replication", "standby", "servers")
    assert topic_words("To be or not") == ("be", "not")
    assert topic_words("the the") == ("the",)


@pytest.mark.parametrize("text", ["", " ?! ", " ".join(f"w{n}" for n in range(101))])
def test_a_topic_needs_some_words_and_not_too_many(text):
    with pytest.raises(UsageError, match="words"):
        topic_words(text)


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        *(("owl", "OWLS"), ("owls", "owl's"), ("query", "queries"), ("queries", "query")),
        *(("index", "indexes"), ("indexes", "index"), ("caches", "cache"), ("heroes", "hero")),
        *(("cafe", "Cafe\u0301s"), ("Straße", "STRASSE"), ("СОВА", "сова"), ("ΣΟΦΟΣ", "σοφός")),
        *(("数据库", "这是数据库系统"), ("猫", "黒猫が"), ("किताब", "किताब"), ("한국", "한국어는")),
    ],
)
def test_three_mentions_make_a_page_relevant(topic, text):
    twice, thrice, often = (read("<meta charset=utf-8>" + f"<p>{text}" * n, topic)[1] for n in (2, 3, 99))
    assert 0 < twice < RELEVANT <= thrice < often <= 1


@pytest.mark.parametrize(
    ("topic", "text"),
    [("owl", "howl owlet"), ("notes", "not"), ("news", "new"), ("new", "news"), ("r", "or")],
)
def test_other_words_do_not_count(topic, text):
    assert read(f"<p>{text}" * 9, topic)[1] == 0


def test_most_words_of_a_topic_must_be_there():
    assert read("<p>barn " * 99, "barn owl")[1] < RELEVANT
    assert read("<p>barn owl " * 3, "barn owl nest")[1] >= RELEVANT


def test_links_come_with_the_text_of_their_own_block():
    page, _, links = read(
        "<base href=/b/><title>T</title><p>Before.<p>On <b>ow</b>ls,\n see <a href=x#top>this</a> page.</p>"
        "After.<ul><li><a href=y>Kites</a><li>Or <a href=x>that</a> <a rel=nofollow href=z>z</a></ul>"
        "<table><tr><td><a href=t>cell</a><td>beside<tr><td>below</table>"
    )
    assert page.title == "T"
    assert links == (
        Link(f"{SITE}b/x", "this\nthat", "On owls, see page.\nOr z"),
        Link(f"{SITE}b/y", "Kites", ""),
        Link(f"{SITE}b/t", "cell", "beside"),
    )


def test_surroundings_are_short_and_in_whole_words():
    [link] = read(f"<p>{'howling ' * 999}<a href=x>it</a>{' owlets' * 999}")[2]
    assert set(link.context.split()) == {"howling", "owlets"}
    assert len(link.context) <= 201


def test_the_pages_encoding_applies():
    html = "<meta charset=koi8-r><p>сова сова <a href=x>тут</a> сова".encode("koi8-r")
    assert read(html, "Сова")[1] >= RELEVANT
    assert read(html)[2] == (Link(f"{SITE}x", "тут", "сова сова сова"),)


@pytest.mark.parametrize(
    "html",
    [b"", b"\xff\0<a href>", b"<div>" * 9999, b"<meta name=robots content=nofollow><a href=x>"],
    ids=["empty", "binary", "deep", "nofollow"],
)
def test_pages_without_links(html):
    assert read(html)[1:] == (0, ())


def harvest(site, root, topic, policy, bundle_size=1):
    pages = first_pages(site, root, topic, policy, bundle_size)
    return sum(is_about(topic, site[url]) for url in pages) / PAGES


def test_a_crawl_follows_the_topic_through_a_dull_page():
    def page(text, targets):
        return (f"<p>{text}</p>" + "".join(f"<li><a href={to}>more</a>" for to in targets)).encode()

    site = {SITE: page("Home", [f"d{n}" for n in range(99)]) + b"<p>For owls, go <a href=gate>here</a>"}
    site |= {f"{SITE}d{n}": page("Dull", []) for n in range(99)}
    site[f"{SITE}gate"] = page("Choose", ["0"])
    site |= {f"{SITE}{n}": page("Owl, owl and owls", [2 * n + 1, 2 * n + 2]) for n in range(99)}
    assert (harvest(site, SITE, "owl", "topic"), harvest(site, SITE, "owl", "bfs")) == (58 / 60, 0)


@pytest.fixture(scope="module")
def manual():
    return read_pages(real("web/postgresql-manual.warc.gz"))


@pytest.mark.parametrize(
    ("topic", "bundle_size"), [("replication", 1), ("replication", 16), ("trigger", 1), ("index", 1)]
)
def test_the_harvest_in_a_real_manual(manual, topic, bundle_size):
    rate = harvest(manual, ROOT, topic, "topic", bundle_size)
    assert rate >= 0.4
    assert rate >= 2 * harvest(manual, ROOT, topic, "bfs")


@pytest.mark.parametrize("topic", ["text search", "foreign data wrapper"])
def test_a_topic_of_several_words_beats_breadth_first(manual, topic):
    assert harvest(manual, ROOT, topic, "topic") >= max(0.3, 2 * harvest(manual, ROOT, topic, "bfs"))
