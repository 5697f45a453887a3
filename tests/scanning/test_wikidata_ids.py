"""Pages get Wikidata ids from any format, and tables keyed by those ids give them views."""

import gzip

import pytest

from archive_indexer import InputError, open_index, scan
from archive_indexer.scanning.bundles import FEWEST_FILES
from archive_scanners import formats
from support import SAMPLES, item_lists
from support.dumps import dump, page, rows, write
from support.operating import frozen_copy

IDS = [
    (1, None, None, "Q42"),
    (1, None, 9, "Q41"),
    (2, None, 8, "Q7"),
    (2, None, 5, "Q6"),
    (None, "Q10", None, "Q123456789012"),
    (4, None, None, "P31"),
    (5, None, None, "Q99"),
    (404, "Plain", None, "Q404"),
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wikidata")
    pages = [page(title, id=id) for id, title in enumerate(["Adams", "Kite", "Q10", "Plain"], 1)]
    other = dump(page("Anders", id=1), base="https://de.wikipedia.org/wiki/Start")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "FORMATS", [item_lists.FORMAT, *formats.FORMATS])
        yield [
            write(folder / "en.xml", dump(*pages, page("Simple", id=5, redirect="Plain"))),
            write(folder / "de.xml", other),
            item_lists.write_items(folder / "en.items", IDS),
        ]


@pytest.fixture(scope="module")
def index(inputs):
    return scan(inputs, output=inputs[0].with_name("index"), text=False).path


def test_a_page_has_the_newest_id_that_is_given_for_itself(index):
    assert dict(rows(index, "SELECT title, wikidata_id FROM pages")) == {
        "Adams": "Q42",
        "Kite": "Q7",
        "Q10": "Q123456789012",
        "Plain": None,
        "Anders": None,
    }


QRANK = b"Entity,QRank\nQ5,9000\nQ7,70\nQ99,60\nQ42,40\nQ10,10\n"


def views_of(result):
    return dict(rows(result, "SELECT title, views FROM pages"))


def test_qrank_is_added_to_titles_and_covers_only_wikis_with_ids(inputs, index, tmp_path, monkeypatch):
    monkeypatch.setattr("archive_ranking.view_matches.PART_ITEMS", 1)
    freq = [
        write(tmp_path / "qrank.csv.gz", gzip.compress(QRANK)),
        write(tmp_path / "enwiki.csv", "title,views\nQ10,3\nKite,1\n"),
    ]
    result = scan(inputs, freq=freq, output=index, text=False)
    assert views_of(result) == {"Adams": 40, "Kite": 71, "Q10": 3, "Plain": 0, "Anders": None}
    assert [result.views[name] for name in ("rows", "matched_rows", "views")] == [7, 4, 9184]
    assert [each["name"] for each in result.views["largest_unmatched"]] == ["Q5", "Q99", "Q10"]
    assert any("no Wikidata ids to match for de.wikipedia.org." in each for each in result.warnings)


def test_an_item_counts_for_each_wiki_in_grouped_files_by_day(inputs, tmp_path):
    ids = item_lists.write_items(tmp_path / "de.items", [(1, None, None, "Q42")])
    for number in range(FEWEST_FILES):
        day = f"2024-01-0{1 + number % 3}"
        write(
            tmp_path / f"views/{number}.csv",
            f"date,wiki,qid,views\n{day},,Q42,2\n{day},dewiki,Q42,1\n{day},dewiki,Q7,5\n",
        )
    result = scan(
        [*inputs, ids], freq=tmp_path / "views", freq_combine="median", output=tmp_path / "index", text=False
    )
    query = "SELECT title, views, popularity FROM pages WHERE views > 0 ORDER BY title"
    assert rows(result, query) == [("Adams", 200, 66), ("Anders", 300, 99)]
    assert [result.views[name] for name in ("rows", "matched_rows", "matched_views", "days")] == [
        300,
        200,
        300,
        3,
    ]


def test_eval_and_report_match_ids(index, tmp_path):
    later = write(tmp_path / "later.csv", QRANK)
    with open_index(index) as opened:
        judged = opened.eval(freq=later)
        assert (judged.pages, judged.views, judged.unmatched_views) == (4, 110, 9070)
        assert "alphabet" in opened.report(tmp_path / "report.html", freq=later).path.read_text()


def test_an_index_without_ids_says_so(tmp_path):
    qrank, few = write(tmp_path / "qrank.csv", QRANK), write(tmp_path / "few.csv", "Q42,5\n")
    none = item_lists.write_items(tmp_path / "none.items", [])
    birds = SAMPLES / "birds.xml.bz2"
    for archives, table in (
        ([birds], qrank),
        ([birds], few),
        ([write(tmp_path / "a.xml", dump(page("A"))), none], qrank),
    ):
        with pytest.raises(InputError, match=r"index has no Wikidata ids to match.*page_props"):
            scan(archives, freq=table, output=tmp_path / "index", text=False)
    (tmp_path / "old").mkdir()
    with (
        open_index(frozen_copy(tmp_path / "old")) as released,
        pytest.raises(InputError, match="no Wikidata ids"),
    ):
        released.eval(freq=qrank)
