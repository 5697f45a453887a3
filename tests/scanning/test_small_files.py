"""Small files that are scanned in groups give what they give when each is a split of its own."""

import hashlib
import json
import shutil

import pytest

from archive_indexer import InputError, UsageError, scan
from archive_indexer.engine.resources import plan_resources
from archive_indexer.scanning import bundles
from support.dumps import column, dump, page, rows, write
from support.warcs import packed, response, revisit, warc

FILES = 24
HOST = "https://example.org"
QUERIES = [
    "SELECT * EXCLUDE (doc_id, duplicate_of) FROM pages",
    "FROM captures",
    "FROM problems",
    "SELECT key, text FROM texts JOIN pages USING (doc_id) ORDER BY key",
    "SELECT a.key, b.key FROM links, pages a, pages b WHERE a.doc_id = src AND b.doc_id = dst ORDER BY ALL",
]


@pytest.fixture(scope="module", autouse=True)
def few_are_many():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundles, "FEWEST_FILES", 4)
        yield


def capture(number):
    html = f"<title>Page {number}</title><p>Text {number}</p><a href='/{number // 2}'>half</a>"
    return response(f"{HOST}/{number}", html, f"2024-01-01T00:00:{number * 7 % 60:02}Z")


def crawl(folder):
    return [warc(folder / f"{number:02}.warc.gz", capture(number)) for number in range(FILES)]


def manifest(result):
    return json.loads((result.path / "current" / "manifest.json").read_text())


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """One folder with every kind of case, scanned in groups and file by file."""
    root = tmp_path_factory.mktemp("small")
    folder = root / "it's [in]"
    files = crawl(folder)
    shutil.copy(files[3], folder / "copy.warc.gz")
    # The same record in a file whose name comes first, at another offset.
    warc(folder / "0" / "again.warc.gz", capture(100), capture(5))
    warc(folder / "revisit.warc.gz", revisit(f"{HOST}/1", date="2025-01-01T00:00:00Z", refers_to=f"{HOST}/1"))
    write(folder / "07-cut.warc.gz", packed(capture(101), capture(102))[:-20])
    write(folder / "notes.txt", "Not an archive.")
    for number in range(8):
        # One revision under eight titles: that of the newest dump counts, whatever the dump's name.
        moved = page(f"Moved {number}", "[[Own 0]]", id=500)
        own = page(f"Own {number}", "{{Greeting}}", id=600 + number, time=f"2021-01-0{8 - number}T00:00:00Z")
        write(folder / f"{number}.xml", dump(moved, own))
    write(folder / "1-stubs.xml", dump(page("Stub", "", id=700)))
    write(folder / "2-cut.xml", dump(page("Template:Greeting", "Hello.", ns=10), page("Lost", "Words"))[:-60])
    for day in range(1, 10):
        write(
            root / "views" / f"pageviews-202401{day:02}-000000", f"en Own_{day % 3} {day} 0\nde Own_1 5 0\n"
        )
        # Equal files of different days, with a row that cannot be used in one more.
        write(root / "views" / f"2024-02-{day:02}.csv", f"url,views\n{HOST}/1,7\n{HOST}/2,3\n")
    write(
        root / "views" / "2024-02-10.csv", f"url,views\n{HOST}/1,7\n{HOST}/2,3\n{HOST}/4,2\n{HOST}/3,many\n"
    )
    options = {"freq": root / "views", "freq_combine": "median", "allow_damaged": True, "workers": 1}
    grouped = scan(folder, output=root / "grouped", **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundles, "SMALL_BYTES", 0)
        return grouped, scan(folder, output=root / "alone", **options)


@pytest.mark.parametrize("query", QUERIES)
def test_the_rows_are_those_of_files_that_stand_alone(both, query):
    grouped, alone = both
    assert rows(grouped, query) == rows(alone, query) != []


@pytest.mark.parametrize("key", ["inputs", "skipped", "warnings", "notes", "views"])
def test_the_manifest_tells_of_each_file(both, key):
    grouped, alone = map(manifest, both)
    assert grouped[key] == alone[key]
    assert grouped[key]


