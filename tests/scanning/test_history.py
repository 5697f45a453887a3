"""The table `captures`, and `scan --as-of` on crawls and history dumps."""

import gzip
import json
from datetime import UTC, date, datetime, timedelta, timezone
from hashlib import sha1

import pytest
from warcio.archiveiterator import ArchiveIterator

from archive_indexer import InputError, UsageError, open_index, scan, verify
from archive_indexer.scanning.as_of import parse_as_of
from archive_scanners.mediawiki.dump.pages import BATCH_BYTES
from support.dumps import column, command, dump, links, page, revision, rows, write
from support.operating import frozen_copy
from support.warcs import record, resource, response, revisit, warc

JAN, FEB, MAR, APR = (f"2024-0{month}-01T00:00:00Z" for month in range(1, 5))
PNG = {"Content-Type": "image/png"}


def at(name):
    return f"https://a.test/{name}"


def html(title, *names):
    return f"<title>{title}</title><p>About {title}. " + "".join(f'<a href="{at(n)}"></a>' for n in names)


def digest(body):
    return sha1(body.encode()).hexdigest()


EARLY = [
    response(at("edited"), html("First", "moved", "new", "back"), JAN),
    revisit(at("edited"), html("First", "moved", "new", "back"), "2024-02-01T23:59:59.5Z"),
    response(at("vanishes"), html("Kite"), JAN),
    response(at("back"), html("Back"), JAN),
    response(at("back"), "Missing", FEB, 404),
    response(at("moved"), "", JAN, 301, {"Location": at("vanishes")}),
    response(at("hidden"), html("Hidden"), JAN),
    response(at("logo"), gzip.compress(b"image"), JAN, headers=PNG | {"Content-Encoding": "gzip"}),
    revisit(at("logo"), date=FEB, refers_to_date=JAN, status=None),
    response(at("busy"), "Later", JAN, 503),
    record("request", at("busy"), "GET /busy HTTP/1.1\r\n\r\n", JAN),
]
LATE = [
    response(at("edited"), html("Second"), "2024-02-02T00:00:00Z"),
    resource(f"urn:text:{at('edited')}", "Rendered later", "2024-02-02T00:00:01Z", "text/plain"),
    revisit(at("edited"), date=MAR, status=304, profile="server-not-modified"),
    response(at("vanishes"), "Missing", MAR, 410),
    response(at("vanishes"), "Missing", APR, 404),
    response(at("back"), html("Back again"), MAR),
    response(at("moved"), "", MAR, 301, {"Location": at("new")}),
    response(at("new"), html("New"), MAR),
    response(at("hidden"), html("Hidden"), MAR, headers={"X-Robots-Tag": "noindex"}),
    revisit(at("orphan"), "Absent", MAR),
]


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    """The scans of a crawl's early part, of all of it, and then of all of it as of the early part's end."""
    folder = tmp_path_factory.mktemp("history")
    files = [warc(folder / "early.warc.gz", *EARLY), warc(folder / "late.warc.gz", *LATE)]
    early, whole = scan(files[0], output=folder / "early"), scan(files, output=folder / "index")
    then = scan(files, output=whole.path, as_of="1 Feb 2024")
    return early, whole.path / "generations" / whole.generation, then, files


def test_every_response_and_revisit_is_listed_and_leads_to_its_record(crawl):
    then = crawl[2]
    found = rows(then, "SELECT url, month(timestamp), status, content_digest FROM captures")
    assert len(found) == 19
    assert [row for row in found if row[0] in map(at, ["busy", "edited", "logo", "orphan", "vanishes"])] == [
        (at("busy"), 1, 503, digest("Later")),
        (at("edited"), 1, 200, first := digest(html("First", "moved", "new", "back"))),
        (at("edited"), 2, 200, first),
        (at("edited"), 2, 200, digest(html("Second"))),
        (at("edited"), 3, 304, digest(html("Second"))),
        (at("logo"), 1, 200, digest("image")),
        (at("logo"), 2, 200, digest("image")),
        (at("orphan"), 3, 200, digest("Absent")),
        (at("vanishes"), 1, 200, digest(html("Kite"))),
        (at("vanishes"), 3, 410, digest("Missing")),
        (at("vanishes"), 4, 404, digest("Missing")),
    ]
    query = "SELECT url, timestamp, warc_filename, warc_record_offset FROM captures"
    for url, time, name, offset in rows(then, query):
        with open(name, "rb") as file:
            file.seek(offset)
            headers = next(ArchiveIterator(file)).rec_headers
        assert headers["WARC-Target-URI"] == url
        assert datetime.fromisoformat(headers["WARC-Date"]) == time.replace(tzinfo=UTC)
    with open_index(then.path) as index:
        assert (index.info().counts["captures"], index.info().settings["as_of"]) == (
            19,
            "2024-02-01T23:59:59Z",
        )
    assert verify(then.path).faults == []


