"""Wikis in ZIM files: the container, the scraper's markup through the years, and unusable files."""

import errno
import gzip
import random
from datetime import datetime
from string import ascii_lowercase
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest

from archive_indexer import InputError, scan
from archive_scanners.errors import BadInput, Companion, NothingToIndex
from archive_scanners.formats import recognise
from archive_scanners.job import Job
from archive_scanners.mediawiki.rendered.options import RenderedOptions
from archive_scanners.mediawiki.rendered.pages import PageWriter
from archive_scanners.mediawiki.rendered.zim.scan import scan_zim
from support import REAL_DATA
from support.dumps import column, dump, links, page, revision, rows, write
from support.zims import zim

WIKI = "https://en.wikipedia.org/wiki/"
REAL = REAL_DATA / "wiki/zim"

WIKITEXT = """{{Infobox bird|mass=1 kg}}
The '''kite''' hunts [[vole]]s.<ref>A book.</ref> It soars at <math>v^2</math> knots.
== Diet ==
* Worms
{| class="wikitable"
! Prey !! Share
|-
| Mice || 40
|}
== Notes ==
<references/>"""
BOX = '<table class="infobox"><tr><th>Mass</th><td>1 kg</td></tr></table>'
LEAD = '<p>The <b>kite</b> hunts <a href="Vole" title="Vole">voles</a>.{} It soars at {} knots.</p>'
MARK = '<sup class="mw-ref reference"><a href="#cite_note-1">[1]</a></sup>'
IMAGE = r'<img class="mwe-math-fallback-image-inline" alt="{\displaystyle v^2}">'
MATH = f'<span class="mwe-math-element">{IMAGE}</span>'
LIST = "<ul><li>Worms</li></ul>"
TABLE = (
    '<table class="wikitable"><tr><th>Prey</th><th>Share</th></tr><tr><td>Mice</td><td>40</td></tr></table>'
)
NOTES = '<ol class="mw-references references"><li id="cite_note-1">A book.</li></ol>'


def folded(table):
    return (
        '<div class="pcs-collapse-table-container"><div class="pcs-collapse-table-collapsed-container">'
        '<strong>Quick facts</strong></div><div class="pcs-collapse-table-content" style="display: none;">'
        f'{table}</div><div class="pcs-collapse-table-collapsed-bottom">Close</div></div>'
    )


def sections(form, table=TABLE):
    return form.format("Diet", LIST + table) + form.format("Notes", NOTES)


YEARS = {
    "2015": BOX
    + LEAD.format('<sup id="cite_ref-1"><a href="#cite_note-1">[1]</a></sup>', '<img class="tex" alt="v^2">')
    + sections("<h2> {} </h2>{}"),
    "2017": '<h1 class="section-heading"><span id="title_0">Kite</span></h1>'
    + f'<div class="collapsible-block">{BOX}<span>{LEAD.format(MARK, IMAGE)}</span></div>'
    + sections(
        '<h2 class="section-heading collapsible-heading"><div class="mw-ui-icon"></div>'
        '<span class="mw-headline">{}</span></h2><div class="collapsible-block">{}</div>'
    ),
    "2021": f'<h1 class="article-header">Kite</h1><div id="mf-section-0">{BOX}{LEAD.format(MARK, MATH)}</div>'
    + sections('<details data-level="2"><summary class="section-heading"><h2>{}</h2></summary>{}</details>'),
    "2024": '<div id="pcs"><header><h1>Kite</h1><p>A bird</p></header>'
    + f"<section>{folded(BOX)}{LEAD.format(MARK, MATH)}</section>"
    + sections(
        '<section style="display: none;"><div class="pcs-edit-section-header"><h2>{}</h2></div>{}</section>',
        folded(TABLE),
    )
    + "</div>",
    "2026": f'<div class="mw-parser-output"><section>{BOX}{LEAD.format(MARK, MATH)}</section>'
    + sections('<section><div class="mw-heading mw-heading2"><h2>{}</h2></div>{}</section>')
    + "</div>",
}


def article(title, body="<p>Text.</p>", revision=5, day="2024-03-01", base=WIKI):
    return (
        f'<html><body><h1 id="firstHeading">{title}</h1><div id="mw-content-text">{body}<!--htdig_noindex-->'
        f'<div><div>This article is issued from <a title="Last edited on {day}" '
        f'href="{base}?title={quote(title)}&amp;oldid={revision}">a wiki</a>.</div></div>'
        "<!--/htdig_noindex--></div></body></html>"
    )


