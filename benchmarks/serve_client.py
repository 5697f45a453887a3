"""Sends requests to a server on loopback, with little CPU of its own, since it shares the server's cores."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from random import Random

from benchmarks.errors import BenchmarkError

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 60
#: The latency of a request that an overloaded server turned away.
REFUSED = math.inf


@dataclass
class Client:
    """It opens a connection whenever all that it has are waiting for answers."""

    port: int
    _idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = field(default_factory=list)

    async def latency(self, path: str, since: float) -> float:
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection(LOOPBACK, self.port)
        )
        writer.write(f"GET {path} HTTP/1.1\r\nHost: {LOOPBACK}:{self.port}\r\n\r\n".encode())
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                body = await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        except (EOFError, TimeoutError) as error:
            raise BenchmarkError(f"The server did not answer {path}.") from error
        self._idle.append((reader, writer))
        if (status := head.split()[1]) == b"503":
            return REFUSED
        if status != b"200":
            raise BenchmarkError(f"The server refused {path}: {body[:300].decode(errors='replace')}")
        return time.perf_counter() - since

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()


async def at_rate(port: int, paths: Iterator[str], rate: float, seconds: float) -> list[float]:
    """Latencies of requests that arrive at random, as from many people, whether or not the server keeps up.

    Each counts from when it was due, so a stall shows in every request that it delays.
    """
    rng, count = Random(0), round(rate * seconds)
    moments = sorted(rng.uniform(0, seconds) for _ in range(count))
    with closing(Client(port)) as client:
        start, sent = time.perf_counter(), []
        for moment, path in zip(moments, islice(paths, count), strict=True):
            await asyncio.sleep(start + moment - time.perf_counter())
            sent.append(asyncio.create_task(client.latency(path, start + moment)))
        return await asyncio.gather(*sent)


async def back_to_back(port: int, paths: Iterator[str], clients: int, seconds: float) -> list[float]:
    """Latencies for clients that each ask again as soon as they have an answer."""
    latencies, end = [], time.perf_counter() + seconds
    with closing(Client(port)) as client:

        async def keep_asking() -> None:
            while (start := time.perf_counter()) < end and (path := next(paths, None)):
                latencies.append(await client.latency(path, start))

        await asyncio.gather(*(keep_asking() for _ in range(clients)))
    return latencies
