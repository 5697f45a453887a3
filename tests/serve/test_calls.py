"""Slow queries hold up no others, and the queue has a bound."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from archive_indexer import Index, Server
from archive_indexer.search.pacing import check_pace
from archive_indexer.serve import api, calls
from support import wait_until
from support.serving import Client, serving


@pytest.fixture
def slow(monkeypatch):
    """The query `slow` lasts until `end` is set, and `busy` also uses CPU until then, as a search does."""
    state = SimpleNamespace(started=[], end=threading.Event(), calls=None)
    real_search, real_init = Index.search_rows, calls.Calls.__init__

    def search_rows(index, query, *arguments, **options):
        if query == "slow":
            state.started.append(query)
            assert state.end.wait(60)
        if query == "busy":
            state.started.append(query)
            while not state.end.is_set():
                check_pace()
        return real_search(index, query, *arguments, **options)

    def init(self, *arguments):
        real_init(self, *arguments)
        state.calls = self

    monkeypatch.setattr(Index, "search_rows", search_rows)
    monkeypatch.setattr(calls.Calls, "__init__", init)
    return state


def send_slow(client):
    connection = socket.create_connection(("127.0.0.1", urlsplit(client.url).port))
    connection.sendall(b"GET /api/search?q=slow HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return connection


def test_a_quick_query_passes_many_slow_ones(birds_index, slow):
    count = 3 * calls.TURNS
    with serving(birds_index) as client, ThreadPoolExecutor(count) as pool:
        answers = [pool.submit(client.get, "/api/search", q="slow") for _ in range(count)]
        wait_until(lambda: len(slow.started) == count)
        assert client.get("/api/search", q="owl").json["hits"]
        assert not any(each.done() for each in answers)
        slow.end.set()
        assert {each.result().status for each in answers} == {200}


def test_the_work_is_bounded_also_when_clients_hang_up(birds_index, slow, monkeypatch):
    monkeypatch.setattr(calls, "MOST_RUNNING", 2)
    monkeypatch.setattr(calls, "MOST_WAITING", 6)
    with serving(birds_index) as client:
        running = [send_slow(client) for _ in range(2)]
        wait_until(lambda: len(slow.started) == 2)
        for each in running:
            each.close()
        for _ in range(3):
            waiting = [send_slow(client) for _ in range(6)]
            wait_until(lambda: slow.calls.waiting == 6)
            refused = client.get("/api/search", q="owl")
            assert (refused.status, refused.headers["Retry-After"]) == (503, "2")
            assert client.get("/api/health").status == 200
            for each in waiting:
                each.close()
            wait_until(lambda: slow.calls.waiting == 0)
        slow.end.set()
        assert client.get("/api/search", q="owl").json["hits"]
    assert len(slow.started) == 2


def test_closing_finishes_the_requests_under_way(birds_index, slow):
    def is_refused():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.serving.port)) != 0

    with Server(birds_index, port=0) as server, ThreadPoolExecutor() as pool:
        answer = pool.submit(Client(server.url).get, "/api/search", q="slow")
        wait_until(lambda: slow.started)
        closing = pool.submit(server.close)
        wait_until(is_refused)
        slow.end.set()
        closing.result()
        assert answer.result().status == 200


def test_slow_searches_start_again_one_at_a_time_and_let_quick_ones_pass(birds_index, slow, monkeypatch):
    monkeypatch.setattr(calls, "MOST_RUNNING", 1)
    with serving(birds_index) as client, ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(client.get, "/api/search", q="busy") for _ in range(4)]
        wait_until(lambda: (len(slow.started), slow.calls.waiting) == (5, 3))
        monkeypatch.setattr(calls, "QUICK_SECONDS", 60)
        assert client.get("/api/search", q="owl").json["hits"]
        assert not any(each.done() for each in answers)
        slow.end.set()
        assert {each.result().status for each in answers} == {200}


def test_where_every_search_is_slow_none_has_to_start_again(birds_index, monkeypatch):
    started = []

    def search_rows(index, query, *arguments, **options):
        started.append(query)
        end = time.thread_time() + 0.01
        while time.thread_time() < end:
            check_pace()
        return []

    monkeypatch.setattr(Index, "search_rows", search_rows)
    monkeypatch.setattr(calls, "QUICK_SECONDS", 0.001)
    monkeypatch.setattr(calls, "RECENT_CALLS", 2)
    with serving(birds_index) as client:
        # The server warms itself up with a search of its own.
        wait_until(lambda: started)
        started.clear()
        for query in "abcd":
            assert client.get("/api/search", q=query).status == 200
    assert started == [*"aabbcd"]


@pytest.mark.parametrize("query", ["busy", "slow"])
def test_closing_does_not_wait_for_an_endless_query(birds_index, slow, monkeypatch, query):
    monkeypatch.setattr(api, "GRACE_SECONDS", 0.2)
    with Server(birds_index, port=0) as server, ThreadPoolExecutor() as pool:
        answer = pool.submit(Client(server.url).get, "/api/search", q=query)
        wait_until(lambda: slow.started)
        try:
            pool.submit(server.close).result(30)
            assert answer.exception(30) or answer.result().status == 503
        finally:
            slow.end.set()
    wait_until(lambda: not any(each.name == "closing" for each in threading.enumerate()))
