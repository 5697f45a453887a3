"""The routes, and what holds for all of them: who may ask, the headers, and the form of errors."""

import logging
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from archive_indexer.errors import IndexerError, PageNotFound, UsageError
from archive_indexer.serve import json_routes, reading, search_pages
from archive_indexer.serve.addresses import PUBLIC_URL, PublicUrl
from archive_indexer.serve.rendering import render

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def build_app(public_url: PublicUrl) -> web.Application:
    app = web.Application(middlewares=[_errors])
    app[PUBLIC_URL] = public_url
    for module in (search_pages, reading, json_routes):
        app.add_routes(module.routes)
    app.router.add_static("/static", Path(__file__).with_name("static"))
    app.on_response_prepare.append(_add_headers)
    return app


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        status, message = error.status, error.reason
    except IndexerError as error:
        status = 404 if isinstance(error, PageNotFound) else 400 if isinstance(error, UsageError) else 503
        message = str(error)
    except Exception:
        logging.getLogger(__name__).exception("A request failed")
        status, message = 500, "The server failed."
    return render(
        request, "error.html", status=status, code=status, reason=HTTPStatus(status).phrase, message=message
    )
