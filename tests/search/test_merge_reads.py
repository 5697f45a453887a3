import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archive_indexer.search.build import merge
from archive_indexer.search.build.inverter import BY_LINE, RunWriter
from archive_indexer.search.sorted_table import SortedTable
from archive_scanners.native.columns import from_arrow


def test_postings_do_not_depend_on_how_much_is_read_at_once(tmp_path, monkeypatch):
    rng, writer = random.Random(0), RunWriter(tmp_path, 2)
    for first in range(0, 100, 10):
        texts = [" ".join(f"w{int(rng.paretovariate(0.5))}" for _ in range(50)) for _ in range(10)]
        writer.add(first + np.arange(10), BY_LINE, from_arrow(pa.array(texts)))
        writer.flush()
    runs = sorted(map(str, tmp_path.glob("*.run")))
    assert merge.plan_ranges(runs, tmp_path) == {"ranges": 1}

    def merged(load_bytes, chunk_bytes):
        monkeypatch.setattr(merge, "LOAD_BYTES", load_bytes)
        monkeypatch.setattr(merge, "CHUNK_BYTES", chunk_bytes)
        (out := tmp_path / str(load_bytes)).mkdir()
        merge.merge_range("postings", runs, tmp_path, 0, out)
        return pq.read_table(out / "postings").to_pydict()

    whole = merged(1 << 20, 1 << 20)
    assert sum(whole["body"]) == 5000
    assert merged(900, 200) == merged(50, 300) == whole


@pytest.mark.parametrize(("text", "common"), [("0 " * 50 + "z", "0"), ("a c++ " + "d " * 50 + "z", "d")])
def test_terms_are_found_beside_a_range_that_has_no_postings(tmp_path, monkeypatch, text, common):
    """A term that fills ranges by itself may leave nothing before it, or only a spelled word."""
    monkeypatch.setattr(merge, "_first_terms", lambda runs: [b"", b"0", b"c++", b"d", b"e"])
    writer = RunWriter(tmp_path, 2)
    writer.add(np.arange(3), BY_LINE, from_arrow(pa.array([text] * 3)))
    writer.flush()
    runs, paths = list(map(str, tmp_path.glob("*.run"))), []
    for number in range(merge.plan_ranges(runs, tmp_path)["ranges"]):
        (out := tmp_path / str(number)).mkdir()
        merge.merge_range("postings", runs, tmp_path, number, out)
        paths += (out / "postings").iterdir()
    assert [pq.read_metadata(paths[at]).num_rows for at in (0, 2)] == [0, 0]
    table = SortedTable(paths)
    for term in (common, "z"):
        [(file, _)] = table.groups(term, term)
        assert pq.read_table(paths[file])["term"].to_pylist() == [term] * 3
    assert table.groups("c++", "c++") == []
    table.close()
