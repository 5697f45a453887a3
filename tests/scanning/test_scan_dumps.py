"""From dumps to the published tables."""

import bz2
import csv
import hashlib
import random
import re

import pytest

from archive_indexer import InputError, UsageError, scan
from support import REAL_DATA, SAMPLES, real
from support.crawls import Warnings
from support.dumps import column, dump, every_row, links, page, rows, scan_text, write

TITLES = "SELECT title FROM pages ORDER BY title"


def test_a_page_and_its_columns(tmp_path):
    result = scan_text(tmp_path, dump(page("AC/DC & é", "tëxt", id=7), page("Main Page")))
    query = """SELECT key, url, host, source, kind, language, page_id, revision_id, namespace,
        timestamp::VARCHAR, length, content_digest, views, slash_depth, is_wiki
        FROM pages WHERE page_id = 7"""
    assert rows(result, query) == [
        (
            *("en.wikipedia.org:7", "https://en.wikipedia.org/wiki/AC/DC_%26_%C3%A9", "en.wikipedia.org"),
            *("mediawiki", "article", "en", 7, 1, 0, "2020-01-01 00:00:00"),
            *(5, hashlib.sha1("tëxt".encode()).hexdigest(), None, 2, True),
        )
    ]
    assert column(result, "SELECT title FROM pages WHERE kind = 'main'") == ["Main Page"]


def test_every_record_is_written_or_counted(tmp_path):
    content = dump(
        *(page("Empty"), page("Talk:Empty", ns=1), page("Data", "{}", model="json")),
        *(page("Alias", redirect="empty"), page("Chain", redirect="Alias"), page("Loop", redirect="Loop")),
        *(page("Dangling", redirect="Nowhere"), page("Away", "#REDIRECT [[wikt:x]]")),
        page("Empty", "older", time="2001-01-01T00:00:00Z"),
    )
    result = scan_text(tmp_path, content)
    assert rows(result, "SELECT title, length FROM pages") == [("Empty", 0)]
    assert result.redirects == 2
    assert result.pages + result.redirects + sum(result.skipped.values()) == content.count("<page>")


def test_old_schemas_take_namespace_and_redirect_from_title_and_text(tmp_path):
    content = dump(
        *(page("Eule: Ein Buch", "[[Kauz]]"), page("Uhu", "# [[Kauz]] is a list"), page("Vorlage:Box")),
        page("Kauz", " #weiterleitung: [[uhu#Ruf|x]]\n[[Kategorie:X]]"),
        language="de",
    )
    result = scan_text(tmp_path, content.replace("0.11", "0.3").replace("<ns>0</ns>", ""))
    assert column(result, TITLES) == ["Eule: Ein Buch", "Uhu"]
    assert links(result) == {("Eule: Ein Buch", "Uhu")}


def test_parts_overlap_and_the_newest_wins_in_any_order(tmp_path):
    later = "2021-01-01T00:00:00Z"
    old = write(
        tmp_path / "a.xml", dump(page("Old name", id=1), page("B", "[[New name]]", id=2), page("C", id=3))
    )
    new = write(
        tmp_path / "b.xml", dump(page("New name", id=1, time=later), page("User:C", id=3, ns=2, time=later))
    )
    forward, backward = scan([old, new], output=tmp_path / "1"), scan([new, old, old], output=tmp_path / "2")
    assert column(forward, TITLES) == ["B", "New name"]
    assert links(forward) == {("B", "New name")}
    assert every_row(forward) == every_row(backward)


def test_several_wikis_keep_their_own_titles_and_views(tmp_path):
    english = write(tmp_path / "en.xml", dump(page("A", "[[B]]", id=1), page("B", id=2)))
    german = write(tmp_path / "de.xml", dump(page("B", id=1), base="https://de.wikipedia.org/wiki/X"))
    views = write(tmp_path / "pageviews-20200101-000000", "de B 5 0\nde.m B 2 0\nen B 9 0\nfr B 1 0\n")
    result = scan([english, german], freq=views, output=tmp_path / "index")
    assert rows(result, "SELECT host[:2], title, views, inlinks FROM pages ORDER BY ALL") == [
        ("de", "B", 7, 0),
        ("en", "A", 0, 0),
        ("en", "B", 9, 1),
    ]
    with pytest.raises(UsageError, match="several wikis"):
        scan([english, german], output=tmp_path / "index", base_url="https://x.org/wiki/")


def test_views_on_a_redirect_count_only_in_the_chosen_namespaces(tmp_path):
    content = dump(page("A"), page("B", redirect="A"), page("Wikipedia:A", ns=4, redirect="A"))
    views = write(tmp_path / "views.tsv", "A\t1\nB\t10\nWikipedia:A\t100\n")
    assert column(scan_text(tmp_path, content, freq=views), "SELECT views FROM pages") == [11]
    assert column(scan_text(tmp_path, content, freq=views, namespaces="0,4"), "SELECT views FROM pages") == [
        111
    ]


