"""--memory is kept, or refused with a figure that works. benchmarks/ measures what is used."""

import lzma
import random
import re
import struct
import subprocess
import sys
import zipfile

import numpy as np
import py7zr
import pytest

from archive_indexer import OutOfResources, UsageError, scan
from archive_indexer.engine import pool, resources
from archive_indexer.engine.resources import MB, plan_resources
from archive_indexer.search import tokens
from archive_indexer.search.build import inverter
from archive_indexer.serve.workers import worker_count
from archive_ranking import search
from archive_scanners.io.decompression import zstd_module
from archive_scanners.io.history import history_bytes
from archive_scanners.mediawiki.dump import pages
from support import SAMPLES
from support.compressed import records, saved, seven_zip_of, zip_of
from support.dumps import column, dump, every_row, page, rows, write

DATA = records(1 << 20)
PARTS = [
    "雨",
    "雪風",
    "カ\u3099",
    "ไทย",
    "한국",
    " ",
    " ",
    "\n",
    "\n\n## ",
    "。",
    "É",
    "a.b",
    " .NET",
    "C++",
    "1,000",
]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces these limits.")


def mixed(parts, seed=0):
    return "".join(random.Random(seed).choices(PARTS, k=parts))


@pytest.mark.parametrize(
    "text",
    [mixed(5000), "雨雪風" * 999, "한국 " * 999, "a雨" * 999, "ab." * 999, " " * 999 + "a"],
    ids=range(6),
)
def test_pieces_give_the_tokens_of_the_whole(text):
    def listed(found):
        fields = np.asarray(found.fields).reshape(-1, tokens.FIELDS).tolist()
        return [(found.terms.row(row), found.spelled.row(row), *each) for row, each in enumerate(fields)]

    pieces = [listed(each) for each in tokens.tokenise_in_pieces(text.encode(), 100)]
    assert len(pieces) > 4
    assert [row for piece in pieces for row in piece] == listed(
        tokens.tokenise(tokens.one_row(text.encode()))
    )


def test_long_texts_are_indexed_as_short_ones_are(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "WORTH_WORKERS", 1 << 30)
    texts = ["雨 a", mixed(110_000), "a É", "a " * 9000, mixed(9000, 1), "雪風"]
    path = write(tmp_path / "wiki.xml", dump(*(page(f"P{n}", text) for n, text in enumerate(texts))))
    scan(path, output=tmp_path / "whole")
    monkeypatch.setattr(inverter, "LONG_TEXT_BYTES", 15_000)
    monkeypatch.setattr(search, "RANGE_WORDS", 20)
    monkeypatch.setattr(search, "RANGE_ROWS", 2)
    scan(path, output=tmp_path / "shared")
    assert len(list(tmp_path.glob("shared/**/*-0??.run"))) > 20
    assert every_row(tmp_path / "shared") == every_row(tmp_path / "whole")


def test_a_page_of_too_many_links_or_calls_is_cut_and_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MOST_MARKS", {key: (2, what) for key, (_, what) in pages.MOST_MARKS.items()})
    texts = {"A": "[[a]] [[b]] c [[d]] e", "B": "[[a]] [[b]] c", "C": "a{{x}} b{{x}} c{{x}} d"}
    scan(write(tmp_path / "wiki.xml", dump(*map(page, texts, texts.values()))), output=tmp_path / "index")
    assert column(tmp_path / "index", "SELECT text FROM texts") == ["a b c"] * 3
    problems = str(rows(tmp_path / "index", "FROM problems"))
    assert re.findall(r'"(.)" is cut after 2 (\w+)', problems) == [("A", "links"), ("C", "calls")]


def piped_zstd(data, window_log):
    """As from a pipe: the frame does not tell its size."""
    zstd = zstd_module()
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: window_log})
    return packer.compress(data) + packer.flush()


def xz(data, dictionary, *before, **options):
    last = {"id": lzma.FILTER_LZMA2, "preset": 0, "dict_size": dictionary}
    return lzma.compress(data, filters=[*before, last], **options)


def seven_zip(method, **settings):
    return seven_zip_of({"a": DATA}, [{"id": method, **settings}])


@pytest.mark.parametrize(
    ("pack", "expected"),
    [
        (lambda: DATA, 0),
        (lambda: piped_zstd(DATA, 18), 1 << 18),
        (lambda: piped_zstd(DATA, 31), len(DATA)),
        (lambda: zstd_module().compress(DATA), len(DATA)),
        (lambda: piped_zstd(DATA, 17) + piped_zstd(DATA, 19), 1 << 19),
        (lambda: piped_zstd(DATA, 17) + b"damage" + piped_zstd(DATA, 19)[:-9], 1 << 19),
        (lambda: xz(DATA, 1 << 18, {"id": lzma.FILTER_DELTA}), 1 << 18),
        (lambda: xz(DATA, 1 << 23), len(DATA)),
        (lambda: xz(DATA, 1 << 16, check=lzma.CHECK_SHA256) + bytes(8) + xz(DATA, 1 << 19)[:-99], 1 << 19),
        (lambda: seven_zip(py7zr.FILTER_LZMA, preset=0, dict_size=1 << 18), 1 << 18),
        (lambda: seven_zip(py7zr.FILTER_LZMA2, preset=0, dict_size=1 << 23), len(DATA)),
        (lambda: seven_zip(py7zr.FILTER_PPMD, order=6, mem=22), 1 << 22),
        (lambda: zip_of({"a": DATA}, zipfile.ZIP_LZMA), len(DATA)),
    ],
)
def test_history_is_the_window_or_the_data_if_that_is_less(tmp_path, pack, expected):
    assert expected <= history_bytes(saved(tmp_path, pack())) <= expected * 1.13


