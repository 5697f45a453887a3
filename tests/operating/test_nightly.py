"""The manual's nightly script, run against a mirror on the loopback interface."""

import bz2
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from archive_indexer import open_index
from support import ROOT, SAMPLES
from support.operating import flip

TOOLS = ("curl", "bzip2", "flock", "sha1sum")
pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not all(map(shutil.which, TOOLS)), reason=f"needs Linux with {TOOLS}"
)

DUMP = (SAMPLES / "birds.xml.bz2").read_bytes()
XML = bz2.decompress(DUMP).replace(b"birds.example.org", b"en.wikipedia.org").replace(b"birdswiki", b"enwiki")


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        if (body := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((self.path.rpartition("/")[2], start))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        self.wfile.write(body[start : self.server.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror():
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.cut_at = {}, [], None
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def add_dump(mirror, date, xml, served=None):
    name, data = f"enwiki-{date}-pages-articles-multistream.xml.bz2", bz2.compress(xml)
    others = f"{'0' * 40}  enwiki-{date}-pages-articles-multistream-index.txt.bz2\n"
    listed = f"{others}{hashlib.sha1(data).hexdigest()}  {name}\n"
    mirror.files["/enwiki/latest/enwiki-latest-sha1sums.txt"] = listed.encode()
    mirror.files[f"/enwiki/{date}/{name}"] = served or data
    return name


def add_views(mirror, ago):
    day = datetime.now(UTC) - timedelta(days=ago)
    path = f"/other/pageview_complete/{day:%Y/%Y-%m}/pageviews-{day:%Y%m%d}-user.bz2"
    mirror.files[path] = bz2.compress(b"en.wikipedia Barn_owl null desktop %d A%d\n" % (ago, ago))


def night(mirror, folder):
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MIRROR": f"http://127.0.0.1:{mirror.server_port}",
        "DAYS": "4",
        "no_proxy": "*",
    }
    mirror.asked.clear()
    script = [ROOT / "docs/nightly/nightly.sh", folder, "--no-text"]
    return subprocess.run(script, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def state(folder):
    with open_index(folder / "index") as index:
        return index.show("Barn owl").views, Path(index.info().inputs[0]["path"]).name


def test_nights_with_a_broken_download_a_bad_dump_and_a_damaged_index(mirror, tmp_path):
    folder = tmp_path / "the wiki"
    first = add_dump(mirror, "20250101", XML)
    add_views(mirror, 3)
    mirror.cut_at = 5000
    assert night(mirror, folder).returncode == 3
    assert os.listdir(folder / "dumps") == []

    mirror.cut_at = None
    done = night(mirror, folder)
    assert done.returncode == 0, done.stderr
    assert (first, 5000) in mirror.asked
    assert state(folder) == (3, first)

    edited = XML.replace(b"forked tail", b"FORKED tail")
    add_dump(mirror, "20250201", edited, served=bz2.compress(XML))
    add_views(mirror, 2)
    done = night(mirror, folder)
    assert (done.returncode, "is damaged" in done.stderr) == (3, True)
    assert state(folder) == (5, first)

    second = add_dump(mirror, "20250201", edited)
    assert night(mirror, folder).returncode == 0
    assert state(folder) == (5, second)
    assert sorted(os.listdir(folder / "dumps")) == [second, "enwiki-20250201-sha1sums.txt"]

    flip(next(folder.glob("index/current/links/*")), 99)
    done = night(mirror, folder)
    assert (done.returncode, "does not match its checksum" in done.stdout) == (0, True)
    assert mirror.asked == [("enwiki-latest-sha1sums.txt", 0)]


def test_a_second_run_exits_4(mirror, tmp_path):
    with open(tmp_path / "nightly.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert (night(mirror, tmp_path).returncode, mirror.asked) == (4, [])


def test_downloads_do_not_pile_up_while_scans_fail(mirror, tmp_path):
    for name in ("dumps", "views"):
        (tmp_path / name).mkdir()
    for month in range(1, 6):
        (tmp_path / f"dumps/enwiki-20240{month}01-pages-articles-multistream.xml.bz2").write_text("no dump")
        (tmp_path / f"dumps/enwiki-20240{month}01-sha1sums.txt").touch()
    for day in range(10, 30):
        (tmp_path / f"views/pageviews-202401{day}-user.bz2").touch()
    assert night(mirror, tmp_path).returncode == 3
    assert sorted(name[7:13] for name in os.listdir(tmp_path / "dumps")) == ["202401"] * 2 + ["202405"] * 2
    assert len(os.listdir(tmp_path / "views")) < 5
