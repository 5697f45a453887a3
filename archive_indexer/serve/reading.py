"""A page to read, and the lists of the pages that link to it and from it."""

import asyncio
from typing import Any

from aiohttp import web

from archive_indexer.index import Index
from archive_indexer.query.neighbours import Direction
from archive_indexer.serve.calls import ask
from archive_indexer.serve.parameters import KEY, Flag, Number, read
from archive_indexer.serve.rendering import TEMPLATES, render
from archive_indexer.serve.typesetting import direction_of, lay_out, with_formulas

routes = web.RouteTableDef()

LINKS_PER_PAGE = 50
_OUT = Flag("out", "List the pages that it links to, not those that link to it.")
_OFFSET = Number("offset", "How many of the best pages to pass over.", 0, 0, 10_000)

TEMPLATES.filters |= {"direction_of": direction_of, "with_formulas": with_formulas}


@routes.get("/page")
async def page(request: web.Request) -> web.Response:
    values = await ask(request, _page, read(request, KEY)["key"])
    # A long article would hold up the other requests.
    return await asyncio.to_thread(render, request, "page.html", **values)


@routes.get("/links")
async def links(request: web.Request) -> web.Response:
    given = read(request, KEY, _OUT, _OFFSET)
    values = await ask(request, _links, given["key"], "out" if given["out"] else "in", given["offset"])
    return render(request, "links.html", size=LINKS_PER_PAGE, last_offset=_OFFSET.most, **given, **values)


def _page(index: Index, key: str) -> dict[str, Any]:
    report, blocks = index.show(key, by_key=True), index.article(key)
    return {"page": report, "has_text": blocks is not None, "layout": lay_out(report.title, blocks or [])}


def _links(index: Index, key: str, direction: Direction, offset: int) -> dict[str, Any]:
    return {
        "page": index.show(key, by_key=True),
        "linked": index.links(key, direction, LINKS_PER_PAGE, offset=offset),
    }
