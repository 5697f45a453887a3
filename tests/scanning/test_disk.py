"""The folder stays bounded and resumable however scans end, and each remedy for a full disk works."""

import gzip
import json
import os
import random
import resource
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from archive_indexer import CheckFailed, InputError, OutOfResources, UsageError, scan
from archive_indexer.engine.cache import Cache, seal
from archive_indexer.engine.retention import Retention
from archive_indexer.store.disk import folder_bytes
from archive_indexer.store.layout import generation_ids
from archive_indexer.store.rollback import roll_back
from archive_indexer.store.writer import open_writer
from benchmarks.soak import can_mount, on_small_disk
from benchmarks.soak_wiki import ChangingWiki
from support.dumps import command_process, dump, page, write
from support.indexes import PROGRAM

needs_mounts = pytest.mark.skipif(not can_mount(), reason="needs a tmpfs of its own")


def attempt(folder, sizes, *, trial=False, release="1", publish=None, runs=(), asked=()):
    """A run that needs entries of these sizes and is then killed. Returns its retention and its cache."""
    retention = Retention(folder / "cache", release, trial)
    retention.prune(runs)
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    (folder / "scratch").mkdir()
    cache = Cache(folder / "cache", folder / "scratch", retention.note)
    for key in asked:
        cache.get(key)
    for key, size in sizes.items():
        if not cache.get(key):
            seal(write(cache.attempt() / "data", bytes(size)).parent, {})
            cache.commit(key, next((folder / "scratch").iterdir()))
    if publish:
        retention.remember(publish, cache.used)
        retention.succeed(publish)
    return retention, cache


def kept(folder, **options):
    attempt(folder, {}, **options)
    return set(os.listdir(folder / "cache/entries"))


def test_only_comparable_work_displaces_an_attempt(tmp_path):
    attempt(tmp_path, {"long": 1000, "step-long": 1000})
    for night in range(5):
        attempt(tmp_path, {"long": 1000, f"views{night}": 10})
        attempt(tmp_path, {f"trial{night}": 5000}, trial=True)
    assert kept(tmp_path) == {"long", "step-long", "views4", "trial4"}
    attempt(tmp_path, {"next": 1000})
    assert kept(tmp_path) == {"next", "trial4"}
    attempt(tmp_path, {"tiny": 1}, publish="run")
    assert kept(tmp_path) == {"tiny"}


def test_a_job_that_is_killed_every_night_gets_ahead(tmp_path):
    attempt(tmp_path, {"stale": 450})
    for night in range(1, 6):
        attempt(tmp_path, {f"split{number}": 100 for number in range(night)})
    assert kept(tmp_path) == {f"split{number}" for number in range(5)}


