import asyncio
import inspect
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import archive_indexer
from archive_indexer.cli.app import run
from support.sites import Served, page, plain, redirect


@pytest.fixture
def command(web, folder, capsys):
    def call(*arguments):
        code = run(["crawl", "-o", str(folder), "--delay", "0", *arguments])
        return (code, *capsys.readouterr())

    return call


def test_json_is_one_document_and_progress_goes_to_stderr(web, command, folder):
    web.routes = {"/": page("/gone", "/a.png")}
    code, out, err = command("http://a.test/", "--json")
    expected = {
        "path": str(folder),
        "pages": 1,
        "harvest_rate": None,
        "errors": 1,
        "refused": {"not a page": 1},
        "ended": "finished",
    }
    assert (code, {name: json.loads(out)[name] for name in expected}) == (0, expected)
    assert "1 page, 0 in queue" in err
    assert "requests/s, 1 error\n" in err


def test_the_summary_says_how_to_go_on(web, command):
    web.routes = {"/": page("/a")}
    code, out, _ = command("http://a.test/", "--max-pages", "1")
    assert (code, "A higher limit continues" in out, "archive-indexer scan '" in out) == (0, True, True)
    assert (out.startswith("1 page in "), "with 1 URL queued" in out) == (True, True)


def test_no_reachable_seed_exits_3(command):
    code, out, err = command("http://a.test/")
    assert (code, out, "http://a.test/: status 404" in err) == (3, "", True)


@pytest.mark.parametrize(
    "wrong",
    [
        ["--delay", "-1"],
        ["--delay", "nan"],
        ["--revisit", "soon"],
        ["--timeout", "0"],
        ["--max-rate", "inf"],
        ["--clients", "0"],
        ["--max-depth", "-1"],
        ["--max-bytes", "big"],
        ["--policy", "topic"],
        ["--policy", "best"],
        ["--topic", ""],
        ["--contact", "me\r\nX: y"],
        ["--domain", "a.test/path"],
        ["--explain", "ftp://a.test/"],
    ],
    ids=" ".join,
)
def test_a_wrong_option_exits_2_before_any_work(web, command, folder, wrong):
    code, _, err = command("http://a.test/", *wrong)
    assert (code, wrong[0].strip("-") in err, web.log, folder.exists()) == (2, True, [], False)


def test_a_crawl_needs_a_seed(command):
    assert command()[0] == 2


@pytest.mark.parametrize(
    ("arguments", "allowed", "rule"),
    [
        (["http://a.test/no/x"], False, "Disallow: /no (line 2)"),
        (["http://a.test/no/yes"], True, "Allow: /no/yes (line 3)"),
        (["http://a.test/a.png"], False, "not a page"),
        (["http://a.test/", "--domain", "b.test"], False, "outside --domain"),
        (["http://a.test/", "http://b.test/"], False, "not on a seed's host"),
        (["http://down.test/"], False, "robots.txt is unavailable: status 500"),
    ],
)
def test_explain_names_the_deciding_rule(web, command, folder, arguments, allowed, rule):
    web.routes = {
        "/robots.txt": redirect("/rules"),
        "/rules": plain("User-agent: *\nDisallow: /no\nAllow: /no/yes"),
        "http://down.test/robots.txt": Served(status=500),
    }
    code, out, _ = command("--json", "--explain", *arguments)
    assert (code, json.loads(out)["allowed"], json.loads(out)["rule"]) == (0, allowed, rule)
    assert f"would {'be' if allowed else 'not be'} fetched: {rule}" in command("--explain", *arguments)[1]
    assert set(web.paths()) <= {"/robots.txt", "/rules"}
    assert not folder.exists()


def test_the_library_works_in_a_thread_and_in_a_running_loop(web, crawl):
    async def in_loop():
        return crawl("http://b.test/")

    web.routes = {"/": page()}
    with ThreadPoolExecutor() as pool:
        assert pool.submit(crawl).result().pages == 1
    assert asyncio.run(in_loop()).pages == 2


def test_crawl_is_callable_however_its_package_is_imported():
    assert "max_pages" in inspect.signature(archive_indexer.crawl).parameters
    script = (
        "import archive_indexer; first = archive_indexer.crawl; import archive_indexer.crawl.api;"
        "assert archive_indexer.crawl.__wrapped__ is first and archive_indexer.crawl.api.crawl is first"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
