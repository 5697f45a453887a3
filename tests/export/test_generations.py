"""`diff`, `export --since`, and a handle's place among the generations."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from archive_indexer import InputError, open_index
from support.dumps import dump, page, scan_text, write
from support.indexes import build_index


def changes(rows):
    return [(row["change"], row["title"]) for row in rows]


def test_since_gives_what_was_added_edited_or_deleted(exported, generations):
    rows = exported(since="previous", text=True)
    assert changes(rows) == [
        ("edited", "Red kite"),
        ("edited", "Black kite"),
        ("added", "Robin"),
        ("deleted", "Dodo"),
    ]
    assert rows[0]["summary"] == "Bird 2 again."
    assert [rows[-1][name] for name in ("key", "rank", "text", "aliases")] == [
        "en.wikipedia.org:3",
        None,
        None,
        [],
    ]
    assert rows == exported(since=generations.old, text=True)
    assert exported(since=generations.new) == []


@pytest.mark.parametrize(
    "options", [{"top": 0}, {"top": 1}, {"top": 3}, {"category": "Raptors"}, {"where": "title < 'E'"}]
)
def test_the_changes_turn_the_old_selection_into_the_new(exported, generations, options):
    with open_index(generations.path / "generations" / generations.old) as old:
        mirror = {row["key"]: (row["title"], row["text"]) for row in exported(old, text=True, **options)}
    for row in exported(since="previous", text=True, **options):
        assert (mirror.pop(row["key"], None) is None) == (row["change"] == "added")
        if row["change"] != "deleted":
            mirror[row["key"]] = (row["title"], row["text"])
    assert mirror == {row["key"]: (row["title"], row["text"]) for row in exported(text=True, **options)}


def test_changes_in_other_formats_and_a_list_that_names_a_deleted_page(command, tmp_path):
    write(tmp_path / "out", "Dodo")
    result = command("export", "-o", "a.csv", "--since", "previous", "--exclude", "out")
    assert (result.err, "1 added, 2 edited, 0 deleted" in result.out) == ("", True)
    command("export", "-o", "a.parquet", "--since", "previous")
    assert changes(pq.read_table(tmp_path / "a.parquet").to_pylist())[-1] == ("deleted", "Dodo")


@pytest.mark.parametrize("arguments", [("export", "-o", "a.csv", "--since"), ("diff",)])
def test_a_pruned_generation_is_answered_with_those_kept(command, generations, arguments):
    result = command(*arguments, "20200101T000000.000Z")
    assert result.code == 3
    assert f"Kept now: {generations.old}, {generations.new}." in result.err


def test_diff(index, generations):
    diff = index.diff()
    assert (diff.old_generation, diff.new_generation) == (generations.old, generations.new)
    assert diff.counts == {"new": 1, "gone": 1, "edited": 2, "risen": 1, "fallen": 2}
    listed = {kind: [(p.title, p.old_rank, p.new_rank) for p in getattr(diff, kind)] for kind in diff.counts}
    assert listed == {
        "new": [("Robin", None, 6)],
        "gone": [("Dodo", 3, None)],
        "edited": [("Red kite", 2, 3), ("Black kite", 4, 4)],
        "risen": [("Wren", 6, 1)],
        "fallen": [("Barn owl", 1, 2), ("Red kite", 2, 3)],
    }
    assert [each.old_title for each in diff.edited] == [None, "Glede"]
    assert index.diff(generations.new, "previous").new[0].title == "Dodo"


def test_diff_on_the_command_line(command, generations, tmp_path):
    assert "Black kite (was Glede)" in command("diff").out
    assert "Fallen (1 of 2)" in command("diff", "-n", 1).out
    assert "No page is new" in command("diff", "current").out
    copy = shutil.copytree(generations.path / "generations" / generations.old, tmp_path / "copy")
    by_folder = command("diff", copy, generations.path, "--json", index="absent")
    assert json.loads(by_folder.out) == json.loads(command("diff", "--json").out)


def test_a_move_near_the_top_beats_a_longer_one_far_down(tmp_path):
    def scan_in_order(order):
        pages = (page(f"P{id}", "x" * (100 - place), id=id) for place, id in enumerate(order))
        return scan_text(tmp_path, dump(*pages), text=False)

    order = list(range(1, 41))
    scan_in_order(order)
    for one, other in ((0, 4), (19, 39)):
        order[one], order[other] = order[other], order[one]
    with open_index(scan_in_order(order).path) as handle:
        diff = handle.diff()
    assert [(each.old_rank, each.new_rank) for each in diff.risen] == [(5, 1), (40, 20)]
    assert [(each.old_rank, each.new_rank) for each in diff.fallen] == [(1, 5), (20, 40)]


def test_one_generation_has_nothing_to_compare_with(command, tmp_path):
    build_index(tmp_path / "single")
    result = command("diff", index="single")
    assert (result.code, "has only one generation" in result.err) == (3, True)


def test_a_handle_verifies_and_rolls_back_and_stays_where_it_is(generations, tmp_path):
    copy = shutil.copytree(generations.path, tmp_path / "index", symlinks=True)
    with open_index(copy) as handle:
        assert handle.rollback().generation == generations.old
        assert (handle.verify().ok, handle.generation) == (True, generations.new)
        assert handle.diff().new[0].title == "Robin"
    with open_index(copy) as handle, pytest.raises(InputError, match="no previous one"):
        handle.diff()
