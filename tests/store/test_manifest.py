import json
from dataclasses import fields

import pytest

from archive_indexer import InputError
from archive_indexer.store.manifest import FORMAT_VERSION, DamagedManifest, Manifest
from archive_ranking.schema import TABLES
from support import ROOT


def test_round_trip_keeps_a_file_name_that_is_not_unicode():
    manifest = Manifest(inputs=[{"path": "ē\udcff.xml"}], views={"rows": 1}, timings={"scan": 0.5})
    assert Manifest.from_json(manifest.to_json().encode("ascii")) == manifest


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
