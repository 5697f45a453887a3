"""Packed numbers give the rows of the query that sorts a few links."""

import numpy as np
import pytest

from archive_ranking import link_sort, runs
from archive_ranking.link_arrays import Titles
from archive_ranking.links import SQL
from archive_ranking.schema import table_files
from support.ranking_tables import read_file, read_table


@pytest.mark.parametrize(
    ("last_id", "rows", "typed_only"), [(40, 900, False), (2**31 - 1, 900, True), (9, 0, False)]
)
def test_the_same_rows_in_the_same_order(db, tmp_path, monkeypatch, last_id, rows, typed_only):
    monkeypatch.setattr(runs, "MOST_COUNTS", 8)
    rng = np.random.default_rng(0)
    ids = np.append(rng.integers(last_id, size=20), [0, last_id])
    with db.step():
        db.execute("CREATE TABLE pairs (src BIGINT, dst BIGINT, kind TINYINT)")
        db.insert(
            "pairs", src=rng.choice(ids, rows), dst=rng.choice(ids, rows), kind=rng.integers(3, size=rows)
        )
        expected = db.count(SQL["write"], path=tmp_path / "by_sql.parquet", typed_only=typed_only)
        assert link_sort.write_sorted(db, None, 100, typed_only, tmp_path, None) == expected
        assert read_table(tmp_path, "links") == read_file(tmp_path / "by_sql.parquet")
        counted = db.execute("FROM included_links ORDER BY doc_id")
        db.expose("links", table_files(tmp_path, "links"))
        db.execute(f"DROP TABLE included_links; {SQL['included']}")
        assert counted == db.execute("FROM included_links ORDER BY doc_id")


@pytest.mark.parametrize(("count", "spread"), [(0, 9), (1, 9), (3000, 2**63 - 1), (3000, 5000)])
def test_titles_are_found_as_in_a_dictionary_however_their_keys_crowd(db, monkeypatch, count, spread):
    monkeypatch.setattr("archive_ranking.link_arrays.BATCH_ROWS", 700)
    rng = np.random.default_rng(count)
    keys = rng.permutation(np.unique(rng.integers(-spread, spread, count)))
    pages = dict(zip(keys.tolist(), range(len(keys)), strict=True))
    asked = np.concatenate([keys, keys + 1, [-(2**63), 0, 2**63 - 1]])
    with db.step():
        db.execute("CREATE TABLE titles (key BIGINT, doc_id BIGINT)")
        db.insert("titles", key=keys, doc_id=np.arange(len(keys)))
        assert Titles(db).pages(asked).tolist() == [pages.get(key, -1) for key in asked.tolist()]


def test_ranges_do_not_depend_on_the_order_in_which_keys_are_counted(monkeypatch):
    monkeypatch.setattr(runs, "MOST_COUNTS", 8)
    for batches in ([0, 1, 5], [9, 9], [30]), ([30, 9], [5, 1, 0, 9]):
        plan = runs.Plan()
        for keys in batches:
            plan.add(np.array(keys))
        assert plan.ranges(2) == [(0, 4), (4, 28), (28, 32)]
