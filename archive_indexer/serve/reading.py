"""A page to read, and the lists of the pages that link to it and from it."""

from aiohttp import web

from archive_indexer.index import Index
from archive_indexer.serve.addresses import Site
from archive_indexer.serve.calls import ask
from archive_indexer.serve.parameters import KEY, Flag, Number, read
from archive_indexer.serve.rendering import TEMPLATES, fill, respond
from archive_indexer.serve.typesetting import direction_of, lay_out, with_formulas

routes = web.RouteTableDef()

LINKS_PER_PAGE = 50
_OUT = Flag("out", "List the pages that it links to, not those that link to it.")
_OFFSET = Number("offset", "How many of the best pages to pass over.", 0, 0, 10_000)

TEMPLATES.filters |= {"direction_of": direction_of, "with_formulas": with_formulas}


@routes.get("/page")
async def page(request: web.Request) -> web.Response:
    return respond(await ask(request, _page, Site.of(request), **read(request, KEY)))


@routes.get("/links")
async def links(request: web.Request) -> web.Response:
    return respond(await ask(request, _links, Site.of(request), **read(request, KEY, _OUT, _OFFSET)))


def _page(index: Index, site: Site, key: str) -> bytes:
    report, blocks = index.show(key, by_key=True), index.article(key)
    layout = lay_out(report.title, blocks or [])
    return fill(site, "page.html", page=report, has_text=blocks is not None, layout=layout)


def _links(index: Index, site: Site, key: str, out: bool, offset: int) -> bytes:
    return fill(
        site,
        "links.html",
        key=key,
        out=out,
        offset=offset,
        page=index.show(key, by_key=True),
        linked=index.links(key, "out" if out else "in", LINKS_PER_PAGE, offset=offset),
        size=LINKS_PER_PAGE,
        last_offset=_OFFSET.most,
    )
