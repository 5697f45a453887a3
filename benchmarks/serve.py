"""Searches a second, latency and memory of a real `serve` process, beside the library that it calls."""

import asyncio
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import psutil

from archive_indexer import open_index
from benchmarks import markdown
from benchmarks.errors import BenchmarkError
from benchmarks.measure import memory_of
from benchmarks.serve_client import LOOPBACK, PATIENCE_SECONDS, REFUSED, at_rate, back_to_back
from benchmarks.serve_wiki import PAGES, queries, scanned_wiki, slow_queries
from benchmarks.workspace import PRODUCT, Workspace

#: Requests a second of a steady load, the clients of a full one, and how long each lasts for one of `--runs`.
RATE, CLIENTS, SECONDS = 200, 8, 4
#: Those that keep asking slow queries.
SLOW_CLIENTS = 3
#: Enough different queries for a server that answers this many a second.
FASTEST = 700
#: The spells of full load after each of which memory is noted, and how many loads long each is.
#: A worker's caches take some 8,000 searches to fill.
SPELLS, SPELL_LOADS = 5, 5
API, HTML = "/api/search", "/search"
HEADER = (
    "Route",
    "Load",
    "A second",
    "Refused",
    "Median ms",
    "95th ms",
    "99th ms",
    "CPU ms each",
    "MB after",
)

Load = Callable[[], Coroutine[None, None, list[float]]]


def run(workspace: Workspace, pages: int = PAGES, seconds: float = SECONDS) -> str:
    index, seconds = scanned_wiki(workspace, pages), seconds * workspace.runs
    asked = queries(index, RATE + round(seconds * (5 * RATE + (SPELLS * SPELL_LOADS + 2) * FASTEST)))
    unasked, slow_latencies = iter(asked), list[float]()
    api, html = (_paths(route, unasked) for route in (API, HTML))
    with _serving(index) as (server, port):
        steady = partial(at_rate, port, rate=RATE, seconds=seconds)
        full = partial(back_to_back, port, clients=CLIENTS, seconds=seconds)

        async def slow() -> None:
            slow_latencies[:] = await full(_paths(API, slow_queries(), n=100), clients=SLOW_CLIENTS)

        for paths in (islice(api, round(2 * RATE * seconds)), islice(html, RATE)):
            asyncio.run(full(paths, seconds=PATIENCE_SECONDS))
        rows = [
            _under(server, API, "steady", partial(steady, api)),
            _under(server, HTML, "steady", partial(steady, html)),
            _under(server, API, "steady, beside slow queries", partial(steady, api), slow),
            _under(server, HTML, "full", partial(full, html)),
            _under(server, API, "full", partial(full, api)),
        ]
        answered, sizes = 0, [_megabytes(server)]
        for _ in range(SPELLS):
            answered += len(asyncio.run(full(api, seconds=SPELL_LOADS * seconds)))
            sizes.append(_megabytes(server))
    rows.append(_library(index, asked[: round(RATE * seconds)]))
    return (
        f"{markdown.table(HEADER, rows, text_columns=2)}\n\n"
        f"{pages:,} pages, and {seconds:g} s of each load. The {len(slow_latencies)} slow queries took "
        f"{1000 * statistics.median(slow_latencies):,.0f} ms in the median. Over {answered:,} more searches "
        f"at full load, the server's memory read {', '.join(sizes)} MB."
    )


def _paths(route: str, texts: Iterator[str], **parameters: int) -> Iterator[str]:
    return (f"{route}?{urlencode({'q': text, **parameters})}" for text in texts)


@contextmanager
def _serving(index: Path) -> Iterator[tuple[psutil.Process, int]]:
    """The process and its port."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen([PRODUCT, "serve", "-i", index, "--port", "0"], stdout=log, stderr=log) as server,
    ):
        try:
            while not (address := re.search(rf"{LOOPBACK}:(\d+)/", said := Path(log.name).read_text())):
                if server.poll() is not None:
                    raise BenchmarkError(f"`serve` ended before it gave its address:\n{said}")
                time.sleep(0.05)
            yield psutil.Process(server.pid), int(address[1])
        finally:
            server.terminate()


def _under(
    server: psutil.Process,
    route: str,
    name: str,
    load: Load,
    *others: Callable[[], Coroutine[None, None, None]],
) -> list[str]:
    async def measure() -> list[str]:
        """The figures end with the load itself, though the others beside it may last longer."""
        beside = asyncio.gather(*(other() for other in others))
        cpu, start = _cpu_seconds(server), time.perf_counter()
        latencies = await load()
        figures = _figures(latencies, time.perf_counter() - start, _cpu_seconds(server) - cpu)
        await beside
        return figures

    figures = asyncio.run(measure())
    return [f"`{route}`", name, *figures, _megabytes(server)]


def _library(folder: Path, texts: Sequence[str]) -> list[str]:
    latencies, half = [], len(texts) // 2
    with open_index(folder) as index:
        for text in texts[:half]:
            index.search_rows(text)
        cpu = time.process_time()
        for text in texts[half:]:
            start = time.perf_counter()
            index.search_rows(text)
            latencies.append(time.perf_counter() - start)
        figures = _figures(latencies, sum(latencies), time.process_time() - cpu)
    return ["`Index.search_rows`", "one thread, no server", *figures, ""]


def _figures(asked: Sequence[float], seconds: float, cpu_seconds: float) -> list[str]:
    latencies = [each for each in asked if each != REFUSED]
    cuts = statistics.quantiles(latencies, n=100, method="inclusive")
    times = [cuts[49], cuts[94], cuts[98], cpu_seconds / len(latencies)]
    return [
        f"{len(latencies) / seconds:.0f}",
        str(asked.count(REFUSED)),
        *(f"{1000 * each:.1f}" for each in times),
    ]


def _processes(server: psutil.Process) -> list[psutil.Process]:
    return [server, *server.children(recursive=True)]


def _cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in _processes(server))


def _megabytes(server: psutil.Process) -> str:
    return f"{sum(map(memory_of, _processes(server))) / 1e6:,.0f}"
