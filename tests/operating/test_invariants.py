"""Each promise of the tables is broken in turn, under checksums that hold."""

import duckdb
import pyarrow.parquet as pq
import pytest

from archive_indexer import open_index
from archive_indexer.query.verify import load_rules, verify_folder
from archive_indexer.store.integrity import Fault
from archive_indexer.store.manifest import read_intact
from archive_indexer.store.writer import open_writer
from archive_ranking.schema import TABLES
from support.indexes import table_file
from support.operating import amend_manifest

OF_PAGES = "redirects categories texts postings name_postings search_docs search_lengths search_names"
#: Per table, changes to it as `t`, each with the words of every rule that it must break.
CHANGES = {
    "pages": {
        "UPDATE t SET url = NULL WHERE rank = 9; UPDATE t SET kind = 'stub' WHERE rank = 8": [
            "rows that lack a required value",
            "rows of an unknown source or kind",
        ],
        "CREATE OR REPLACE TABLE t AS FROM t ORDER BY rank % 60": ["rows whose rank is not their position"],
        "UPDATE t SET rank = 69 WHERE rank = 68": ["rows whose rank is not their position"],
        "UPDATE t SET score = 99 WHERE rank = 9": ["rows whose rank does not follow"],
        "UPDATE t SET score = score + 1e-6": ["rows whose score is not"],
        "UPDATE t SET doc_id = 1, key = 'k', url = 'u' WHERE rank < 3": [
            "doc_ids that are repeated",
            "repeated keys",
            "repeated URLs",
        ],
        "UPDATE t SET doc_id = 1::BIGINT << 53 WHERE rank = 1": ["doc_ids that are repeated"],
        "UPDATE t SET rank_offset = 68 WHERE rank_offset = 67": ["numbers from 0", "rows whose doc_rank"],
        "UPDATE t SET rank_offset = 66 WHERE rank_offset = 67": ["numbers from 0"],
        "UPDATE t SET popularity = 0 WHERE rank = 1": ["rows whose rank_offset does not follow"],
        "UPDATE t SET pagerank = 'nan' WHERE rank = 1": ["millionths"],
        "CREATE OR REPLACE TABLE t AS SELECT *, doc_id AS duplicate_of FROM t": ["duplicates of no page"],
        "UPDATE t SET pagerank = 1 / 68": ["ten-thousandths"],
        "UPDATE t SET inlinks = inlinks + 1, outlinks = outlinks + 1 WHERE rank = 1": [
            "rows whose inlinks",
            "rows whose outlinks",
        ],
    },
    "links": {
        "INSERT INTO t VALUES (3, 3, false), (999, 3, false), (3, 999, false), (3, 3, true)": [
            "self-links",
            "links from no page",
            "links to no page",
            "repeated links",
        ]
    },
    "hosts": {"UPDATE t SET pages = pages + 1, pagerank = pagerank * 0.99": ["hosts whose", "millionths"]},
    "host_links": {"UPDATE t SET dst_host = 'nowhere.example'": ["rows of an unknown host"]},
    **{
        table: {"UPDATE t SET doc_id = 999 WHERE rowid = 0": ["rows of no page"]}
        for table in OF_PAGES.split()
    },
}
CHANGES["texts"]["INSERT INTO t FROM t LIMIT 1"] = ["pages without exactly one row"]
for each in ("texts", "search_docs", "search_lengths"):
    CHANGES[each]["UPDATE t SET doc_id = 999 WHERE rowid = 0"].append("pages without exactly one row")
CASES = [(table, sql, words) for table, changes in CHANGES.items() for sql, words in changes.items()]


def republish(index, table, write):
    """The same generation but for one table, which `write` puts into a file, or which goes if it is None."""
    folder = (index / "current").resolve()
    manifest = read_intact(folder)
    with open_writer(index) as writer:
        others = [name for name in manifest.files if name not in manifest.tables.get(table, ())]
        files = [table_file(name.partition("/")[0], folder / name) for name in others]
        if write:
            write(
                [folder / name for name in manifest.tables.get(table, ())],
                path := writer.scratch / "part.parquet",
            )
            files.append(table_file(table, path))
        writer.publish(manifest, files)


