"""`serve` as a process."""

import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from support.operating import command
from support.serving import Client


@contextmanager
def started(*arguments, program=("-m", "archive_indexer"), **options):
    line = [sys.executable, *program, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def files_of(index):
    return {path: path.lstat().st_mtime_ns for path in index.rglob("*")}


def test_it_prints_its_address_writes_nothing_and_ends_quietly_at_sigterm(birds_index):
    before = files_of(birds_index)
    with started(cwd=birds_index.parent) as process:
        url = process.stdout.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        assert Client(url).get("/api/search", q="owl").json["hits"]
        assert Client(url).get("/api/search", q="a" * 140_000).status == 400
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as idle:
            idle.sendall(b"GET /api/search?q=owl HTTP/1.1\r\n")
            process.terminate()
            assert (process.wait(60), process.stderr.read()) == (0, "")
    assert files_of(birds_index) == before


ENDLESS_SEARCH = """
import archive_indexer, archive_indexer.__main__, archive_indexer.serve.api
from archive_indexer.serve.calls import Calls

def run(self, call, index, seconds):
    print("searching", flush=True)
    index.sql("SELECT sum(hash(range)) FROM range(1000000000000)")

async def decline(*arguments):
    return []

archive_indexer.serve.workers.Workers.ask, Calls._answer_here = decline, run
archive_indexer.serve.api.GRACE_SECONDS = 0.3
archive_indexer.__main__.main()
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_and_its_workers_during_an_endless_query(birds_index, stop):
    with started("-i", birds_index, "--workers", 1, program=("-c", ENDLESS_SEARCH)) as process:
        url = process.stdout.readline().split()[-1]
        while len(workers := psutil.Process(process.pid).children()) < 2:
            time.sleep(0.01)
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as visitor:
            visitor.sendall(b"GET /api/search?q=owl HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert "searching\n" in process.stdout
            process.send_signal(stop)
            assert (process.wait(20), process.stderr.read()) == (0, "")
    assert not any(worker.is_running() for worker in workers)


def test_json_is_one_document_and_ctrl_c_ends_it(birds_index):
    with started("-i", birds_index, "--json", "--public-url", "https://example.org/find") as process:
        serving = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
        assert serving["url"] == f"http://{serving['host']}:{serving['port']}/"
        assert serving["public_url"] == "https://example.org/find/"
        assert Client(serving["url"]).get("/api/health").json["generation"] == serving["generation"]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stdout.read(), process.stderr.read()) == (0, "", "")


def test_a_port_in_use_is_a_clear_error(birds, birds_index):
    port = urlsplit(birds.url).port
    result = command("serve", "-i", birds_index, "--port", port)
    assert (result.code, result.out) == (2, "")
    assert all(words in result.err for words in (str(port), "already in use", "--port"))


def test_a_missing_index_is_a_clear_error(tmp_path):
    result = command("serve", "-i", tmp_path / "none", "--port", 0)
    assert result.code == 3
    assert "There is no index" in result.err


def test_other_commands_do_not_load_the_server():
    code = (
        "import sys; from archive_indexer.cli.app import build_app; build_app(); "
        "sys.exit(any(name in sys.modules for name in ('aiohttp', 'jinja2')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
