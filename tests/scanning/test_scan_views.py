"""From view files to the column `views`."""

import gzip
import zipfile

import pytest

from archive_indexer import InputError, scan
from support import SAMPLES
from support.dumps import dump, page, rows, scan_text, write

WIKI = dump(page("Café"), page("Owl"))
VIEWS = "SELECT title, views, popularity FROM pages ORDER BY title"


def test_a_day_on_which_the_wiki_has_no_row_counts_0(tmp_path):
    for day, line in enumerate(["en Owl 30 0\n", "de Owl 3 0\n", "de Owl 4 0\n"], 1):
        write(tmp_path / "views" / f"pageviews-2024010{day}-010000", line)
    result = scan_text(tmp_path, WIKI, freq=tmp_path / "views", freq_combine="median", text=False)
    assert rows(result, VIEWS) == [("Café", 0, 0), ("Owl", 30, 0)]


def test_a_file_beside_its_compressed_copy_counts_once_and_an_equal_hour_counts(tmp_path):
    write(tmp_path / "views/pageviews-20240101-010000", "en Owl 3 0\n")
    write(tmp_path / "views/pageviews-20240101-010000.gz", gzip.compress(b"en Owl 3 0\n"))
    write(tmp_path / "views/pageviews-20240101-020000", "en Owl 3 0\n")
    assert rows(scan_text(tmp_path, WIKI, freq=tmp_path / "views", text=False), VIEWS)[1] == ("Owl", 6, 6)


def test_old_logs_may_hold_windows_1252(tmp_path):
    views = write(
        tmp_path / "pagecounts-20100101-000000", b"en Caf%C3%A9 1 9\nen Caf%E9 2 9\nen Caf\xe9 4 9\n"
    )
    assert rows(scan_text(tmp_path, WIKI, freq=views, text=False), VIEWS)[0] == ("Café", 7, 7)


@pytest.mark.parametrize(
    "table", ["Page,Desktop,Mobile views\nOwl,100,7\n", "Owl,1,234\nCafé,2,345\nKite,3,100\n"]
)
def test_an_ambiguous_table_names_the_flag(tmp_path, table):
    with pytest.raises(InputError, match="--freq-columns"):
        scan_text(tmp_path, WIKI, freq=write(tmp_path / "views.csv", table), text=False)


@pytest.mark.parametrize("ending", ["", "Café\t8\n", "Kite\t7\n"])
def test_a_compressed_file_that_only_starts_like_its_namesake_is_refused(tmp_path, ending):
    start = "Owl\t1\n" * 200_000
    write(tmp_path / "views/a.tsv", start + "Café\t7\n")
    write(tmp_path / "views/a.tsv.gz", gzip.compress((start + ending).encode()))
    with pytest.raises(InputError, match=r"a\.tsv and .*a\.tsv\.gz start alike"):
        scan_text(tmp_path, WIKI, freq=tmp_path / "views", text=False)


@pytest.mark.parametrize(("names", "warnings"), [(("a", "a copy"), 1), (("2024-01-01", "2024-01-02"), 0)])
def test_equal_tables_count_twice_with_a_warning_unless_their_days_differ(tmp_path, names, warnings):
    for name in names:
        write(tmp_path / "views" / f"{name}.tsv", "Owl\t3\n")
    result = scan_text(tmp_path, WIKI, freq=tmp_path / "views", text=False)
    assert rows(result, VIEWS)[1] == ("Owl", 6, 6)
    assert sum("is a copy of" in warning for warning in result.warnings) == warnings


def test_a_monthly_file_gives_the_median_of_its_days_beside_a_daily_one(tmp_path):
    month = "".join(f"{chr(65 + day)}{day + 1}" for day in range(29))
    lines = f"en.wikipedia Café null desktop 9 A9\nen.wikipedia Gone null desktop 435 {month}\n"
    lines += f"en.wikipedia Owl null desktop 435 {month}\nen.wikipedia Owl null mobile-web 100 A100\n"
    write(tmp_path / "views/pageviews-202402-user", lines)
    write(tmp_path / "views/pageviews-20240301-user", "en.wikipedia Owl null desktop 500 A500\n")
    result = scan_text(tmp_path, WIKI, freq=tmp_path / "views", freq_combine="median", text=False)
    assert rows(result, VIEWS) == [("Café", 9, 0), ("Owl", 1035, 16.5)]
    assert result.views["largest_unmatched"] == [{"name": "Gone", "views": 435}]


@pytest.mark.parametrize(
    ("plain", "packed"), [("Owl\t1\n", "Owl\t1\nKite\t2\n"), ("Owl\t1\nKite\t2\n", "Owl\t1\n")]
)
def test_a_short_file_that_is_the_start_of_its_namesake_is_refused(tmp_path, plain, packed):
    write(tmp_path / "views/a.tsv", plain)
    write(tmp_path / "views/a.tsv.gz", gzip.compress(packed.encode()))
    with pytest.raises(InputError, match="start alike"):
        scan_text(tmp_path, WIKI, freq=tmp_path / "views", text=False)


def test_a_zip_named_without_the_tables_extension_counts_once(tmp_path):
    table = write(tmp_path / "views/a.tsv", "Owl\t5\n")
    with zipfile.ZipFile(tmp_path / "views/a.zip", "w") as packed:
        packed.write(table, table.name)
    assert scan_text(tmp_path, WIKI, freq=tmp_path / "views", text=False).views["views"] == 5


def test_an_empty_log_beside_its_rotated_namesake_is_no_cut_copy(tmp_path):
    write(tmp_path / "logs/access.log", "")
    write(tmp_path / "logs/access.log.gz", gzip.compress((SAMPLES / "club-access.txt").read_bytes()))
    views = [
        scan(SAMPLES / "club.warc.gz", freq=freq, output=tmp_path / "index", text=False).views["views"]
        for freq in (tmp_path / "logs", SAMPLES / "club-access.txt")
    ]
    assert views[0] == views[1] > 0


def test_views_in_a_folder_of_archives_are_pointed_out_until_freq_names_them(tmp_path):
    write(tmp_path / "wiki/dumps/wiki.xml", dump(page("Owl", "It hunts.")))
    views = write(tmp_path / "wiki/views/pageviews-20240101-010000", "en Owl 3 0\n")
    options = {"output": tmp_path / "index", "text": False, "templates": "rules"}
    [warning] = scan(tmp_path / "wiki", **options).warnings
    assert str(views) in warning
    assert "--freq" in warning
    assert scan(tmp_path / "wiki", freq=views.parent, **options).warnings == []