def changed_by(sql):
    def write(sources, path):
        with duckdb.connect() as connection:
            connection.register("source", pq.read_table(sources, partitioning=None))
            connection.execute(f"CREATE TABLE t AS FROM source; {sql}")
            connection.execute("COPY t TO $path", {"path": str(path)})

    return write


@pytest.mark.parametrize(("table", "sql", "words"), CASES)
def test_a_broken_rule_is_named(index, table, sql, words):
    republish(index, table, changed_by(sql))
    found = [fault.problem for fault in verify_folder(index).faults if fault.where == table]
    assert [each for each in words if not any(problem.startswith(each) for problem in found)] == []


def test_pages_after_the_date_and_faulty_captures_are_named(index):
    manifest = read_intact(index / "current")
    amend_manifest(
        index,
        counts=manifest.counts | {"captures": 2},
        settings=manifest.settings | {"as_of": "2001-01-01T23:59:59Z"},
    )
    assert verify_folder(index).faults == [Fault("captures", "the table is missing")]
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in TABLES["captures"].items())
    republish(index, "captures", lambda _, path: duckdb.sql(f"SELECT {columns}").write_parquet(str(path)))
    assert verify_folder(index).faults == [
        Fault("counts", "the manifest has 2 captures, the tables 1"),
        Fault("pages", "rows from after --as-of: 68"),
        Fault("captures", "rows without a URL or a file, or with an impossible status or offset: 1"),
    ]


def test_every_rule_is_broken_above(index):
    rules = load_rules(read_intact(index / "current").tables)
    broken = [(table, each) for table, _, words in CASES for each in words]
    broken.append(("pages", "rows from after --as-of"))
    for rule in rules:
        assert any(table == rule.table and rule.offenders.startswith(each) for table, each in broken), rule
    assert len(rules) > 30


def test_a_table_that_is_only_declared_is_checked_and_an_older_index_may_lack_it(index, monkeypatch):
    monkeypatch.setitem(TABLES, "notes", {"doc_id": "BIGINT", "note": "VARCHAR"})
    assert verify_folder(index).faults == []

    def publish(row):
        republish(index, "notes", lambda _, path: duckdb.sql(f"SELECT {row}").write_parquet(str(path)))
        return verify_folder(index).faults

    assert publish("-1::BIGINT AS doc_id") == [Fault("notes", "it has no column note of type VARCHAR")]
    assert publish("-1::BIGINT AS doc_id, 'lost' AS note") == [Fault("notes", "rows of no page: 1")]
    with open_index(index) as handle:
        assert handle.sql("SELECT note FROM notes").to_pylist() == [{"note": "lost"}]
        assert handle.info().table_bytes["notes"] > 0


def test_a_later_column_may_be_absent_but_not_of_another_type(index):
    republish(index, "texts", changed_by("CREATE OR REPLACE TABLE t AS SELECT doc_id, summary, text FROM t"))
    assert verify_folder(index).faults == []
    republish(index, "texts", changed_by("ALTER TABLE t ADD anchors INTEGER; ALTER TABLE t DROP summary"))
    assert verify_folder(index).faults == [
        Fault("texts", f"it has no column {column} of type VARCHAR") for column in ("summary", "anchors")
    ]


def test_repeated_links_are_found_in_every_range(index, monkeypatch):
    monkeypatch.setattr("archive_indexer.query.verify.RANGE_LINKS", 100)
    republish(index, "links", changed_by("INSERT INTO t FROM t"))
    assert Fault("links", "repeated links: 471") in verify_folder(index).faults


def test_every_count_is_compared(index):
    counts = read_intact(index / "current").counts
    amend_manifest(index, counts={name: count + 1 for name, count in counts.items()})
    problems = [fault.problem for fault in verify_folder(index).faults]
    assert (problems[0], len(problems)) == ("the manifest has 69 pages, the tables 68", 6)


@pytest.mark.parametrize(
    ("table", "write", "problem"),
    [
        ("texts", None, "the table is missing"),
        (
            "pages",
            changed_by("ALTER TABLE t ALTER views TYPE DOUBLE"),
            "it has no column views of type BIGINT",
        ),
        ("links", lambda _, path: path.write_text("not Parquet at all"), "they cannot be read"),
    ],
)
def test_a_table_of_the_wrong_shape_is_a_fault(index, table, write, problem):
    republish(index, table, write)
    [fault] = verify_folder(index).faults
    assert fault.problem.startswith(problem)