def test_files_share_their_cache_entries(both):
    grouped, alone = both
    assert grouped.splits["total"] < alone.splits["total"] - 10
    of_views = [len(list((each.path / "cache").rglob("views.parquet"))) for each in both]
    assert of_views[0] < of_views[1] - 4


def test_the_right_file_wins_and_is_named(both):
    grouped, _ = both
    assert column(grouped, "SELECT title FROM pages WHERE page_id = 500") == ["Moved 0"]
    named = "SELECT parse_filename(warc_filename), warc_record_offset FROM pages WHERE title = 'Page 5'"
    assert rows(grouped, named) == [("again.warc.gz", len(packed(capture(100))))]
    problems = {name.rpartition("/")[2]: offset for name, offset, _ in rows(grouped, "FROM problems")}
    assert problems.keys() == {"07-cut.warc.gz", "2-cut.xml", "notes.txt", "2024-02-10.csv"}
    viewed = dict(rows(grouped, "SELECT title, views FROM pages WHERE views > 0"))
    assert viewed == {"Own 0": 18, "Own 1": 12, "Own 2": 15, "Page 1": 70, "Page 2": 30, "Page 4": 2}
    assert problems["07-cut.warc.gz"] == len(packed(capture(101)))


def test_an_added_file_redoes_little_and_a_moved_folder_nothing(tmp_path):
    crawl(tmp_path / "in")
    options = {"output": tmp_path / "index", "text": False, "workers": 1}
    scan(tmp_path / "in", **options)
    warc(tmp_path / "in" / "10-more.warc.gz", capture(FILES))
    added = scan(tmp_path / "in" / "*.gz", **options)
    assert added.pages == FILES + 1
    assert 1 <= added.splits["total"] - added.splits["reused"] <= 2 < added.splits["reused"]
    folder = (tmp_path / "in").rename(tmp_path / "moved")
    moved = scan(sorted(folder.iterdir(), reverse=True), **options)
    assert moved.splits["reused"] == moved.splits["total"]
    assert set(column(moved, "SELECT warc_filename FROM pages")) == set(map(str, folder.iterdir()))


def test_a_trial_reads_the_first_files_given(tmp_path):
    files = crawl(tmp_path / "in")[::-1]
    result = scan(files, output=tmp_path / "index", limit=5, text=False, workers=1)
    assert {each["path"] for each in manifest(result)["inputs"]} == set(map(str, files[:5]))
    assert set(column(result, "SELECT warc_filename FROM pages")) == set(map(str, files[:5]))


def test_errors_name_the_file(tmp_path):
    files = crawl(tmp_path / "in")
    write(files[9], packed(capture(9), capture(99))[:-20])
    with pytest.raises(InputError, match=rf"/09\.warc\.gz, byte {len(packed(capture(9)))}: "):
        scan(f"/{tmp_path}/in", output=tmp_path / "index", workers=1)
    write(tmp_path / "in" / "SHA256SUMS", f"{hashlib.sha256().hexdigest()}  11.warc.gz\n")
    with pytest.raises(InputError, match=r"/11\.warc\.gz: its checksum differs"):
        scan(tmp_path / "in", output=tmp_path / "index", workers=1)


def test_a_listed_view_file_without_a_row_for_the_wiki_is_named(tmp_path):
    views = [
        write(tmp_path / f"pageviews-202401{day}-000000", f"{'de' if day == 17 else 'en'} Own {day} 0\n")
        for day in range(10, 30)
    ]
    with pytest.raises(InputError, match=r"pageviews-20240117-000000: .* no row for"):
        scan(
            write(tmp_path / "dump.xml", dump(page("Own"))), freq=views, output=tmp_path / "index", workers=1
        )


def test_the_budget_counts_the_files():
    plenty, least = plan_resources(2, "1150MB", None), plan_resources(1, "900MB", None)
    assert (plenty.for_files(10_000).workers, plenty.for_files(100_000).workers) == (2, 1)
    assert least.for_files(110_000).database_bytes < least.database_bytes
    with pytest.raises(UsageError, match=r"200,000 input files\. The least that works is --memory 1390MB"):
        least.for_files(200_000)
    assert plan_resources(1, "1390MB", None).for_files(200_000).workers == 1
