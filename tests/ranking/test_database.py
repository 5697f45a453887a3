import os
import signal
import subprocess
import sys
import threading

import duckdb
import psutil
import pytest

from archive_ranking.database import Database

ENDLESS = "SELECT sum(hash(range)) FROM range(10000000000000)"


@pytest.mark.parametrize(
    ("name", "lookalike"),
    [("a*", "ab"), ("a?", "ab"), ("[a]", "a"), ("**", "a"), ("i=5", "i"), ("a\\b", "a")],
)
def test_a_path_names_only_itself(db, tmp_path, name, lookalike):
    for value, folder in enumerate([name, lookalike]):
        (tmp_path / folder).mkdir()
        db.execute("COPY (SELECT $value AS i) TO $path", value=value, path=tmp_path / folder / "t.parquet")
    with db.step():
        db.expose("t", [tmp_path / name / "t.parquet"])
        assert db.execute("FROM t") == [(0,)]


def test_a_failed_step_leaves_no_tables(db):
    with pytest.raises(duckdb.CatalogException), db.step():
        db.execute("CREATE TABLE t (i INTEGER); FROM absent")
    assert db.execute("SHOW ALL TABLES") == []


def test_the_temporary_folder_is_left_empty(tmp_path):
    with Database(100 << 20, 1, tmp_path) as db, db.scratch() as scratch:
        assert scratch.is_relative_to(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_interrupts_a_query(tmp_path, threads):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    try:
        with Database(100 << 20, threads, tmp_path) as db:
            timer.start()
            with pytest.raises(KeyboardInterrupt), db.step():
                db.execute(ENDLESS)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_ranking_imports_no_array_library():
    code = "import sys, archive_ranking.pages, archive_ranking.links; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pyarrow", "pandas"} & set(modules.split())


def test_a_heavy_step_hands_its_memory_back_and_the_next_keeps_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("archive_ranking.database.HEAVY_STEP_SECONDS", 0)
    with Database(400 << 20, 1, tmp_path) as db:
        with db.step():
            db.execute("CREATE TABLE large AS SELECT hash(range), hash(-range) FROM range(8_000_000)")
            held = psutil.Process().memory_info().rss
        assert psutil.Process().memory_info().rss < held - (64 << 20)
        with db.step():
            assert db.execute("SELECT current_setting('memory_limit')") == [("400.0 MiB",)]
