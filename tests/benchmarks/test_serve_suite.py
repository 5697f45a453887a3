"""The load that the benchmark of `serve` sends, and how it counts."""

import asyncio
from itertools import count

import pytest
from aiohttp import web

from benchmarks.errors import BenchmarkError
from benchmarks.serve_client import LOOPBACK, REFUSED, at_rate, back_to_back


def against_a_stub(load):
    """The load's latencies, and the paths that arrived. A path that starts with a status gets it."""
    arrived = []

    async def answer(request):
        arrived.append(request.path)
        return web.Response(status=int(request.path[1:4]), text="body")

    async def run():
        runner = web.ServerRunner(web.Server(answer))
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, 0).start()
        try:
            return await load(runner.addresses[0][1])
        finally:
            await runner.cleanup()

    return asyncio.run(run()), arrived


def test_a_steady_load_sends_each_request_once():
    latencies, arrived = against_a_stub(lambda port: at_rate(port, (f"/200/{n}" for n in count()), 200, 0.1))
    assert sorted(arrived) == sorted(f"/200/{n}" for n in range(20))
    assert len(latencies) == 20
    assert REFUSED not in latencies


def test_a_refusal_is_counted_and_an_error_ends_the_run():
    latencies, _ = against_a_stub(lambda port: back_to_back(port, iter(["/200", "/503", "/200"]), 1, 60))
    assert [each == REFUSED for each in latencies] == [False, True, False]
    with pytest.raises(BenchmarkError, match="refused /400: body"):
        against_a_stub(lambda port: back_to_back(port, iter(["/400"]), 1, 60))
