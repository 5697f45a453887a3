"""The direct decoder against what was written, by our own writer or by pyarrow."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archive_indexer.search import kept
from archive_indexer.search.build.merge import postings_writer
from archive_indexer.search.parquet_pages import decode
from archive_indexer.search.sorted_table import SortedTable

NAMES = ["term", "doc_id", "body", "heading", "positions", "spellings"]


def write_postings(path, seed):
    rng, groups = random.Random(seed), []
    with postings_writer("postings", path) as writer:
        for rows in (1, 2, 9, 129, 257, 3000):
            top = rng.choice([1, 2, 300, 2**30])
            columns = [
                sorted(rng.choice(["a", "ж", "b" * 70]) + str(rng.randrange(top) % 500) for _ in range(rows)),
                *([rng.randrange(top) for _ in range(rows)] for _ in range(3)),
                *([rng.randbytes(rng.randrange(top) % 40) for _ in range(rows)] for _ in range(2)),
            ]
            writer.write(pa.record_batch(columns, writer.schema))
            groups.append(columns)
    return groups


def values(column, name, rows):
    if name == "term":
        return [column.strings.row(number).decode() for number in column.numbers]
    return [column.strings.row(row) for row in range(rows)] if column.strings else list(column.numbers)


@pytest.mark.parametrize("seed", range(8))
def test_postings_are_decoded_directly_as_they_were_written(tmp_path, seed):
    groups, rng = write_postings(tmp_path / "p", seed), random.Random(seed)
    table = SortedTable([tmp_path / "p"], ["term"], is_direct=True)
    for number, written in enumerate(groups):
        for name in rng.sample(NAMES, len(NAMES)):
            column = table.read((0, number), name, rng.choice(NAMES))[0]
            assert column.array is None
            assert values(column, name, len(written[0])) == written[NAMES.index(name)]


@pytest.mark.parametrize(
    ("options", "is_direct"),
    [
        ({}, True),
        ({"data_page_version": "1.0"}, False),
        ({"compression": "snappy"}, False),
        ({"data_page_size": 100, "write_batch_size": 2}, False),
        ({"column_encoding": {"text": "DELTA_BYTE_ARRAY"}}, False),
    ],
)
def test_other_forms_of_a_text_are_left_to_pyarrow(tmp_path, options, is_direct):
    texts = ["kite " * (40 + number % 7) for number in range(50)]
    usual = {"compression": "zstd", "use_dictionary": False, "data_page_version": "2.0", "row_group_size": 9}
    pq.write_table(pa.table({"doc_id": range(0, 100, 2), "text": texts}), tmp_path / "t", **usual | options)
    table = SortedTable([tmp_path / "t"], is_direct=True)
    assert list(table.strings(range(0, 100, 2), "text")) == [text.encode() for text in texts]
    assert (table.read((0, 0), "text")[0].array is None) == is_direct


def test_nulls_and_texts_larger_than_what_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "KEPT_BYTES", 10)
    texts = ["a" * 50, None, "", "b" * 50]
    pq.write_table(pa.table({"doc_id": range(4), "text": texts}), tmp_path / "t", 2, use_dictionary=False)
    found = SortedTable([tmp_path / "t"], is_direct=True).strings(range(4), "text")
    assert list(found) == [b"a" * 50, b"", b"", b"b" * 50]


@pytest.mark.parametrize("share", [0.05, 0.5, 0.95, 1])
@pytest.mark.parametrize("group_rows", [1, 7, 300])
def test_null_strings_are_decoded_directly_as_empty(tmp_path, share, group_rows):
    rng = random.Random(0)
    texts = [b"kite " * rng.randrange(30) for _ in range(300)]
    anchors = [None if rng.random() < share else rng.randbytes(rng.randrange(9)) for _ in texts]
    written = pa.table({"doc_id": range(300), "text": texts, "anchors": pa.array(anchors, pa.binary())})
    usual = {"compression": "zstd", "use_dictionary": False, "data_page_version": "2.0"}
    pq.write_table(written, tmp_path / "t", group_rows, **usual)
    table = SortedTable([tmp_path / "t"], is_direct=True)
    expected = [[text, anchor or b""] for text, anchor in zip(texts, anchors, strict=True)]
    assert list(table.string_rows(range(300), "text", "anchors")) == expected
    assert all(table.read(group, "anchors")[0].array is None for group in table.groups(0, 300))


def test_a_row_group_in_use_outlasts_those_read_after_it(tmp_path, monkeypatch):
    monkeypatch.setattr(kept, "KEPT_BYTES", 5000)
    pq.write_table(pa.table({"doc_id": range(2000)}), tmp_path / "t", 100)
    table = SortedTable([tmp_path / "t"])
    used, unused = table.read((0, 0), "doc_id")[0], table.read((0, 1), "doc_id")[0]
    for number in range(2, 20):
        assert table.read((0, 0), "doc_id")[0] is used
        table.read((0, number), "doc_id")
    assert table.read((0, 1), "doc_id")[0] is not unused


def test_keys_are_sought_in_every_row_group_that_may_hold_them(tmp_path):
    rng = random.Random(0)
    stored = sorted(rng.choices(range(60), k=200))
    pq.write_table(pa.table({"doc_id": stored}), tmp_path / "t", 7)
    table, groups = SortedTable([tmp_path / "t"]), [stored[at : at + 7] for at in range(0, 200, 7)]
    for _ in range(100):
        keys = sorted(rng.sample(range(-2, 63), rng.randrange(30)))
        within = [[key for key in keys if group[0] <= key <= group[-1]] for group in groups]
        expected = [((0, number), own) for number, own in enumerate(within) if own]
        assert list(table.groups_of(keys).items()) == expected


def test_a_sole_value_is_known_only_if_every_row_has_it(tmp_path):
    columns = {"id": range(4), "same": ["a"] * 4, "other": list("aaab"), "null": ["a", "a", "a", None]}
    pq.write_table(pa.table(columns), tmp_path / "t", 2)
    assert list(map(SortedTable([tmp_path / "t"]).sole_value, columns)) == [None, "a", None, None]


def test_garbled_bytes_are_refused_or_read_within_bounds(tmp_path):
    write_postings(tmp_path / "p", 0)
    stored, rows = SortedTable([tmp_path / "p"], is_direct=True)._stored((0, 3), 0, 5)
    rng, refused = random.Random(0), 0
    for _ in range(2000):
        garbled = bytearray(stored)
        garbled[rng.randrange(len(stored))] = rng.randrange(256)
        found = decode(bytes(garbled), [rows] * 6, [True, False, False, False, True, True])
        refused += found is None
        assert found is None or [len(column.numbers) for column in found[0]] == [rows] * 6
    assert 100 < refused < 2000
