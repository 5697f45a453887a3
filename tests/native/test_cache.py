"""What is kept of a kernel is never stale, and nothing fails when it cannot be kept."""

import importlib
import itertools
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from archive_indexer.progress import Progress
from archive_scanners.installation import COMPILED, PACKAGES
from archive_scanners.native import KernelError, all_kernels, cache, compile_missing, kernels
from support import ROOT, SAMPLES

SOURCE = """
from typing import NamedTuple
import numpy as np
from archive_scanners.native import Ints, chars as c, kernel, routine, table

class Pair(NamedTuple):
    low: int
    high: int

STEP = 2
SQUARES = table(lambda: np.arange(4, dtype=np.int64) ** 2)

@routine
def helper(pair: Pair) -> int:
    return SQUARES[pair.low] + STEP + c.COMMA + (
        1
    )

@kernel
def first(at: int) -> int:
    return helper(Pair(at, 0))

@kernel
def second(at: int) -> int:
    return at + 1
"""
_numbers = itertools.count()


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports a source as a new module, whose kernels are the only ones known."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(kernels, "_kernels", {})
    monkeypatch.setattr(kernels, "_object_code", {})
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "kept"))

    def imported(source):
        name = f"kernels_{next(_numbers)}"
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    return imported


class Watching(Progress):
    def __init__(self):
        self.steps, self.warnings = [], []

    @contextmanager
    def stage(self, name, total=None, unit="steps"):
        yield lambda done: self.steps.append((done, total))

    def warn(self, message):
        self.warnings.append(message)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("STEP = 2", "STEP = 3"),
        ("        1\n", "        2\n"),
        ("    low: int\n    high: int", "    high: int\n    low: int"),
        ("high: int", "high: Ints"),
        ("np.int64", "np.int32"),
        ("STEP = 2", "STEP = 2\nc = __import__('types').ModuleType('c')\nc.COMMA = 45"),
    ],
)
def test_what_changes_a_result_changes_the_key(load, old, new):
    assert load(SOURCE).first.file_name != load(SOURCE.replace(old, new)).first.file_name


def test_a_kernel_that_moves_keeps_its_key(load):
    moved = "# A comment.\n\n" + SOURCE.replace("at + 1", "at + 2")
    assert load(SOURCE).first.file_name == load(moved).first.file_name


def test_compiling_counts_kernels_and_a_changed_table_needs_none(load):
    module, watching = load(SOURCE), Watching()
    compile_missing(watching, [module.first, module.second])
    assert (watching.steps, watching.warnings) == ([(0, 2), (1, 2), (2, 2)], [])
    kernels._object_code.clear()
    changed = load(SOURCE.replace("arange(4,", "arange(5, 10,"))
    compile_missing(watching, [changed.first, changed.second])
    assert len(watching.steps) == 3
    assert (module.first(3), changed.first(3), changed.first(4)) == (9 + 47, 64 + 47, 81 + 47)
    with pytest.raises(IndexError):
        module.first(4)


def test_without_a_folder_a_called_kernel_is_compiled_into_memory(load, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, f"{__file__}/below a file")
    watching = Watching()
    monkeypatch.setattr(kernels.compile_progress, "new_watcher", lambda: watching)
    assert load(SOURCE).first(2) == 4 + 47
    assert watching.steps[-1] == (1, 1)
    assert [cache.FOLDER_VARIABLE in warning for warning in watching.warnings] == [True]


def test_a_compile_error_names_the_routine_and_shows_the_line(load):
    module = load(SOURCE.replace("STEP = 2", "STEP = [2]"))
    with pytest.raises(KernelError, match=r"(?s)first cannot.* in helper, at \S+py:13.*'STEP'") as caught:
        module.first(0)
    assert "Traceback" not in str(caught.value)


def test_the_variable_runs_kernels_in_python(load, monkeypatch, capsys):
    monkeypatch.setenv(kernels.INTERPRET_VARIABLE, "1")
    module = load(SOURCE.replace("    return helper", "    print('at', at)\n    return helper"))
    compile_missing(None, [module.first])
    assert (module.first(3), capsys.readouterr().out) == (9 + 47, "at 3\n")


def test_a_damaged_file_or_one_of_another_key_is_not_read(load, tmp_path):
    assert cache.write("k.o", b"code", b"key")
    assert (cache.read("k.o", b"key"), cache.read("k.o", b"other")) == (b"code", None)
    os.truncate(tmp_path / "kept/k.o", 35)
    assert cache.read("k.o", b"key") is None


@pytest.fixture
def installed(tmp_path):
    """Runs Python on a copy of the scanners that brings its machine code, as a wheel does."""
    copy = tmp_path / "archive_scanners"
    shutil.copytree(ROOT / "scanners/archive_scanners", copy, ignore=shutil.ignore_patterns("*.o", "*.table"))
    with pytest.MonkeyPatch.context() as patch:
        code = {each.file_name: cache.read(each.file_name) for each in all_kernels()}
        patch.setenv(cache.FOLDER_VARIABLE, str(copy / "native" / COMPILED))
        assert all(cache.write(*each) for each in code.items())

    def run(*arguments, folder=tmp_path / "kept"):
        env = os.environ | {"PYTHONPATH": str(tmp_path), cache.FOLDER_VARIABLE: str(folder)}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, "Compiling" in done.stderr) == (0, False), done.stderr
        return done.stdout

    return run


def test_a_table_follows_the_modules_that_its_builder_reads(installed, tmp_path):
    [mark_plain] = [each for each in all_kernels() if each.name.endswith(":mark_plain")]
    script = (
        f"from {mark_plain.function.__module__} import mark_plain;"
        "from archive_scanners.native.columns import from_list; out = bytearray(1);"
        "mark_plain(from_list([b'https://example.org/?zebra=1']), out); print(out[0])"
    )
    assert installed("-c", script) == "1\n"
    kept = {path: path.stat().st_ino for path in (tmp_path / "kept").glob("*.table")}
    assert installed("-c", script) == "1\n"
    assert kept == {path: path.stat().st_ino for path in (tmp_path / "kept").iterdir()} != {}

    [source] = [path for path in tmp_path.rglob("web/**/*.py") if "fbclid" in path.read_text()]
    source.write_text(source.read_text().replace("fbclid", "zebra"))
    assert installed("-c", script) == "0\n"


def test_commands_work_with_an_unwritable_folder(installed):
    program, unwritable = ("-m", "archive_indexer"), Path(__file__, "below a file")
    installed(*program, "scan", SAMPLES / "birds.xml.bz2", folder=unwritable)
    assert "Red kite" in installed(*program, "search", "forked", "tail", folder=unwritable)


def test_a_new_library_or_a_file_changed_since_the_start_ends_the_use_of_kept_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_IMPORTED_AT", 1 << 62)
    key = cache._installation_key.__wrapped__
    before = key()
    (tmp_path / "words-1.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert key() not in (before, None)
    monkeypatch.setattr(cache, "_IMPORTED_AT", 0)
    assert key() is None


def test_discovery_looks_in_every_package_of_the_wheel():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert sorted(Path(folder).name for folder in wheel["packages"]) == sorted(PACKAGES)


def test_the_optimiser_may_not_assume_that_integers_never_wrap(load):
    module = load(
        "from archive_scanners.native import kernel\n"
        "@kernel\n"
        "def wraps(at: int) -> int:\n"
        "    return (at + 1 < at) + 2 * (at * 2 < 0 < at)\n"
    )
    assert module.wraps(2**63 - 1) == 3
