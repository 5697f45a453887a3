"""The JSON API: the library's results, as the commands print them."""

from dataclasses import dataclass, replace
from typing import Any

from aiohttp import web

from archive_indexer.errors import PageNotFound
from archive_indexer.index import Index
from archive_indexer.progress import Progress
from archive_indexer.search.results import result_type
from archive_indexer.serialisation import to_json, to_json_line
from archive_indexer.serve import parameters as p
from archive_indexer.serve.calls import CALLS, ask

routes = web.RouteTableDef()

SUGGEST = (p.QUERY, p.N, p.OFFSET, p.HOST, p.CATEGORY, p.CATEGORY_DEPTH, p.KEEP_DUPLICATES)
SEARCH = (*SUGGEST, p.ALL, p.EXACT, p.EXPLAIN)
_NO_TEXT = "This index was built without the pages' text"


@dataclass(frozen=True)
class Failure:
    error: str
    #: The one that is wrong, if one is.
    parameter: str | None


class _Warnings(Progress):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


@routes.get("/api/search")
async def search(request: web.Request) -> web.Response:
    return web.json_response(text=await ask(request, _hits, **_keywords(request, SEARCH)))


@routes.get("/api/suggest")
async def suggest(request: web.Request) -> web.Response:
    return web.json_response(text=await ask(request, _hits, prefix=True, **_keywords(request, SUGGEST)))


@routes.get("/api/page")
async def page(request: web.Request) -> web.Response:
    return web.json_response(text=await ask(request, _page, **p.read(request, p.KEY, strict=True)))


@routes.get("/api/health")
async def health(request: web.Request) -> web.Response:
    """It does not queue, so a busy server is not taken for a dead one."""
    p.read(request, strict=True)
    found = request.app[CALLS].follower.health()
    return web.json_response(text=to_json(found), status=200 if found.ok else 503)


def _keywords(request: web.Request, parameters: tuple[p.Parameter, ...]) -> dict[str, Any]:
    values = p.read(request, *parameters, strict=True)
    if values["category_depth"] and not values["category"]:
        raise p.BadParameter("category_depth", "goes with category, whose subcategories it adds")
    return values


def _hits(index: Index, /, q: str, **keywords: Any) -> str:
    warnings = _Warnings()
    if keywords["category_depth"] and "category_parents" not in index.tables:
        raise p.BadParameter("category_depth", "needs a table that this index lacks. To get it, scan again")
    if keywords.get("prefix") and not index.has_text:
        del keywords["prefix"], keywords["keep_duplicates"]
        found = index.search_titles(q, progress=warnings, **keywords)
        blank = dict.fromkeys(result_type(prefix=True, explain=False).names)
        hits = [blank | row | {"completion": row["title"] or row["url"]} for row in found]
        warnings.warn(f"{_NO_TEXT}, so these are the pages whose titles hold the words.")
    else:
        hits = index.search_rows(q, progress=warnings, **keywords)
    notices = {"warnings": warnings.messages} if warnings.messages else {}
    return to_json_line({"hits": hits, "generation": index.generation} | notices)


def _page(index: Index, key: str) -> str:
    try:
        found = index.show(key, text=index.has_text, by_key=True)
    except PageNotFound:
        found = index.show(key, text=index.has_text)
    if not index.has_text:
        missing = {"summary": None, "text": None, "warnings": [f"{_NO_TEXT}."]}
        found = replace(found, columns=found.columns | missing)
    return to_json(found)
