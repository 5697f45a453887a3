import os

import pytest

from archive_indexer import open_index
from archive_indexer.store.layout import generation_ids
from archive_indexer.store.rollback import roll_back
from archive_indexer.store.writer import open_writer
from support.indexes import publish_bytes
from support.operating import command, flip


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


def publish(index, contents):
    with open_writer(index) as writer:
        return [publish_bytes(writer, content).generation for content in contents]


def prune(index, keep):
    with open_writer(index) as writer:
        writer.prune(keep)
    return generation_ids(index)


def current(index):
    return (index / "current").resolve().name


def test_repeated_it_goes_further_back_until_there_is_none(index):
    a, b, c = publish(index, "abc")
    with open_index(index) as handle:
        answer = command("rollback", "-i", index, "--json").json()
        assert (answer["generation"], answer["rolled_back_from"], handle.generation) == (b, c, c)
    assert f"from {b} to {a}" in command("rollback", "-i", index).out
    result = command("rollback", "-i", index)
    assert (result.code, "no earlier generation" in result.err) == (3, True)
    assert os.readlink(index / "current") == f"generations/{a}"
    assert generation_ids(index) == [a, b, c]


def test_what_was_rolled_back_is_not_returned_to_and_is_pruned_first(index):
    a, b, _ = publish(index, "abc")
    roll_back(index)
    [d] = publish(index, "d")
    assert roll_back(index).generation == b
    assert prune(index, 3) == [a, b, d]
    [e] = publish(index, "e")
    assert prune(index, 2) == [b, e]


def test_prune_after_a_rollback_spares_the_current_one_and_one_being_read(index):
    a, b, _, d = publish(index, "abcd")
    with open_index(index / "generations" / b):
        for _ in range(3):
            roll_back(index)
        assert prune(index, 1) == [a, b, d]
    assert (prune(index, 1), current(index)) == ([a, d], a)


@pytest.mark.parametrize("pattern", ["pages/*", "manifest.json"])
def test_a_damaged_generation_is_left_but_not_entered(index, pattern):
    _, b, c, d = publish(index, "abcd")
    for generation in (b, d):
        flip(next((index / "generations" / generation).glob(pattern)), 9)
    assert roll_back(index).generation == c
    result = command("rollback", "-i", index)
    assert (result.code, "is damaged" in result.err, current(index)) == (1, True, c)


def test_it_mends_a_link_that_leads_nowhere(index):
    a, b = publish(index, "ab")
    (index / "generations" / b).rename(index.parent / "lost")
    assert roll_back(index).generation == a


def test_it_needs_the_writers_lock(index):
    _, b = publish(index, "ab")
    with open_writer(index):
        assert command("rollback", "-i", index).code == 4
    assert current(index) == b


@pytest.mark.parametrize("name", [".", "absent"])
def test_it_makes_no_index_where_there_is_none(tmp_path, name):
    result = command("rollback", "-i", tmp_path / name)
    assert (result.code, "no index" in result.err, os.listdir(tmp_path)) == (3, True, [])
