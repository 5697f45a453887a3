"""A content export's SHA256SUMS is its inventory."""

import hashlib

import pytest

from archive_indexer import open_index, scan
from archive_indexer.scanning.checksum_lists import absent_part_warnings
from support.dumps import dump, page

FIRST, SECOND = "w-2026-10-01-p1p1.xml", "w-2026-10-01-p2r5r9.xml"


def test_an_absent_part_is_named_even_if_the_list_comes_later(tmp_path):
    folder, options = tmp_path / "in", {"output": tmp_path / "index", "text": False}
    folder.mkdir()
    parts = {FIRST: dump(page("Owl", "Hoots")).encode(), SECOND: dump(page("Emu", "Runs")).encode()}
    (folder / FIRST).write_bytes(parts[FIRST])
    assert scan(folder / "*.xml", **options).warnings == []
    lines = [f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in parts.items()]
    (folder / "SHA256SUMS").write_text("".join(lines))
    [warning] = scan(folder / "*.xml", **options).warnings
    assert SECOND in warning
    with open_index(tmp_path / "index") as index:
        assert index.info().warnings == [warning]
    again = scan(folder / "*.xml", **options)
    assert (again.status, again.warnings) == ("unchanged", [warning])
    (folder / SECOND).write_bytes(parts[SECOND])
    whole = scan(folder / "*.xml", **options)
    assert (whole.pages, whole.warnings) == (2, [])


@pytest.mark.parametrize(
    ("listed", "scanned", "beside", "passed_over", "is_absent"),
    [
        (f"{SECOND}.bz2", [], [], [], True),
        (f"xml/bzip2/{SECOND}.bz2", [], [], [], True),
        (f"{SECOND}.bz2", [], [f"{SECOND}.bz2.part"], [], True),
        (f"{SECOND}.bz2", [], [f"{SECOND}.bz2"], [f"{SECOND}.bz2"], True),
        (f"{SECOND}.bz2", [], [f"{SECOND}.bz2"], [], False),  # The user chose among the parts.
        (f"{SECOND}.bz2", [SECOND], [], [], False),
        (f"{SECOND}.bz2", [f"elsewhere/{SECOND}.zst"], [], [], False),
        ("w-2026-09-01-p2p9.xml.bz2", [], [], [], False),
        ("other-2026-10-01-p2p9.xml.bz2", [], [], [], False),
        (
            "w-20261001-pages-articles2.xml-p2p9.bz2",
            ["w-20261001-pages-articles1.xml-p1p1.bz2"],
            [],
            [],
            False,
        ),
    ],
)
def test_what_counts_as_absent(tmp_path, listed, scanned, beside, passed_over, is_absent):
    (tmp_path / "SHA256SUMS").write_text(f"{'0' * 64}  {FIRST}.bz2\n{'1' * 64}  {listed}\n")
    (tmp_path / "elsewhere").mkdir()
    for name in beside:
        (tmp_path / name).touch()
    paths = [tmp_path / name for name in (f"{FIRST}.bz2", *scanned)]
    warnings = absent_part_warnings(paths, {tmp_path / name for name in passed_over})
    assert [f"{SECOND}.bz2" in each for each in warnings] == [True] * is_absent