def scanned(path, allow_damaged=False):
    """The entries of all splits, and the reasons of their problems, without an index."""
    archive, entries, problems = recognise(path), [], []
    for number, split in enumerate(archive.splits()):
        job = Job(path, split, path.parent / f"split-{number}", allow_damaged)
        job.out.mkdir(exist_ok=True)
        scan_zim(job, archive.wiki, RenderedOptions(), archive.later)
        entries += pq.read_table(job.out / "entries.parquet")["title"].to_pylist()
        problems += [reason for _, reason in job.problems]
    return sorted(entries), problems


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zim")
    bodies = {f"Kite_{year}": body for year, body in YEARS.items()} | {
        "Vole": '<p><a href="AC/DC">a</a> <a href="Who%3F#x">b</a> <a href="Birds:_a_life">c</a> '
        '<a href="map.png">d</a></p><div class="navbox"><a href="Home">e</a></div>'
        '<div class="mwo-catlinks">Categories:<ul><li><a href="Category:Rodents">Rodents</a></li></ul></div>',
        "AC/DC": '<p><a href="../Field_mouse">a</a></p><div id="catlinks"><ul><li>Rock: AU</li></ul></div>',
        ".hack//Sign": '<p><a href="../..//dev/null">a</a></p>',
        "/dev/null": '<p><a href="../../.hack//Sign">a</a></p>',
        **dict.fromkeys(("Who?", "Birds:_a_life", "Home", "Older", "Same", "Newer"), "<p>Text.</p>"),
    }
    pages = {path: article(path, body) for path, body in bodies.items()} | {
        ("IPod", "iPod"): article("IPod"),
        "A_player": article("IPod"),
        "Vole_diet": """<head><meta http-equiv="refresh" content="0;URL='./Who%3F#It's'"></head>""",
        "Failed": '<head><link href="./download_error_placeholder.css"></head><p>Oops</p>',
        "index": '<ul id="list"><li><a href="Vole">Vole</a></li></ul>',
        "map.png": b"\x89PNG",
    }
    redirects = {"Field_mouse": "Vole", "favicon": "map.png"}
    xml = dump(
        page("Typed", WIKITEXT + "[[Same]]"),
        page("Kite", WIKITEXT),
        page("Older", id=1, revisions=[revision("XML", 6, "2024-03-01T12:00:00Z")]),
        page("Same", id=2, revisions=[revision("XML", 5, "2024-03-01T00:00:00Z")]),
        page("Newer", id=3, revisions=[revision("XML", 4, "2024-03-01T09:00:00Z")]),
    )
    inputs = [
        write(folder / "a.zim", zim(pages, redirects, main="Home", Date="2026-01-02")),
        write(folder / "a.xml", xml),
    ]
    views = write(folder / "pageviews-20260101-000000", "en AC/DC 7 0\nen Field_mouse 3 0\nde Vole 9 0\n")
    return scan(inputs, output=folder / "index", freq=views, workers=1)


def text_of(index, title):
    return dict(rows(index, "SELECT title, text FROM pages JOIN texts USING (doc_id)"))[title]


@pytest.mark.parametrize("year", YEARS)
def test_the_markup_of_each_year_reads_as_wikitext_does(index, year):
    assert text_of(index, f"Kite {year}") == text_of(index, "Kite")


def test_pages_have_the_wikis_own_address_and_revision(index):
    query = "SELECT url, revision_id, timestamp, language FROM pages WHERE title = 'IPod'"
    assert rows(index, query) == [(WIKI + "IPod", 5, datetime(2024, 3, 1), "en")]
    assert column(index, "SELECT title FROM pages WHERE kind = 'main'") == ["Home"]
    assert not column(index, "SELECT title FROM pages WHERE lower(title) IN ('failed', 'index', 'map.png')")


def test_redirects_are_entries_refresh_pages_and_shared_blobs(index):
    found = rows(index, "SELECT r.title, p.title FROM redirects r JOIN pages p USING (doc_id)")
    assert dict(found) == {"Field mouse": "Vole", "Vole diet": "Who?", "A player": "IPod"}


def test_links_are_relative_to_their_page(index):
    typed = {("Vole", "AC/DC"), ("Vole", "Who?"), ("Vole", "Birds: a life"), ("AC/DC", "Vole")}
    assert links(index, "a.title IN ('Vole', 'AC/DC') AND NOT via_template") == typed
    assert links(index, "via_template") == {("Vole", "Home")}