def test_a_folder_passes_over_what_is_no_archive(tmp_path):
    folder = tmp_path / 'it\'s [a] "dump"*'
    write(folder / "deep" / "no extension", bz2.compress(dump(page("A")).encode()))
    write(folder / "README", "About these dumps")
    write(folder / "next.xml.part", dump(page("B"))[:-30])
    result = scan(folder, output=folder / "index")
    assert (result.pages, result.skipped) == (1, {"file passed over": 2})
    assert column(result, "SELECT parse_filename(file) FROM problems") == ["README", "next.xml.part"]
    assert scan(folder, output=folder / "index").status == "unchanged"


def test_limit_takes_the_first_pages(tmp_path):
    for name in "ab":
        write(tmp_path / f"{name}.xml", dump(*(page(f"{name.upper()}{n}") for n in range(3))))
    assert column(scan(tmp_path / "*.xml", output=tmp_path / "index", limit=4), TITLES) == [
        "A0",
        "A1",
        "A2",
        "B0",
    ]


def test_a_trial_warns_only_where_it_replaces_a_full_index(tmp_path):
    path, warned = write(tmp_path / "a.xml", dump(page("A"), page("B"), page("C"))), []
    for limit in (1, None, 1, 2):
        scan(path, output=tmp_path / "index", text=False, limit=limit, progress=(heard := Warnings()))
        warned.append(any("will replace the full index" in each for each in heard.messages))
    assert warned == [False, False, True, False]


def test_base_url_replaces_the_dumps(tmp_path):
    result = scan_text(tmp_path, dump(page("A b")), base_url="http://Wiki.example/w/index.php?title=")
    assert column(result, "SELECT url FROM pages") == ["http://wiki.example/w/index.php?title=A_b"]


def test_rows_are_the_same_on_any_number_of_workers(tmp_path):
    rng = random.Random(5)
    texts = (
        " ".join(f"[[P{rng.randrange(900)}]] {rng.randbytes(90).hex()}" for _ in range(15))
        for _ in range(900)
    )
    path = write(
        tmp_path / "d.bz2",
        bz2.compress(dump(*(page(f"P{n}", text) for n, text in enumerate(texts))).encode(), 1),
    )
    one, three = (scan(path, output=tmp_path / str(n), workers=n, shard_rows=250) for n in (1, 3))
    assert one.splits["total"] > 1
    assert every_row(one) == every_row(three)
    assert column(one, "SELECT rank FROM pages") == list(range(1, 901))
    assert len(list((one.path / "current" / "pages").iterdir())) == 4


def test_new_views_reuse_every_split(tmp_path):
    first = scan(SAMPLES / "birds.xml.bz2", freq=SAMPLES / "birds-views.tsv", output=tmp_path)
    again = scan(SAMPLES / "birds.xml.bz2", freq=SAMPLES / "birds-views.tsv", output=tmp_path)
    later = scan(SAMPLES / "birds.xml.bz2", freq=SAMPLES / "birds-views-later.tsv", output=tmp_path)
    assert (again.status, again.generation) == ("unchanged", first.generation)
    assert (first.splits["reused"], later.splits["reused"], later.status) == (0, 1, "published")


def test_the_latgalian_wikipedia(tmp_path):
    path, views = real("wiki/ltgwiki-201709-pages-articles.xml.bz2"), real("views/ltg.wikipedia-2017.tsv")
    result = scan(path, freq=views, output=tmp_path)
    assert (result.pages, result.redirects) == (903, 141)
    assert column(result, "SELECT sum(views) FROM pages") == [556_118]


def expected_outcomes():
    path = REAL_DATA / "wiki/variety/EXPECTED.tsv"
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t")) if path.exists() else []


@pytest.mark.parametrize("expected", expected_outcomes(), ids=lambda row: row["file"])
def test_real_files(tmp_path, expected):
    path, damaged = real(f"wiki/variety/{expected['file']}"), expected["damaged"] == "yes"
    if damaged or expected["max_pages"] == "0":
        with pytest.raises(InputError, match=re.escape(expected["file"])):
            scan(path, output=tmp_path, text=False)
    if expected["max_pages"] != "0":
        pages = scan(path, output=tmp_path, text=False, allow_damaged=damaged).pages
        assert int(expected["min_pages"]) <= pages <= int(expected["max_pages"])


def test_a_copy_of_an_archive_is_counted_and_a_repeated_name_is_not(tmp_path):
    content = dump(page("Owl", "An owl."))
    first, copy = write(tmp_path / "a.xml", content), write(tmp_path / "b.xml", content)
    result = scan([copy, first, first], output=tmp_path / "index", text=False)
    assert (result.pages, result.skipped) == (1, {"copy of another archive": 1})
