"""The library's way to serve an index."""

import asyncio
import socket
import threading
from typing import Self

from aiohttp import web

from archive_indexer.index import open_index
from archive_indexer.path_names import PathName
from archive_indexer.serve.addresses import PublicUrl
from archive_indexer.serve.app import build_app
from archive_indexer.serve.calls import INDEX


class Server:
    """Serves an index from background threads until `close`."""

    def __init__(
        self,
        path: PathName = "index",
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        public_url: str | None = None,
    ) -> None:
        app = build_app(PublicUrl.parse(public_url))
        self._index = app[INDEX] = open_index(path)
        listener = socket.create_server((host, port))
        self.url = f"http://{host}:{listener.getsockname()[1]}/"
        self._loop = asyncio.new_event_loop()
        self._runner = web.AppRunner(app)
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._runner.setup(), self._loop).result()
        asyncio.run_coroutine_threadsafe(web.SockSite(self._runner, listener).start(), self._loop).result()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