def test_titles_may_have_empty_segments(index):
    both_ways = {(".hack//Sign", "/dev/null"), ("/dev/null", ".hack//Sign")}
    assert links(index, "a.title IN ('.hack//Sign', '/dev/null')") == both_ways


def test_categories_are_no_text(index):
    found = rows(index, "SELECT title, category FROM categories JOIN pages USING (doc_id)")
    assert dict(found) == {"Vole": "Rodents", "AC/DC": "Rock: AU"}
    assert text_of(index, "Vole") == "a b c d"


def test_views_match_by_title(index):
    assert dict(rows(index, "SELECT title, views FROM pages WHERE views > 0")) == {"AC/DC": 7, "Vole": 3}


def test_the_newest_revision_wins_within_a_day(index):
    assert [text_of(index, title) for title in ("Older", "Same", "Newer")] == ["XML", "XML", "Text."]
    assert {("Typed", "Vole"), ("Typed", "Same")} <= links(index)


def test_paths_of_early_scrapers_are_not_titles(tmp_path):
    footer = (
        '<div style="clear:both; background-image:linear-gradient(180deg, #eee, white); border-top: dashed">'
        'From <a href="http://example.org/w/A/b?oldid=7">a wiki</a> - Friday, April 17, 2015.</div>'
    )
    pages = {
        ("A_b.html", "A/b"): f'<div id="mw-content-text"><a href="../A/C_d.html">Go</a>{footer}</div>',
        ("C_d.html", "C/d"): '<div id="mw-content-text"><a href="A_b.html" title="A/b">Back</a></div>',
    }
    path = write(tmp_path / "old.zim", zim(pages, version=(5, 0), compression=4, Date="2015-06-02"))
    index = scan(path, output=tmp_path / "index", base_url="https://birds.example/", workers=1)
    assert links(index) == {("A/b", "C/d"), ("C/d", "A/b")}
    assert sorted(rows(index, "SELECT url, timestamp, text FROM pages JOIN texts USING (doc_id)")) == [
        ("https://birds.example/A/b", datetime(2015, 4, 17), "Go"),
        ("https://birds.example/C/d", datetime(2015, 6, 2), "Back"),
    ]


@pytest.mark.parametrize("version", [(5, 0), (6, 0), (6, 1)])
@pytest.mark.parametrize(("compression", "extended"), [(1, True), (4, False), (5, False), (5, True)])
def test_every_form_of_the_container(tmp_path, version, compression, extended):
    pages = {title: article(title) for title in ("A", "B", "Ē")}
    content = zim(pages, {"C": "A"}, version=version, compression=compression, extended=extended)
    assert scanned(write(tmp_path / "any name", content)) == (["A", "B", "C", "Ē"], [])


def test_splits_share_out_every_page_and_redirect(tmp_path):
    noise = random.Random(1)
    pages = {f"P{n}": article(f"P{n}", f"<!--{noise.randbytes(40_000).hex()}-->") for n in range(60)}
    redirects = {f"{'AZ'[n % 2]}{n}": f"P{n}" for n in range(60)}
    path = write(tmp_path / "a.zim", zim(pages, redirects))
    assert len(recognise(path).splits()) > 2
    assert scanned(path) == (sorted([*pages, *redirects]), [])


@pytest.mark.parametrize(
    ("html", "metadata", "base_url", "language", "keeps_case"),
    [
        (
            article("A", base="http://fr.wiktionary.org/wiki/"),
            {},
            "https://fr.wiktionary.org/wiki/",
            "fr",
            True,
        ),
        (article("A", base="https://example.org/"), {}, "https://example.org/", None, False),
        ("<p>A", {"Source": "de.wikipedia.org"}, "https://de.wikipedia.org/wiki/", "de", False),
        ("<p>A", {"Name": "wikipedia_en-simple_all"}, "https://simple.wikipedia.org/wiki/", "en", False),
        ("<p>A", {"Name": "wikipedia_zh-yue_all"}, "https://zh-yue.wikipedia.org/wiki/", "yue", False),
        ("<p>A", {"Name": "wikipedia_jbo_all"}, "https://jbo.wikipedia.org/wiki/", "jbo", True),
        ('<html lang="lv"><p>A', {"Scraper": "mwoffliner 1.17"}, "https://wiki.invalid/wiki/", "lv", False),
    ],
)
def test_the_wiki_is_known_from_the_file(tmp_path, html, metadata, base_url, language, keeps_case):
    site = recognise(write(tmp_path / "a.zim", zim({"A": html}, **metadata))).site
    assert (site.base_url, site.language) == (base_url, language)
    assert site.namespaces[0].case_sensitive == keeps_case


