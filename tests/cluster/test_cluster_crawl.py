"""A crawl on workers whose clocks are wrong, and that may die, is as polite as a local one."""

import signal
import time
from datetime import datetime

import psutil
import pytest

from archive_indexer import OutOfResources, crawl
from archive_indexer.cli.app import run
from archive_indexer.cluster import crawling
from archive_indexer.crawl.fetching.clients import Transport
from archive_indexer.crawl.managing.schedules import GRACE
from archive_indexer.crawl.messages import FetchRules, Request, Schedule
from support import SAMPLES
from support.clusters import wait_for
from support.crawls import documented, records, start, stored, tree
from support.sites import Served, Sites, page, setting_cookie, with_cookie


@pytest.fixture
def web(monkeypatch):
    with Sites() as sites:
        sites.use_as_proxy(monkeypatch)
        yield sites


def caller(dask, hit):
    """The worker that has this request's connection open."""
    for worker in dask.workers:
        if any(each.laddr.port == hit.connection for each in psutil.Process(worker.pid).net_connections()):
            return worker
    return None


def test_the_workers_fetch_each_page_once_and_keep_the_delay(dask, web, tmp_path):
    callers, pages = set(), tree(6)
    web.routes = lambda hit: callers.add(caller(dask, hit)) or pages(hit)
    # Nothing listens at the last two, so they answer only if the workers use this process's proxy.
    hosts = [f"127.0.0.{number}:{web.port}" for number in (1, 2, 3)]
    began = time.time()
    result = crawl([f"http://{host}/0" for host in hosts], tmp_path, delay=0.1, cluster=dask.address)
    assert (result.pages, result.ended, len(web.log)) == (18, "finished", 21)
    assert stored(tmp_path) == {f"http://{host}/{number}": 1 for host in hosts for number in range(6)}
    assert callers == set(dask.workers)
    assert all(gap >= 0.1 for host in hosts for gap in web.gaps(host))
    dates = [datetime.fromisoformat(each.fields["WARC-Date"]) for each in records(tmp_path, "response")]
    assert all(began <= date.timestamp() <= time.time() for date in dates)


def test_cookies_follow_their_host_from_worker_to_worker(dask, web, tmp_path):
    pages = tree(6)
    web.routes = lambda hit: pages(hit) and with_cookie(pages(hit), setting_cookie(hit.path))(hit)
    hosts = [f"127.0.0.{number}:{web.port}" for number in (1, 2, 3)]
    result = crawl([f"http://{host}/0" for host in hosts], tmp_path, delay=0, cluster=dask.address)
    assert (result.pages, result.errors) == (18, 0)
    assert [web.paths(host).count("/0") for host in hosts] == [2, 2, 2]
    assert len(web.log) == 3 * 8


def test_a_killed_workers_request_is_made_again_only_after_its_deadline(dask, web, tmp_path):
    def kill(hit):
        dask.kill(caller(dask, hit))
        return Served(wait=60)

    web.routes = {"/": page("/a", "/b"), "/a": [kill, page()], "/b": page()}
    result = crawl(web.url(), tmp_path, delay=0.1, timeout=2, policy="bfs", cluster=dask.address)
    assert (result.pages, result.errors, set(stored(tmp_path).values())) == (3, 0, {1})
    assert web.paths() == ["/robots.txt", "/", "/a", "/a", "/b"]
    assert web.log[3].start - web.log[1].end >= 2 * Transport.transit + GRACE + 2 + 0.1


def test_a_process_that_takes_a_dead_ones_address_does_not_fetch_its_schedule(web):
    rules = FetchRules("test", 1, 1000, None)
    schedule = Schedule(1, (Request(1, web.url(), 0),), rules, time.time() + 60)
    reply, _ = crawling.fetch(schedule, crawling.Reading("another", time.monotonic() + 60), ())
    assert (reply, web.log) == (None, [])


def test_ctrl_c_ends_the_workers_requests_and_the_crawl_resumes(dask, web, tmp_path):
    web.routes = {"/": page("/slow"), "/slow": [Served(wait=600), page()]}
    options = ["-o", tmp_path, "--delay", "0", "--timeout", "600", "--cluster", dask.address]
    with start(web.url(), *options, sites=web) as process:
        wait_for(lambda: "/slow" in web.paths())
        assert caller(dask, web.log[-1])
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    assert (process.returncode, errors.splitlines()[-1], "distributed" in errors) == (
        130,
        "Interrupted.",
        False,
    )
    wait_for(lambda: not caller(dask, web.log[-1]))
    assert crawl(web.url(), tmp_path, delay=0, cluster=dask.address).pages == 2


def test_a_scheduler_that_dies_ends_the_crawl_with_its_pages_kept(own_dask, web, tmp_path):
    own_dask.add_worker()
    web.routes = {"/": page("/a"), "/a": lambda hit: own_dask.scheduler.terminate() or Served(wait=60)}
    with pytest.raises(OutOfResources, match="has stopped answering"):
        crawl(web.url(), tmp_path / "crawl", delay=0, cluster=own_dask.address)
    assert list(stored(tmp_path / "crawl")) == [web.url()]


def test_the_manuals_commands_run(dask, web, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    web.routes = {"/": page()}
    ours = {
        "tcp://head:8786": dask.address,
        "/shared/enwiki.xml.bz2": str(SAMPLES / "birds.xml.bz2"),
        "/shared/index": "index",
        "https://example.edu/": web.url(),
    }
    for arguments, _ in documented("clusters.md"):
        assert run([ours.get(argument, argument) for argument in arguments]) == 0, arguments
    assert (tmp_path / "index/current").exists()
    assert list(stored(tmp_path / "crawl")) == [web.url()]
