"""From view files to the column `views`."""

import gzip

import pytest

from archive_indexer import InputError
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
