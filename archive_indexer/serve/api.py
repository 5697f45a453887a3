"""The library's ways to serve an index: until a signal, or in the background."""

import asyncio
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from aiohttp.http import HttpProcessingError

from archive_indexer.path_names import PathName
from archive_indexer.progress import Progress
from archive_indexer.serve.addresses import PublicUrl
from archive_indexer.serve.app import build_app
from archive_indexer.serve.calls import Calls
from archive_indexer.serve.following import Follower
from archive_indexer.serve.listening import BACKLOG, Endpoint
from archive_indexer.serve.workers import Workers, worker_count

#: Room for a parameter far past its limit, so that the answer can name it.
LONGEST_REQUEST_LINE = 128 << 10
#: How long the requests under way get when the server stops.
GRACE_SECONDS = 5
#: And how long it then waits for a thread whose SQL nothing can stop. The rest is closed when that ends.
_LAST_SECONDS = 1

_LOG = logging.getLogger("archive_indexer.serve")
# A client's malformed request gets its 400, and is no fault of ours.
_LOG.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


@dataclass(frozen=True)
class Serving:
    """Where a server listens, and the generation that it started with."""

    #: The front page, as this machine reaches it.
    url: str
    public_url: str | None
    host: str
    port: int
    generation: str


class Server:
    """Serves an index from background threads until `close`.

    The arguments are those of `serve`, but it starts no workers unless asked to.
    """

    def __init__(
        self,
        path: PathName = "index",
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        public_url: str | None = None,
        workers: int | None = 0,
        progress: Progress | None = None,
    ) -> None:
        public, endpoint = PublicUrl.parse(public_url), Endpoint.resolve(host, port)
        count, progress = worker_count(workers), progress or Progress()
        with ExitStack() as stack:
            follower = Follower(Path(path), progress)
            stack.callback(follower.close)
            listener = stack.enter_context(endpoint.listen())
            started = Workers(Path(path), count, progress)
            stack.callback(started.close)
            calls = self._calls = Calls(follower, started)
            loop = stack.enter_context(_running_loop())
            stack.callback(lambda: _await(loop, calls.close()))
            stack.callback(calls.abandon)
            own_hosts = {endpoint.name, public.host} if endpoint.is_loopback else None
            runner = _await(loop, _start(build_app(calls, public, own_hosts, progress), listener))
            stack.callback(lambda: _await(loop, _stop(runner, listener)))
            port = listener.getsockname()[1]
            #: The front page, as this machine reaches it.
            self.url = f"http://{endpoint.url_host}:{port}/"
            outside = f"{public.origin}{public.prefix}/" if public.origin else None
            self.serving = Serving(self.url, outside, endpoint.name, port, follower.health().generation)
            if not endpoint.is_loopback:
                progress.warn(
                    f"Listening on {endpoint.name}, and there is no login: anyone who can reach port {port} "
                    "can read the whole index. Leave out --host to serve this machine alone."
                )
            self._stack = stack.pop_all()

    def close(self) -> None:
        """Takes no more connections, gives the requests under way five seconds, and lets go of the index."""
        closing = threading.Thread(target=self._stack.pop_all().close, name="closing", daemon=True)
        closing.start()
        closing.join(GRACE_SECONDS)
        self._calls.abandon()
        closing.join(_LAST_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def serve(
    path: PathName = "index",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    workers: int | None = None,
    ready: Callable[[Serving], None] | None = None,
    progress: Progress | None = None,
) -> Serving:
    """Serves the pages and the API until Ctrl-C or SIGTERM. `ready` is called once it answers.

    `workers` is how many processes search at once: by default one for each core, up to 4.
    `progress` hears of new generations and of faults, from other threads.
    """
    with (
        Server(
            path, host=host, port=port, public_url=public_url, workers=workers, progress=progress
        ) as server,
        _stop_signals() as received,
    ):
        if ready:
            ready(server.serving)
        # A signal that lands on another thread would not end a wait without a timeout.
        while not received:
            time.sleep(0.1)
        # While a second signal is still only noted.
        server.close()
    return server.serving


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Lists the signals instead of raising them: for a server they are the ordinary end."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    with ExitStack() as stack:
        for number in numbers:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                previous = signal.signal(number, lambda number, frame: received.append(number))
                stack.callback(signal.signal, number, previous)
        yield received


@contextmanager
def _running_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """In a thread of its own, since the caller's may run one already, as a notebook's does."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, name="server", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        _await(loop, loop.shutdown_default_executor())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _await(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, Any]) -> Any:
    return asyncio.run_coroutine_threadsafe(work, loop).result()


async def _start(app: web.Application, listener: socket.socket) -> web.AppRunner:
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=_LOG,
        handler_cancellation=True,
        auto_decompress=False,
        keepalive_timeout=75,
        max_line_size=LONGEST_REQUEST_LINE,
        shutdown_timeout=GRACE_SECONDS,
    )
    await runner.setup()
    await web.SockSite(runner, listener, backlog=BACKLOG).start()
    return runner


async def _stop(runner: web.AppRunner, listener: socket.socket) -> None:
    # asyncio abandons a connection that it accepts just as its server closes.
    asyncio.get_running_loop().remove_reader(listener)
    for _ in range(5):
        await asyncio.sleep(0.002)
    await runner.cleanup()