@pytest.mark.parametrize(("html", "scraper"), [("<p>A novel", "gutenberg2zim"), (article("A"), "warc2zim 2")])
def test_a_file_without_a_wiki_is_named(tmp_path, html, scraper):
    with pytest.raises(NothingToIndex, match=f"holds no MediaWiki wiki.*{scraper}"):
        recognise(write(tmp_path / "a.zim", zim({"A": html}, Scraper=scraper)))


def test_a_compressed_file_is_to_be_unpacked(tmp_path):
    with pytest.raises(BadInput, match="compressed again"):
        recognise(write(tmp_path / "a.zim.gz", gzip.compress(zim({"A": article("A")}))))


def parts_of(folder, content, count):
    size = -(-len(content) // count)
    return [
        write(folder / f"a.zima{letter}", content[number * size :][:size])
        for number, letter in enumerate(ascii_lowercase[:count])
    ]


@pytest.mark.parametrize("count", [1, 2, 26])
def test_the_parts_of_a_split_file_are_read_as_one(tmp_path, count):
    content = zim({title: article(title) for title in "ABC"}, {"R": "A"})
    first, *later = parts_of(tmp_path, content, count)
    assert scanned(first) == (["A", "B", "C", "R"], [])
    for part in later:
        with pytest.raises(Companion, match=r"is read with a\.zimaa"):
            recognise(part)
    write(tmp_path / "a.zim", content)
    with pytest.raises(Companion, match=r"a\.zim, which is whole"):
        recognise(first)


@pytest.mark.parametrize("version", [(5, 0), (6, 3)])
@pytest.mark.parametrize("lost", range(3))
def test_a_missing_part_is_named(tmp_path, version, lost):
    parts = parts_of(tmp_path, zim({title: article(title) for title in "ABC"}, version=version), 3)
    gone = parts.pop(lost)
    gone.unlink()
    with pytest.raises(BadInput, match=f"{gone.name} (is missing|beside it)"):
        scanned(parts[0])


def test_a_rerun_notices_a_change_in_a_later_part(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    last = parts_of(folder, zim({title: article(title) for title in "ABC"}), 3)[-1]
    options = {"output": tmp_path / "index", "workers": 1, "text": False}
    assert sorted(column(scan(folder, **options), "SELECT title FROM pages")) == ["A", "B", "C"]
    assert scan(folder, **options).status == "unchanged"
    last.write_bytes(last.read_bytes()[:-16] + bytes(16))
    with pytest.raises(InputError, match="fails its checksum"):
        scan(folder, **options)


def test_a_full_disk_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    def flush(self):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(PageWriter, "flush", flush)
    with pytest.raises(OSError, match="No space left"):
        scanned(write(tmp_path / "a.zim", zim({"A": article("A")})))


def test_a_cut_file_keeps_the_pages_that_its_directory_reaches(tmp_path):
    pages = {title: article(title) for title in "ABCD"}
    path = write(tmp_path / "a.zim", zim(pages, version=(5, 0))[:-100])
    with pytest.raises(BadInput, match="cut short"):
        scanned(path)
    assert scanned(path, allow_damaged=True)[0] == ["A", "B"]
    with pytest.raises(BadInput, match=r"cut short.*loses its directory"):
        recognise(write(path, zim(pages)[:300]))


@pytest.mark.parametrize("version", [(5, 0), (6, 3)])
def test_no_changed_byte_goes_unnoticed(tmp_path, version):
    content = zim({title: article(title) for title in "ABC"}, {"R": "A"}, version=version, Date="2026-01-02")
    for at in [*range(4, 80, 3), *range(80, len(content), 17)]:
        path = write(tmp_path / "a.zim", content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :])
        with pytest.raises(BadInput):
            scanned(path)


@pytest.mark.skipif(not REAL.exists(), reason="needs the shared data")
def test_real_files(tmp_path):
    index = scan(REAL, output=tmp_path / "index", workers=1)
    found = dict(rows(index, "SELECT host, count(revision_id) FROM pages GROUP BY host"))
    assert found == {"be.wikibooks.org": 66, "en.wikipedia.org": 84, "fr.wikipedia.org": 3}
