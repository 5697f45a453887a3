"""Generated inputs, the printed table and the command line."""

import subprocess
import sys

import pytest

from benchmarks import machine, markdown, speed
from benchmarks.dumps import SCALER, Recipe, scaled_dump
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Cost
from benchmarks.workspace import Workspace
from support import ROOT

RECIPE = Recipe("Tiny", "source", 3)
REPEATER = """
import pathlib, sys
source, copies, dump, views = sys.argv[1:]
pathlib.Path(dump).write_text(pathlib.Path(source).read_text() * int(copies))
pathlib.Path(views).write_text("A\\t1")
"""


@pytest.fixture
def workspace(tmp_path):
    data, work = tmp_path / "it's [data]", tmp_path / "work *"
    (data / SCALER).parent.mkdir(parents=True)
    (data / SCALER).write_text(REPEATER)
    (data / RECIPE.source).write_text("a")
    work.mkdir()
    return Workspace(data, work, runs=1)


def test_an_input_is_kept_until_its_source_changes(workspace):
    first = scaled_dump(RECIPE, workspace)
    assert first.dump.read_text() == "aaa"
    first.dump.write_text("kept")
    assert scaled_dump(RECIPE, workspace).dump.read_text() == "kept"
    (workspace.data / RECIPE.source).write_text("b")
    assert scaled_dump(RECIPE, workspace).dump.read_text() == "bbb"


def test_a_failed_generation_leaves_no_input_behind(workspace):
    (workspace.data / SCALER).write_text(REPEATER + "sys.exit('disk full')")
    with pytest.raises(BenchmarkError, match="disk full"):
        scaled_dump(RECIPE, workspace)
    assert not list(workspace.work.iterdir())


def test_the_table_relates_each_command_to_bzip2():
    costs = {speed.BASELINE: Cost(4, 4, 5_000_000), "scan": Cost(9, 5, 400_000_000)}
    assert markdown.table(speed.HEADER, speed.cost_rows("Tiny", costs), text_columns=2).splitlines() == [
        "| Input | Command     | CPU s | CPU ÷ bzip2 | Wall s | Cores busy | Peak MB |",
        "| ----- | ----------- | ----: | ----------: | -----: | ---------: | ------: |",
        "| Tiny  | `bzip2 -dc` |  4.00 |        1.00 |   4.00 |       1.00 |       5 |",
        "| Tiny  | `scan`      |  9.00 |        2.25 |   5.00 |       1.80 |     400 |",
    ]


def test_the_machine_is_described():
    description = machine.describe(runs=1)
    assert all(word in description for word in ("cores", "GB of memory", "Python 3.", "duckdb 2."))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["speed", "--data", "absent"], 1, "name its folder with --data"),
        (["sped"], 2, "no suite is called sped; choose from: speed"),
        (["soak", "--write"], 2, "has no block for soak"),
        (["english-wikipedia"], 1, "Run `views` first"),
        (["--runs", "0"], 2, "--runs must be at least 1"),
    ],
)
def test_the_command_explains_what_stops_it(tmp_path, arguments, status, message):
    command = [sys.executable, "-m", "benchmarks", "--work", tmp_path, *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
