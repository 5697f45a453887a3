"""The command `serve`."""

import os
import threading
from contextlib import suppress
from typing import Annotated

import archive_indexer as library
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, command, option
from archive_indexer.cli.output import print_json, say
from archive_indexer.cli.progress import LogLines
from archive_indexer.cli.terminal import OutputClosed, clean


@command(
    """
    archive-indexer serve
    archive-indexer serve -i wiki/index --port 8080
    archive-indexer serve --public-url https://example.org/wiki-search
    """
)
def serve(
    index: IndexOption = DEFAULT_INDEX,
    host: Annotated[
        str, option("--host", "ADDRESS", "Where to listen. There is no login, so mind who can reach it.")
    ] = "127.0.0.1",
    port: Annotated[int, option("--port", "N", "The port. 0 takes a free one.")] = 8000,
    public_url: Annotated[
        str | None, option("--public-url", "URL", "The host and path that visitors see, behind a proxy.")
    ] = None,
    workers: Annotated[
        int | None,
        option(
            "--workers", "N", "Processes that search at once. Default: one a core, up to 4. 0 starts none."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a search page, a reader and a JSON API.

    Prints its address, and runs until Ctrl-C or SIGTERM. It only reads, and follows the index from one
    generation to the next.
    """

    def announce(serving: "library.Serving") -> None:
        with suppress(OutputClosed):
            if as_json:
                print_json(serving)
                return
            say(clean(f"Serving {index} at {serving.url}"))
            if serving.public_url:
                say(clean(f"Behind the proxy, it is at {serving.public_url}"))
            say("Press Ctrl-C to stop.")

    earlier = set(threading.enumerate())
    library.serve(
        index,
        host=host,
        port=port,
        public_url=public_url,
        workers=workers,
        ready=announce,
        progress=LogLines(),
    )
    # Python would wait for the thread of a query that was cut off. It only reads, so nothing is lost.
    if set(threading.enumerate()) - earlier:
        os._exit(0)
