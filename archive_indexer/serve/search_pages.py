"""The front page, the results and the description for browsers."""

from dataclasses import replace
from html import escape
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

from aiohttp import web
from jinja2.filters import do_mark_safe

from archive_indexer.index import Index
from archive_indexer.serve import parameters as p
from archive_indexer.serve.addresses import Site
from archive_indexer.serve.calls import ask
from archive_indexer.serve.listings import PAGE_SIZE, Asked, listing, overview
from archive_indexer.serve.rendering import TEMPLATES, fill, respond

routes = web.RouteTableDef()

_THEME = files("archive_indexer.report").joinpath("theme.css").read_bytes()
_OPTIONAL_QUERY = replace(p.QUERY, required=False)
_PARAMETERS = (
    _OPTIONAL_QUERY,
    p.HOST,
    p.CATEGORY,
    p.CATEGORY_DEPTH,
    p.ALL,
    p.EXACT,
    p.KEEP_DUPLICATES,
    p.OFFSET,
)


@routes.get("/")
async def front(request: web.Request) -> web.Response:
    return respond(await ask(request, _front, Site.of(request)))


@routes.get("/search")
async def results(request: web.Request) -> web.Response:
    asked = Asked(**p.read(request, *_PARAMETERS))
    return respond(await ask(request, _results, Site.of(request), asked))


@routes.get("/opensearch.xml")
async def opensearch(request: web.Request) -> web.Response:
    return respond(
        fill(Site.of(request), "opensearch.xml"), content_type="application/opensearchdescription+xml"
    )


@routes.get("/theme.css")
async def theme(request: web.Request) -> web.Response:
    return web.Response(body=_THEME, content_type="text/css", headers={"Cache-Control": "max-age=600"})


def _front(index: Index, site: Site) -> bytes:
    return fill(site, "front.html", overview=overview(index))


def _results(index: Index, site: Site, asked: Asked) -> bytes:
    first_page = asked._asdict() | {"offset": 0}

    def changed(**changes: Any) -> str:
        """The address of this search with some changes, from its first page unless they name another."""
        return site.url("/search", **{name: value for name, value in (first_page | changes).items() if value})

    return fill(
        site,
        "results.html",
        asked=asked,
        found=listing(index, asked),
        changed=changed,
        page_size=PAGE_SIZE,
        last_offset=p.OFFSET.most,
    )


def _marked(text: str, marks: list[tuple[int, int]]) -> str:
    """A template's loop would take several times as long."""
    done, pieces = 0, []
    for start, end in marks:
        pieces.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return do_mark_safe("".join(pieces) + escape(text[done:]))


def _readable_url(url: str) -> str:
    """Without its scheme and escapes, unless those hide controls that could disguise it."""
    bare = url.partition("://")[2] or url
    return decoded if (decoded := unquote(bare)).isprintable() and "\ufffd" not in decoded else bare


TEMPLATES.filters.update(marked=_marked, readable_url=_readable_url)
