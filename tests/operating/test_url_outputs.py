"""A URL is no place to write to, even where an earlier release has left a folder of that name."""

from pathlib import Path

import pytest

import archive_indexer
from support import ROOT
from support.operating import command

DUMP, URL = ROOT / "sample_dumps/birds.xml.bz2", "s3://bucket/out.html"


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    folder = tmp_path / "cwd/s3:/bucket"
    folder.mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "cwd")
    yield folder
    assert sorted((tmp_path / "cwd").rglob("*")) == [folder.parent, folder]


def test_every_command_refuses_one(index, bucket):
    for arguments in (
        ["scan", DUMP, "-o"],
        ["scan", DUMP, "--temp-dir"],
        ["crawl", "-o"],
        ["export", "-i", index, "-o"],
        ["export", "-i", index, "-o", "a.csv", "--temp-dir"],
        ["report", "-i", index, "-o"],
        ["report", "-i", index, "--freq", "later.tsv", "--temp-dir"],
        ["simulate", "-i", index, "-o"],
        *(["eval", "-i", index, "--queries", "q.tsv", flag] for flag in ("--run", "--qrels", "--temp-dir")),
    ):
        result = command(*arguments, URL)
        assert (result.code, "is a URL" in result.err) == (2, True), arguments


@pytest.mark.parametrize("kind", [str, Path])
def test_any_scheme_is_refused_also_as_a_path(bucket, kind):
    for url in (URL, "GS://b", "file:///b", "s3://", "git+ssh://b/i", "simplecache::s3://b", " s3://b"):
        with pytest.raises(archive_indexer.UsageError, match="is a URL"):
            archive_indexer.scan(DUMP, output=kind(url))


def test_a_local_name_may_have_a_colon(index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s3:").mkdir()
    with archive_indexer.open_index(index) as handle:
        for path in (Path("night-03:15.csv"), tmp_path / "s3:/a.csv"):
            assert handle.export(path).bytes == path.stat().st_size
