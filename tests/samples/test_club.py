"""The sample crawl is up to date, and ranks together with the sample wiki."""

import gzip

from archive_indexer import open_index, scan
from sample_dumps import build_club
from support import SAMPLES
from support.dumps import column, links, rows


def test_committed_files_are_what_the_source_builds():
    built = build_club.built_files()
    assert gzip.decompress((SAMPLES / "club.warc.gz").read_bytes()) == gzip.decompress(built["club.warc.gz"])
    assert (SAMPLES / "club-access.txt").read_bytes() == built["club-access.txt"]


def test_the_crawl_and_the_wiki_make_one_index(tmp_path):
    archives = [SAMPLES / "birds.xml.bz2", SAMPLES / "club.warc.gz"]
    freq = [SAMPLES / "birds-views.tsv", SAMPLES / "club-access.txt"]
    result = scan(archives, freq=freq, freq_host="club.example.org", output=tmp_path)
    web = dict(rows(result, "SELECT title, views FROM pages WHERE source = 'web'"))
    assert (len(web), web["Latest sightings"], web["Join the club"]) == (8, 60, 4)
    assert column(result, "SELECT title FROM pages WHERE gone_at IS NOT NULL") == ["Owl prowl"]
    assert {
        ("Dawn chorus in the oak wood", "European robin"),
        ("Estuary Bird Club", "Latest sightings"),
    } <= links(result)
    with open_index(tmp_path) as index:
        hosts = {row["host"]: row["pages"] for row in index.top(hosts=True).to_pylist()}
        assert (hosts["club.example.org"], hosts["harbour.example.net"]) == (8, 0)
        assert "optics.example.com" not in hosts
        assert index.top(20, host="club.example.org").num_rows == 8