def padded(path, start, filler, size):
    """A zstd frame with a window of 2 GiB, whose output is `start` and then one byte over and over."""
    block = struct.pack("<I", 128 << 13 | 2)[:3] + filler
    raw = struct.pack("<I", len(start) << 3)[:3] + start
    return write(path, b"\x28\xb5\x2f\xfd\x00\xa8" + raw + block * (size >> 17) + b"\x01\x00\x00")


def test_a_large_window_is_refused_with_a_budget_that_works(tmp_path):
    path = padded(tmp_path / "wiki.xml.zst", dump(page("A", "a")).encode(), b"\n", 208 << 20)
    with pytest.raises(UsageError, match=r"wiki\.xml\.zst.* --memory 919MB"):
        scan(path, output=tmp_path / "index", memory="900MB")
    with pytest.raises(UsageError, match="919MB"):
        scan(path, output=tmp_path / "index", memory="918MB")
    assert scan(path, output=tmp_path / "index", memory="919MB", text=False).pages == 1


def test_the_windows_of_views_count_too(tmp_path):
    views = padded(tmp_path / "views.tsv.zst", b"Red kite\t5\n", b"\n", 1 << 30)
    with pytest.raises(UsageError, match=r"views\.tsv\.zst.* --memory 1774MB"):
        scan(SAMPLES / "birds.xml.bz2", freq=views, output=tmp_path / "index", memory="1GB")


def test_fewer_workers_read_where_windows_fill_the_budget(tmp_path):
    paths = [(400 * MB, tmp_path / f"{n}.zst") for n in range(4)]
    planned = plan_resources(4, "2100MB", None)
    assert [planned.workers_for(paths[:n]) for n in (0, 1, 2, 4)] == [4, 3, 2, 2]


@pytest.mark.parametrize(
    ("member", "file"),
    [("0::/a/b", "a/memory.max"), ("4:memory:/a/b\n0::/", "memory/a/memory.limit_in_bytes")],
)
def test_a_control_group_bounds_any_budget(tmp_path, monkeypatch, member, file):
    (tmp_path / file).parent.mkdir(parents=True)
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", write(tmp_path / "cgroup", member))
    write(tmp_path / file, str(1200 * MB))
    assert plan_resources(8, "8GB", None).workers == 2
    default = plan_resources(8, None, None)
    assert default.workers_for([(400 * MB, tmp_path)]) == 1
    with pytest.raises(OutOfResources, match=r"needs 1774MB.*control group allows 1200MB"):
        default.workers_for([(1 << 30, tmp_path)])
    write(tmp_path / file, str(800 * MB))
    with pytest.raises(OutOfResources, match="control group allows 800MB"):
        plan_resources(8, "8GB", None)


def test_a_quota_of_processor_time_bounds_the_workers_of_scan_and_serve(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", write(tmp_path / "cgroup", "0::/"))
    write(tmp_path / "cpu.max", "100000 100000")
    assert plan_resources(None, None, None).workers == worker_count(None) == 1


def scan_under(limit, *arguments):
    words = [sys.executable, "-m", "archive_indexer", "scan", *map(str, arguments)]
    return subprocess.run(["sh", "-c", f'{limit}; exec "$@"', "sh", *words], capture_output=True, text=True)


@on_linux
@pytest.mark.parametrize("limit", ["ulimit -v 400000", "ulimit -d 200000"])
def test_a_low_ulimit_is_refused_with_one_that_works(tmp_path, limit):
    refused = scan_under(limit, SAMPLES, "-o", tmp_path)
    named, least = re.findall("`(.*?)`", refused.stderr)
    assert (refused.returncode, named) == (5, limit)
    done = scan_under(least, SAMPLES, "-o", tmp_path)
    assert done.returncode == 0, done.stderr


@on_linux
def test_a_window_that_ulimit_refuses_is_no_damage(tmp_path):
    path = padded(tmp_path / "wiki.xml.zst", dump(page("A", "a")).encode(), b"\n", 0)
    done = scan_under("ulimit -v 2000000", path, "-o", tmp_path / "index")
    assert done.returncode == 5
    assert "`ulimit -v 2000000`" in done.stderr
