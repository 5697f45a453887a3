"""Runs the handlers' library calls off the event loop."""

import asyncio
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from aiohttp import web

from archive_indexer.index import Index

_P = ParamSpec("_P")
_T = TypeVar("_T")

INDEX = web.AppKey("index", Index)


async def ask(
    request: web.Request, call: Callable[Concatenate[Index, _P], _T], /, *args: _P.args, **keywords: _P.kwargs
) -> _T:
    """The result of `call(index, ...)` on the current generation.

    A handler asks once, so that all it shows is of one generation. `call` is a module's function or a method
    of `Index`, and takes and gives plain data: the handle may be closed once it returns.
    """
    return await asyncio.to_thread(call, request.app[INDEX], *args, **keywords)
