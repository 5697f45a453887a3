"""The routes, and what holds for all of them: who may ask, the headers, and the form of errors."""

import traceback
from collections.abc import Collection
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from archive_indexer.errors import IndexerError, InputError, PageNotFound, UsageError
from archive_indexer.progress import Progress
from archive_indexer.serialisation import to_json
from archive_indexer.serve import json_routes, openapi, reading, search_pages
from archive_indexer.serve.addresses import PUBLIC_URL, PublicUrl, Site, host_name, is_loopback
from archive_indexer.serve.calls import CALLS, Calls, Overloaded
from archive_indexer.serve.parameters import BadParameter
from archive_indexer.serve.rendering import fill, respond

_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Server": "archive-indexer",
}


def build_app(
    calls: Calls, public_url: PublicUrl, own_hosts: Collection[str] | None, progress: Progress
) -> web.Application:
    """With `own_hosts`, a request's Host must be one of them, or loopback."""
    app = web.Application(middlewares=[_host_check(own_hosts), _errors(progress)])
    app[CALLS], app[PUBLIC_URL] = calls, public_url
    routes = [
        *(route for module in (search_pages, reading, json_routes, openapi) for route in module.routes),
        *(_asset(file) for file in sorted(_STATIC.rglob("[!.]*.*"))),
    ]
    app.add_routes(routes)
    if prefix := URL(public_url.prefix, encoded=True).path_safe:
        app.add_routes(_under(prefix, [route for route in routes if isinstance(route, web.RouteDef)]))
    app.on_response_prepare.append(_add_headers)
    return app


def _asset(file: Path) -> web.RouteDef:
    """Each has a route of its own, so that no request names a path."""

    async def send(request: web.Request) -> web.FileResponse:
        return web.FileResponse(file)

    return web.get(f"/static/{file.relative_to(_STATIC).as_posix()}", send)


def _under(prefix: str, routes: list[web.RouteDef]) -> list[web.RouteDef]:
    """The routes once more, for a proxy that keeps the prefix."""

    async def add_slash(request: web.Request) -> web.Response:
        query = request.rel_url.raw_query_string.encode(errors="replace").decode()
        return web.Response(
            status=308, headers={"Location": Site.of(request).url("/") + (query and f"?{query}")}
        )

    taken = {route.path for route in routes}
    if any(prefix + path in taken for path in taken) or set(prefix) & set("{}"):
        raise UsageError(f"The path {prefix} of --public-url clashes with the server's own. Choose another.")
    again = [web.route(route.method, prefix + route.path, route.handler, **route.kwargs) for route in routes]
    return again if prefix in taken else [*again, web.get(prefix, add_slash)]


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    # Any answer may change with the next generation or release.
    response.headers.setdefault("Cache-Control", "no-cache")


def _host_check(own_hosts: Collection[str] | None) -> Middleware:
    """A stranger's page can have its own name lead to loopback, and would then read our answers."""

    def is_welcome(header: str) -> bool:
        name = host_name(header)
        return name is not None and (own_hosts is None or name in own_hosts or is_loopback(name))

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if all(map(is_welcome, request.headers.getall("Host", ()))):
            return await handler(request)
        message = "This server does not answer for that Host. Behind a proxy, start it with --public-url."
        return (
            _json_error(403, message) if _is_api(request) else web.Response(status=403, text=message + "\n")
        )

    return check


def _errors(progress: Progress) -> Middleware:
    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except web.HTTPRedirection:
            raise
        except Exception as error:
            status, message = _explain(error, progress)
            parameter = error.name if isinstance(error, BadParameter) else None
        if _is_api(request):
            response = _json_error(status, message, parameter)
        else:
            reason = HTTPStatus(status).phrase
            page = fill(Site.of(request), "error.html", code=status, reason=reason, message=message)
            response = respond(page, status)
        response.headers.update({405: {"Allow": "GET, HEAD"}, 503: {"Retry-After": "2"}}.get(status, {}))
        return response

    return answer


def _explain(error: Exception, progress: Progress) -> tuple[int, str]:
    """What a visitor is told. Causes that name this machine's files go to the log alone."""
    match error:
        case web.HTTPNotFound():
            return 404, "There is nothing at this address."
        case web.HTTPMethodNotAllowed():
            return 405, "This server only reads, so it takes only GET and HEAD."
        case web.HTTPError():
            return error.status, error.reason
        case PageNotFound():
            return 404, str(error).removesuffix(" `archive-indexer top` lists the best pages.")
        case UsageError():
            return 400, str(error)
        case Overloaded():
            return 503, str(error)
        case InputError():
            return 503, "The index is missing or damaged. The server's log has the cause."
        case IndexerError():
            progress.warn(str(error))
            return 503, "The server cannot answer now. Its log has the cause."
    progress.warn("A request failed:\n" + "".join(traceback.format_exception(error)).rstrip())
    return 500, "The server failed. Its log has the cause."


def _is_api(request: web.Request) -> bool:
    if not request.match_info.http_exception:
        return request.match_info.handler.__module__ in (json_routes.__name__, openapi.__name__)
    path, prefix = request.rel_url.raw_path, request.app[PUBLIC_URL].prefix
    return path.startswith(("/api/", f"{prefix}/api/"))


def _json_error(status: int, message: str, parameter: str | None = None) -> web.Response:
    return web.json_response(text=to_json(json_routes.Failure(message, parameter)), status=status)
