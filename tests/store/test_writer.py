import errno
import itertools
import os
import signal
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, datetime

import pytest

from archive_indexer import IndexBusy, IndexerError, InputError, OutOfResources, UsageError, open_index
from archive_indexer.store import generation
from archive_indexer.store.layout import LOCK, generation_ids, next_id
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import open_writer
from support import ROOT
from support.indexes import publish_bytes, table_file

DISK_CALLS = ("mkdir", "fsync", "symlink", "rename", "replace")


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


def publish(index, content, keep=9):
    with open_writer(index) as writer:
        manifest = publish_bytes(writer, content)
        writer.prune(keep)
    return manifest


def whole_content(index):
    """What the current generation holds, having checked that every file is there and agrees."""
    with open_index(index) as handle:
        info = handle.info()
    shards = sorted((index / "current/pages").iterdir())
    assert [f"pages/{path.name}" for path in shards] == list(info.files)
    assert [path.read_text().split()[0] for path in shards] == [info.fingerprint] * 2
    return info.fingerprint


def failing(number):
    def fail(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return fail


def test_layout_survives_a_move(index, tmp_path):
    manifest = publish(index, "a")
    assert os.readlink(index / "current") == f"generations/{manifest.generation}"
    assert sorted(os.listdir(index)) == [LOCK, "current", "generations"]
    for name, entry in manifest.files.items():
        assert name.endswith(f"-{entry['sha256'][:12]}.parquet")
        assert (index / "current" / name).stat().st_size == entry["size"]
    assert whole_content(index.rename(tmp_path / "moved")) == "a"


def test_a_name_is_never_reused_for_other_content(index):
    assert not publish(index, "a").files.keys() & publish(index, "b").files.keys()


@pytest.mark.parametrize("links", [True, False])
def test_published_files_are_linked_or_copied_under_their_old_names(index, monkeypatch, links):
    old = publish(index, "a")
    paths = [(index / "current" / name).resolve() for name in old.files]
    if not links:
        monkeypatch.setattr(os, "link", failing(errno.EXDEV))
    with open_writer(index) as writer:
        assert writer.current() == old
        new = writer.publish(old, [table_file("pages", path) for path in paths])
    assert new.files == old.files
    assert (index / "current" / min(new.files)).samefile(paths[0]) == links
    assert whole_content(index) == "a"


def test_ids_follow_each_other_when_the_clock_goes_back(index):
    ids = [publish(index, "a").generation for _ in range(3)]
    assert ids == sorted(set(ids))
    assert next_id(index, datetime(2001, 1, 1, tzinfo=UTC)) > ids[-1]


def test_everything_is_synced_before_the_swap_and_the_swap_after(index, monkeypatch):
    synced, fsync = [], os.fsync

    def record(descriptor):
        synced.append((os.fstat(descriptor).st_ino, (index / "current").exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record)
    publish(index, "a")
    paths = [index / "generations", *(index / "generations").rglob("*")]
    assert {(path.stat().st_ino, False) for path in paths} <= set(synced)
    assert synced[-1] == (index.stat().st_ino, True)


@pytest.mark.parametrize("name", ["notes.txt", "scratch/draft", "generations/one", "cache/x", "current"])
def test_a_foreign_folder_is_left_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(UsageError, match="not an index"):
        publish(tmp_path, "a")
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["file", "file/index", "\udcff"])
def test_an_impossible_path_is_wrong_usage(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="-o"):
        publish(tmp_path / name, "a")


def test_a_fresh_mount_point_counts_as_empty(tmp_path):
    (tmp_path / "lost+found").mkdir()
    publish(tmp_path, "a")
    assert whole_content(tmp_path) == "a"


def test_a_failed_first_run_keeps_its_cache_and_is_accepted(index):
    with open_writer(index) as writer:
        assert writer.current() is None
        (index / "cache").mkdir()
        (writer.scratch / "left").touch()
    with pytest.raises(InputError, match="Nothing has been published"):
        open_index(index)
    publish(index, "a")
    assert sorted(os.listdir(index)) == [LOCK, "cache", "current", "generations"]


def test_a_second_writer_is_told_who_holds_the_index(index):
    with open_writer(index) as writer:
        (writer.scratch / "work").touch()
        with pytest.raises(IndexBusy, match=f"process {os.getpid()} on "):
            publish(index, "a")
        assert (writer.scratch / "work").exists()


@pytest.mark.parametrize("call", ["symlink", "replace"])
def test_a_file_system_without_the_swap_is_refused_at_once(index, monkeypatch, call):
    monkeypatch.setattr(os, call, failing(errno.EPERM))
    with pytest.raises(UsageError, match="another disk"), open_writer(index):
        pytest.fail("the writer opened")


def test_a_newer_index_is_not_touched_and_a_damaged_one_is_replaced(index):
    publish(index, "a")
    (index / "current/manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer"):
        publish(index, "b")
    (index / "current/manifest.json").write_text("{")
    publish(index, "b", keep=1)
    assert whole_content(index) == "b"


def test_two_files_of_one_name_are_refused(index):
    with open_writer(index) as writer:
        (path := writer.scratch / "part.parquet").touch()
        with pytest.raises(IndexerError, match="exists"):
            writer.publish(Manifest(), [table_file("pages", path)] * 2)


def test_prune_spares_what_is_read_or_current_or_foreign(index):
    first = publish(index, "a").generation
    (index / "generations/notes").mkdir()
    with open_index(index):
        ids = [publish(index, content, keep=2).generation for content in "bcd"]
        assert generation_ids(index) == [first, *ids[1:]]
    (index / "current").unlink()
    (index / "current").symlink_to(f"generations/{ids[1]}")
    with open_writer(index) as writer:
        assert writer.prune(1) == [first]
    assert sorted(os.listdir(index / "generations")) == [*ids[1:], "notes"]


def test_a_reader_that_loses_the_race_with_prune_gets_the_new_generation(index, monkeypatch):
    publish(index, "a")
    flock = generation.fcntl.flock

    def overtaken(*arguments):
        monkeypatch.undo()
        publish(index, "b", keep=1)
        flock(*arguments)

    monkeypatch.setattr(generation.fcntl, "flock", overtaken)
    assert whole_content(index) == "b"


def assert_recovers(index):
    """Returns what a fault left published, and checks that the next run clears the rest."""
    seen = whole_content(index)
    publish(index, "next")
    assert len(generation_ids(index)) == {"old": 2, "new": 3}[seen]
    assert sorted(os.listdir(index)) == [LOCK, "current", "generations"]
    return seen


@pytest.mark.parametrize("call", DISK_CALLS)
def test_a_full_disk_at_any_step_leaves_one_whole_index(tmp_path, monkeypatch, call):
    real = getattr(os, call)
    for step in itertools.count():
        index, calls = tmp_path / str(step), itertools.count()
        publish(index, "old")

        def faulty(*arguments, step=step, calls=calls):
            return (failing(errno.ENOSPC) if next(calls) == step else real)(*arguments)

        with monkeypatch.context() as patch, suppress(OutOfResources):
            patch.setattr(os, call, faulty)
            publish(index, "new")
        assert_recovers(index)
        if next(calls) <= step:
            break
    assert step > 0


KILLER = f"""
import itertools, os, signal, sys
from pathlib import Path
from archive_indexer.store.manifest import Manifest
from archive_indexer.store.writer import TableFile, open_writer

def publish(index, content):
    with open_writer(index) as writer:
        paths = [writer.scratch / f"part-{{n}}.parquet" for n in range(2)]
        for path in paths:
            path.write_text(content)
        writer.publish(Manifest(fingerprint=content), [TableFile("pages", p, content * 9) for p in paths])

def deadly(call):
    return lambda *a: os.kill(os.getpid(), signal.SIGKILL) if next(calls) == step else call(*a)

for step in itertools.count():
    index, calls = Path(sys.argv[1], f"{{step:03}}"), itertools.count()
    publish(index, "old")
    if not (child := os.fork()):
        for name in {DISK_CALLS}:
            setattr(os, name, deadly(getattr(os, name)))
        publish(index, "new")
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if code != {-signal.SIGKILL}:
        sys.exit(code)
"""


def test_sigkill_at_any_step_leaves_one_whole_index_and_no_lock(tmp_path):
    subprocess.run([sys.executable, "-c", KILLER, tmp_path], check=True, cwd=ROOT, timeout=120)
    seen = [assert_recovers(index) for index in sorted(tmp_path.iterdir())]
    assert seen == sorted(seen, reverse=True)
    assert seen.count("old") > 10
    assert seen.count("new") > 1


def test_a_new_index_and_a_rollback_are_synced_too(index, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    first = publish(index, "a").generation
    assert synced[0] == index.parent.stat().st_ino
    publish(index, "b")
    with open_writer(index) as writer:
        synced.clear()
        writer.restore(first)
        assert synced == [writer.scratch.parent.stat().st_ino, index.stat().st_ino]
