"""Which tables are keyed by Wikidata ids, and what their rows give."""

import json

import pyarrow.parquet as pq
import pytest

from archive_scanners.errors import BadInput
from archive_scanners.io import whole
from archive_scanners.job import Job
from archive_scanners.views import TableOptions, lines
from archive_scanners.views.inspection import inspect_views
from archive_scanners.views.scan import scan_views
from support.views_reading import EN

TEN = {number: number + 20 for number in range(1, 11)}
TEN_ROWS = "".join(f"Q{number},{views}\n" for number, views in TEN.items())


def read(folder, content, has_items=True, **options):
    path = folder / "views.csv"
    path.write_text(content)
    file = inspect_views(path, [EN], TableOptions(**options), has_items=has_items)
    job = Job(path, whole(path), folder, False)
    scan_views(job, file, [EN], False)
    rows = pq.read_table(folder / "views.parquet").to_pylist()
    assert job.counts["rows"] == len(rows) + job.skipped.total()
    return {row["item" if file.by_item else "name"]: row["views"] for row in rows}


@pytest.mark.parametrize(
    "content",
    [
        "Entity,QRank\nQ42,50\nQ7,30\n",
        "Q42,50\nQ7,30\nTotal,80\n",
        'score;Wikidata ID\n50;" q42 "\n30;wd:Q7\n9;\n8;P31\n7;L5\n',
        "?item\t?n\n<http://www.wikidata.org/entity/Q42>\t50\n<http://www.wikidata.org/entity/Q7>\t30\n",
        "url,views\nhttps://www.wikidata.org/wiki/Q42,50\nhttps://m.wikidata.org/wiki/Q7,30\n",
        "item,itemLabel,views\nhttp://www.wikidata.org/entity/Q42,Adams,50\nhttp://www.wikidata.org/entity/Q7,Q7,30\n",
        "rank,label,qid,views\n1,Adams,Q42,50\n2,Kite,Q7,30\n",
        '[{"qid": "Q42", "views": 50}, {"qid": "Q7", "views": 30}]',
    ],
)
def test_ids_are_read_as_people_write_them(tmp_path, content):
    assert read(tmp_path, content) == {42: 50, 7: 30}


@pytest.mark.parametrize("has_items", [False, True])
@pytest.mark.parametrize(
    ("content", "views"),
    [
        ("title,views\nQ10,5\n", {"Q10": 5}),
        ("Q10,5\nQ1,4\nOwl,3\n", {"Q10": 5, "Q1": 4, "Owl": 3}),
        ("item,views\nQ10,5\nOwl,3\n", {"Q10": 5, "Owl": 3}),
        ("qid,title,views\nQ42,Owl,3\n", {"Owl": 3}),
    ],
)
def test_titles_stay_titles(tmp_path, content, views, has_items):
    assert read(tmp_path, content, has_items) == views


def test_many_ids_outweigh_a_heading_only_where_the_index_has_ids(tmp_path):
    assert read(tmp_path, "page,views\n" + TEN_ROWS) == TEN
    assert read(tmp_path, json.dumps({f"Q{number}": views for number, views in TEN.items()})) == TEN
    assert read(tmp_path, "page,views\n" + TEN_ROWS, has_items=False)["Q10"] == 30
    with pytest.raises(BadInput, match="no Wikidata ids to match"):
        read(tmp_path, TEN_ROWS, has_items=False)


def test_named_columns_choose_ids_over_titles(tmp_path):
    assert read(tmp_path, "qid,title,views\nQ42,Owl,3\n", columns="qid,views") == {42: 3}


def test_blocks_read_in_bulk_agree_with_those_read_by_line(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    rows = [f"Q{number},{number}" for number in range(1, 201)]
    rows[50], rows[100] = '"Q51","51"', "# Q0,1\nQ101,101"
    content = "Entity,QRank\n" + "\n".join(rows) + "\n"
    assert read(tmp_path, content + "Total,20100\n") == {number: number for number in range(1, 201)}
    with pytest.raises(BadInput, match="line 152: 'Owl' is no Wikidata id"):
        read(tmp_path, content.replace("Q150,", "Owl,"))