def test_any_row_of_attempts_stays_within_half_more_than_the_largest(tmp_path):
    rng = random.Random(0)
    for night in range(60):
        attempt(tmp_path, {f"n{night}": int(1000 ** rng.random())}, release=str(night // 7))
        entries = [tmp_path / "cache/entries" / key / "data" for key in kept(tmp_path)]
        sizes = [path.stat().st_size for path in entries]
        assert sum(sizes) <= 1.5 * max(sizes)


def test_trials_spare_the_last_real_run_and_another_release_does_not(tmp_path):
    attempt(tmp_path, {"real": 10}, publish="real")
    attempt(tmp_path, {"trial": 10}, publish="trial", trial=True, release="2", runs=["real"])
    assert kept(tmp_path, runs=["trial"], trial=True, release="2") == {"real", "trial"}
    write(tmp_path / "cache/another-layout/data", "x")
    assert kept(tmp_path, runs=["trial"], release="2") == {"trial"}
    assert sorted(os.listdir(tmp_path / "cache")) == ["entries", "runs"]


@pytest.mark.parametrize(
    ("asked", "trial", "left"),
    [
        (["split", "views"], False, {"split", "links-1", "runs-1"}),
        (["split", "links-2"], False, {"split", "runs-1"}),
        (["other"], False, set()),
        (["other"], True, {"split", "links-1", "runs-1"}),
        ([], False, {"split", "links-1", "runs-1"}),
    ],
)
def test_a_full_disk_costs_only_what_the_run_cannot_use(tmp_path, asked, trial, left):
    attempt(tmp_path, {"split": 100, "links-1": 100, "runs-1": 100})
    retention, cache = attempt(tmp_path, {}, asked=asked, trial=trial)
    assert retention.make_room(cache) == (len(left) < 3)
    assert set(os.listdir(tmp_path / "cache/entries")) == left


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """An index of three generations from three dumps, and the bytes that the first took."""
    folder = tmp_path_factory.mktemp("published")
    wiki, sizes = ChangingWiki(folder, random.Random(0)), []
    for pages in (38, 39, 40):
        wiki.download(pages)
        scan(wiki.dump, output=folder / "index")
        sizes.append(folder_bytes(folder / "index"))
    return folder / "index", sizes[0]


@pytest.fixture
def job(tmp_path, published):
    subprocess.run(["cp", "-a", published[0], tmp_path], check=True)
    wiki = ChangingWiki(tmp_path, random.Random(1))
    wiki.download()
    return SimpleNamespace(index=tmp_path / "index", wiki=wiki, dump=wiki.dump, one=published[1])


def test_refused_nights_stay_bounded_and_resume_after_a_trial_and_a_quick_failure(job):
    for pages in (30, 31, 32):
        job.wiki.download(pages)
        with pytest.raises(CheckFailed, match="scan once without --max-shrink"):
            scan(job.dump, output=job.index, keep=1, max_shrink=0.1)
        assert folder_bytes(job.index) < 2.1 * job.one
    views = write(job.wiki.views / "views.txt", "de Vogel 5 0\nde Eule 3 0\n")
    with pytest.raises(InputError, match="match no page"):
        scan(job.dump, freq=views, output=job.index, keep=1)
    scan(job.dump, output=job.index, keep=1, limit=25)
    result = scan(job.dump, output=job.index, keep=1)
    assert (result.pages, result.splits) == (32, {"total": 1, "reused": 1})
    assert folder_bytes(job.index) < 1.1 * job.one


@needs_mounts
def test_a_disk_full_of_old_work_heals_by_itself(job):
    done = on_small_disk(job.index, 1, [*PROGRAM, "scan", job.dump, "-o", job.index, "--json"])
    assert json.loads(done.stdout)["status"] == "published", done.stderr


@needs_mounts
def test_on_a_disk_full_of_generations_keep_takes_effect_first_and_free_space_heals(job):
    shutil.rmtree(job.index / "cache")
    line = [*PROGRAM, "scan", job.dump, "-o", job.index]
    done = on_small_disk(job.index, 1, line)
    assert done.returncode == 5
    assert "Free some space, or choose another disk with -o. --keep 1 would free" in done.stderr
    done = on_small_disk(job.index, 1, [*line, "--keep", "1"])
    assert "--keep" not in done.stderr
    assert len(generation_ids(job.index)) == 1
    assert on_small_disk(job.index, 4 * job.one, line).returncode == 0


def test_the_estimate_names_only_remedies_that_would_do(job, monkeypatch):
    def refusal(capacity, **options):
        shutil.rmtree(job.index / "cache")
        monkeypatch.setattr(
            shutil, "disk_usage", lambda _: SimpleNamespace(free=capacity - folder_bytes(job.index))
        )
        try:
            scan(job.dump, output=job.index, templates="rules", **options)
        except OutOfResources as error:
            return error

    hopeless = refusal(0)
    assert "--" not in str(hopeless)
    nearly = hopeless.missing - 10_000
    assert "--keep 1 would free" in str(refusal(nearly))
    assert refusal(nearly, keep=1) is None


def test_a_limit_on_file_size_is_named(job, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would keep bytecode that the limit cut.

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    done = command_process("scan", job.dump, "-o", job.index, preexec_fn=limit_files)
    assert (done.returncode, "ulimit -f" in done.stderr, "Free some" in done.stderr) == (5, True, False)
    assert scan(job.dump, output=job.index).status == "published"


def test_an_index_copied_without_its_links_heals_as_the_message_says(job):
    copy = shutil.copytree(job.index, job.index.with_name("copy"))
    with pytest.raises(UsageError, match="Remove it and scan again"):
        scan(job.dump, output=copy)
    shutil.rmtree(copy / "current")
    assert scan(job.dump, output=copy).status == "published"


SPILL_AND_DIE = """
import os, pathlib, sys
from archive_indexer.store.writer import open_writer
with open_writer(sys.argv[1]) as writer, writer.workspace(pathlib.Path(sys.argv[2])) as spill:
    (spill / "sort").mkdir(parents=True)
    os.kill(os.getpid(), 9)
"""


def test_a_killed_runs_spill_goes_whatever_the_next_temp_dir_but_not_through_a_copy(tmp_path):
    index, temp = tmp_path / "index", tmp_path / "temp"
    subprocess.run([sys.executable, "-c", SPILL_AND_DIE, index, temp], check=False)
    with open_writer(shutil.copytree(index, tmp_path / "copy", symlinks=True)):
        assert len(os.listdir(temp)) == 1
    with open_writer(index):
        assert os.listdir(temp) == []


@needs_mounts
def test_a_full_temporary_folder_is_named_and_another_helps(job, tmp_path):
    table, small = pa.table({"title": ["Bird 1"] * 9999, "views": range(9999)}), tmp_path / "small"
    pq.write_table(table, tmp_path / "plain")
    views = write(tmp_path / "views.parquet.gz", gzip.compress((tmp_path / "plain").read_bytes()))
    small.mkdir()
    done = on_small_disk(
        small, 1, ["env", f"TMPDIR={small}", *PROGRAM, "scan", job.dump, "--freq", views, "-o", job.index]
    )
    assert (done.returncode, "another disk with TMPDIR" in done.stderr) == (5, True), done.stderr
    assert scan(job.dump, freq=views, output=job.index).status == "published"


SORT = """
import pathlib, sys
from archive_indexer.scanning.update import explained
from archive_ranking.database import Database
with explained(), Database(20_000_000, 1, pathlib.Path(sys.argv[1])) as db:
    db.execute("CREATE TEMP TABLE numbers AS SELECT hash(range) FROM range(5000000)")
"""


@needs_mounts
@pytest.mark.parametrize("room", [1, 1_000_000])
def test_a_spill_that_does_not_fit_names_temp_dir(tmp_path, room):
    (small := tmp_path / "small").mkdir()
    done = on_small_disk(small, room, [sys.executable, "-c", SORT, small])
    assert "another disk with --temp-dir" in done.stderr
    assert on_small_disk(small, room, [sys.executable, "-c", SORT, tmp_path / "large"]).returncode == 0


def test_a_rollback_past_a_damaged_generation_works_as_the_message_says(job):
    first, second, _ = generation_ids(job.index)
    (job.index / "generations" / second / "manifest.json").write_text("{")
    with pytest.raises(CheckFailed, match="Remove that folder to go further back"):
        roll_back(job.index)
    shutil.rmtree(job.index / "generations" / second)
    assert roll_back(job.index).generation == first


def test_following_no_text_heals_a_disk_that_the_text_would_fill(tmp_path, monkeypatch):
    words = random.Random(0).randbytes(300_000).hex(" ", 4)
    path, index = write(tmp_path / "dump.xml", dump(page("Kite", words))), tmp_path / "index"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_200_000 - folder_bytes(index)))
    with pytest.raises(OutOfResources, match="rank with --no-text"):
        scan(path, output=index)
    assert scan(path, output=index, text=False).pages == 1
