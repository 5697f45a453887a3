"""Packed numbers give the rows of the query that sorts a few links."""

import numpy as np
import pytest

from archive_ranking import link_sort
from archive_ranking.links import SQL
from archive_ranking.schema import table_files
from support.ranking_tables import read_file, read_table


@pytest.mark.parametrize(
    ("last_id", "rows", "typed_only"), [(40, 900, False), (2**31 - 1, 900, True), (9, 0, False)]
)
def test_the_same_rows_in_the_same_order(db, tmp_path, monkeypatch, last_id, rows, typed_only):
    monkeypatch.setattr(link_sort, "MOST_COUNTS", 8)
    rng = np.random.default_rng(0)
    ids = np.append(rng.integers(last_id, size=20), [0, last_id])
    with db.step():
        db.execute(f"CREATE TABLE docs AS SELECT {last_id} AS doc_id")
        db.execute("CREATE TABLE pairs (src BIGINT, dst BIGINT, kind TINYINT)")
        db.insert(
            "pairs", src=rng.choice(ids, rows), dst=rng.choice(ids, rows), kind=rng.integers(3, size=rows)
        )
        expected = db.count(SQL["write"], path=tmp_path / "by_sql.parquet", typed_only=typed_only)
        assert link_sort.write_sorted(db, 100, typed_only, tmp_path, None) == expected
        assert read_table(tmp_path, "links") == read_file(tmp_path / "by_sql.parquet")
        counted = db.execute("FROM included_links ORDER BY doc_id")
        db.expose("links", table_files(tmp_path, "links"))
        db.execute(f"DROP TABLE included_links; {SQL['included']}")
        assert counted == db.execute("FROM included_links ORDER BY doc_id")
