import hashlib
import json
from dataclasses import fields

import pytest

from archive_indexer import InputError
from archive_indexer.store.manifest import FORMAT_VERSION, DamagedManifest, Manifest, read_intact
from archive_ranking.schema import TABLES
from support import ROOT
from support.operating import flip


def test_round_trip_keeps_a_file_name_that_is_not_unicode():
    manifest = Manifest(inputs=[{"path": "ē\udcff.xml"}], views={"rows": 1}, timings={"scan": 0.5})
    assert Manifest.from_json(manifest.to_json().encode("ascii")) == manifest


def test_the_checksum_is_of_the_lines_after_it_and_notices_every_bit(tmp_path):
    data = Manifest().to_json().encode()
    assert json.loads(data)["checksum"] == hashlib.sha256(b"".join(data.splitlines(True)[2:])).hexdigest()
    (path := tmp_path / "manifest.json").write_bytes(data)
    for bit in range(len(data) * 8):
        flip(path, bit)
        with pytest.raises(DamagedManifest):
            read_intact(tmp_path)
        flip(path, bit)
    assert read_intact(tmp_path) == Manifest()


@pytest.mark.parametrize("step", [1, 2, 4, 8])
def test_a_newer_format_with_its_own_checksum_is_not_taken_for_a_flipped_bit(step):
    with pytest.raises(InputError, match="Upgrade"):
        Manifest.from_json(Manifest(format_version=FORMAT_VERSION + step).to_json())


def test_unknown_keys_are_passed_over_and_absent_ones_default():
    assert Manifest.from_json('{"format_version": 1, "novelty": 3}') == Manifest()


def test_newer_format_is_refused_whatever_its_shape():
    with pytest.raises(InputError, match="Upgrade") as caught:
        Manifest.from_json(json.dumps({"format_version": FORMAT_VERSION + 1, "files": []}))
    assert not isinstance(caught.value, DamagedManifest)


@pytest.mark.parametrize(
    "text",
    [
        *(b"", b"\xff\x00\x01", b"[]", b"{}", b'{"format_version": 1', b'{"format_version": "1"}'),
        b'{"format_version": 1, "counts": []}',
        b'{"format_version": 1, "files": {"pages/a.parquet": {}}}',
        b'{"format_version": 1, "files": {"../a.parquet": {"size": 1, "sha256": ""}}}',
    ],
)
def test_damage_names_the_file(text):
    with pytest.raises(DamagedManifest, match="some/manifest is damaged"):
        Manifest.from_json(text, "some/manifest")


def test_docs_give_every_key_and_every_column_with_its_type():
    docs = (ROOT / "docs/tables.md").read_text(encoding="utf-8")
    assert [key.name for key in fields(Manifest) if f"| `{key.name}` |" not in docs] == []
    for table, columns in TABLES.items():
        section = docs.partition(f"### `{table}`\n")[2].partition("\n#")[0]
        assert [name for name, kind in columns.items() if f"| `{name}` | {kind} |" not in section] == []