def test_a_date_gives_the_index_of_that_time_from_the_cached_splits(crawl):
    early, _, then, _ = crawl
    for table in ("pages", "links", "redirects", "texts", "postings"):
        assert rows(then, f"FROM {table} ORDER BY ALL") == rows(early, f"FROM {table} ORDER BY ALL")
    assert rows(then, "SELECT title, captures, month(gone_at) FROM pages ORDER BY 1") == [
        ("Back", 1, 2),
        ("First", 2, None),
        ("Hidden", 1, None),
        ("Kite", 1, None),
    ]
    assert links(then) == {("First", "Kite"), ("First", "Back")}
    assert then.splits == {"total": 2, "reused": 2}
    assert then.skipped == early.skipped | {"after --as-of": len(LATE)}


def test_a_date_before_every_capture_names_the_first(crawl):
    *_, then, files = crawl
    with pytest.raises(InputError, match=f"No page stood at --as-of 2023-12-31T23:59:59Z.* {JAN}"):
        scan(files, output=then.path, as_of="2023")


def test_a_capture_without_a_date_is_kept_with_a_warning(tmp_path):
    path = warc(
        tmp_path / "c.warc.gz", response(at("undated"), html("Undated"), "2009-03-65T08:43:19Z"), *LATE
    )
    result = scan(path, output=tmp_path / "index", as_of="2023", text=False)
    assert column(result, "SELECT title FROM pages") == ["Undated"]
    assert result.warnings == ["--as-of cannot place the pages that have no valid date, and keeps them: 1."]


def test_show_lists_the_captures_and_a_hit_says_that_it_vanished(crawl):
    whole = crawl[1]
    shown = json.loads(command("show", "Kite", "-i", whole, "--json").stdout)
    assert (shown["captures"], [each["status"] for each in shown["history"]]) == (1, [200, 410, 404])
    lines = command("show", "Kite", "-i", whole).stdout.partition("Captures\n")[2].splitlines()
    assert [line.split()[1] for line in lines[1:4]] == ["200", "410", "404"]
    assert ["(indexed)" in line for line in lines[1:4]] == [True, False, False]
    said = command("search", "kite", "second", "-i", whole).stdout
    assert said.count("Gone since") == said.count("Gone since 2024-03-01") == 1


def test_a_hit_of_an_earlier_date_says_that_it_has_since_vanished(crawl):
    with open_index(crawl[2].path) as index:
        hits = {hit["title"]: hit["gone_at"] for hit in index.search("about").to_pylist()}
        assert [each.status for each in index.show("Kite").history] == [200, 410, 404]
    assert hits == {"Kite": datetime(2024, 3, 1), "Back": datetime(2024, 2, 1), "First": None, "Hidden": None}


def test_an_index_of_the_first_release_asks_for_a_new_scan(tmp_path):
    with open_index(frozen_copy(tmp_path)) as index:
        assert index.show("Guided walks").history is None
        with pytest.raises(UsageError, match="scan again"):
            index.sql("FROM captures")


def history(title, *texts, **details):
    """A revision a year from 2010 on, where the text is not None."""
    revisions = [
        revision(text, year, f"{year}-06-01T12:00:00Z")
        for year, text in enumerate(texts, 2010)
        if text is not None
    ]
    return page(title, revisions=revisions, **details)


@pytest.mark.parametrize("templates", ["run", "rules"])
def test_a_history_dump_stands_as_it_did(tmp_path, templates):
    # The later revision comes first, and is dropped from the buffer before the page ends.
    long = [revision("#REDIRECT [[Owl]]", 9, "2020-01-01T00:00:00Z")]
    long += [revision("word " * (BATCH_BYTES // 10), 1, "2001-01-01T00:00:00Z")] * 7
    long += [revision("Short.", 2, "2002-01-01T00:00:00Z")]
    content = dump(
        history(
            "Owl", "Old.", "{{Says}} in {{CURRENTYEAR}}. [[Alias]] [[Split]] [[Young]] {{Young}}", "New."
        ),
        history("Merged", "Its own text.", None, "#REDIRECT [[Owl]]", redirect="Owl"),
        history("Split", " #redirect [[Long]]", None, "An article."),
        history("Alias", "#REDIRECT [[Merged]]", None, "#REDIRECT [[Owl]]", redirect="Owl"),
        history("Young", None, None, "Not yet."),
        history("Template:Says", "Hoots at [[Hare]]", None, "Screeches", ns=10),
        history("Hare", "Runs."),
        page("Long", revisions=long, redirect="Owl"),
    )
    path = write(tmp_path / "history.xml", content)
    result = scan(path, output=tmp_path / "index", as_of=date(2012, 5, 31), templates=templates)
    assert rows(result, "SELECT title, revision_id FROM pages ORDER BY 1") == [
        ("Hare", 2010),
        ("Long", 2),
        ("Merged", 2010),
        ("Owl", 2011),
    ]
    assert links(result) == {("Owl", "Merged"), ("Owl", "Long"), ("Owl", "Hare")}
    assert (result.skipped["after --as-of"], result.warnings) == (1, [])
    if templates == "run":
        assert column(result, "SELECT count(*) FROM texts WHERE text LIKE 'Hoots at Hare in 2012.%'") == [1]


def test_a_dump_without_history_warns_and_a_date_before_it_is_refused(tmp_path):
    path = write(tmp_path / "current.xml", dump(history("Old", "Old."), history("New", None, "New.")))
    [warning] = scan(path, output=tmp_path / "index", as_of="2010", text=False).warnings
    assert "one revision of each page, so --as-of leaves out the 1 " in warning
    with pytest.raises(InputError, match=r"No page stood .* 2010-06-01T12:00:00Z"):
        scan(path, output=tmp_path / "index", as_of="2010-06-01 11:59:59", text=False)


SPELLINGS = {
    "2024-03-01T23:59:59Z": "2024-03-01| 2024/3/1 |2024.03.01|20240301|1 March 2024|1. MARCH 2024|"
    "01-Mar-2024|Mar 1st, 2024|Friday, March 1, 2024|1st of March 2024|2024年3月1日|2024-03-01 UTC",
    "2024-09-25T23:59:59Z": "25/09/2024|9/25/2024|25.9.2024|Sept. 25 2024|25\xa0September\xa02024",
    "2024-03-03T23:59:59Z": "03/03/2024",
    "2024-02-29T23:59:59Z": "2024-02|February 2024|02/2024",
    "2024-12-31T23:59:59Z": "2024",
    "2024-03-01T12:30:00Z": "2024-03-01T12:30:00Z|2024-03-01 12:30|20240301123000|20240301T123000Z|"
    "2024-03-01T13:30+01:00|2024-03-01 07:30:00 -0500|Fri, 01 Mar 2024 12:30:00 GMT|"
    "March 1, 2024 at 12:30 PM|Fri Mar  1 12:30:00 UTC 2024|2024-03-01 14:30 UTC+2",
    "2024-03-01T00:05:00.250000Z": "2024-03-01 12:05:00.25 am|20240301T000500.250Z",
}


def test_the_usual_spellings_of_a_date():
    for meant, spellings in SPELLINGS.items():
        assert {each: parse_as_of(each) for each in spellings.split("|")} == dict.fromkeys(
            spellings.split("|"), meant
        )
    assert parse_as_of(datetime(2024, 3, 1)) == "2024-03-01T00:00:00Z"
    assert parse_as_of(datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=1)))) == "2024-02-29T23:00:00Z"


def test_an_ambiguous_or_impossible_date_is_refused():
    for text in ("01/03/2024", "1.3.2024", "01-03-2024 12:00"):
        with pytest.raises(UsageError, match=r"ambiguous\. Write 2024-01-03 or 2024-03-01"):
            parse_as_of(text)
    wrong = "|yesterday|24-03-01|1 March 24|March 1|2023-02-29|2024-13-01|2024-03-01 12:00 CST|1709251200|"
    for text in (wrong + "2024-03-01 25:00|2024-03 12:00|240301|0001-01-01T00:00+01:00").split("|"):
        with pytest.raises(UsageError, match="--as-of takes a date"):
            parse_as_of(text)
