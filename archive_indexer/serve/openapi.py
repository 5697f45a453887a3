"""The API's description, made from the same declarations as its answers."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pyarrow as pa
from aiohttp import web

from archive_indexer.query.page import PageReport
from archive_indexer.search.results import result_type
from archive_indexer.serialisation import INLINE, to_json
from archive_indexer.serve.addresses import PUBLIC_URL
from archive_indexer.serve.following import Health
from archive_indexer.serve.json_routes import SEARCH, SUGGEST, Failure
from archive_indexer.serve.parameters import KEY, Parameter
from archive_indexer.version import __version__
from archive_ranking.schema import ADDED_COLUMNS, TABLES

Schema = dict[str, Any]

routes = web.RouteTableDef()

_PYTHON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", datetime: "string"}
_SQL_TYPES = {"BOOLEAN": "boolean", "BIGINT": "integer", "INTEGER": "integer", "DOUBLE": "number"}
_WARNINGS = {"type": "array", "items": {"type": "string"}, "description": "Present only if there are any."}
_FAILURES = {
    "400": "A parameter is wrong, or the index lacks what the request needs.",
    "403": "The Host header is not one of this server's.",
    "503": "The server is overloaded, or the index cannot be read.",
}


@routes.get("/openapi.json")
async def describe(request: web.Request) -> web.Response:
    public = request.app[PUBLIC_URL]
    document = {
        "openapi": "3.1.0",
        "info": {
            "title": "archive-indexer",
            "version": __version__,
            "description": "Searches and reads one index. Times are in ISO 8601, and in UTC.",
        },
        "servers": [{"url": public.origin + public.prefix or "/"}],
        "paths": _paths(),
        "components": {"schemas": _schemas()},
    }
    return web.json_response(text=to_json(document))


def _paths() -> Schema:
    unknown = {"404": _response("No page has this key.", "Failure")}
    unwell = {"503": _response("The generation that is served cannot be read.", "Health")}
    return dict(
        [
            _path("search", "The best hits, as `search --json` prints them.", SEARCH, "Hits"),
            _path("suggest", "Completions, as `search --prefix --json` prints them.", SUGGEST, "Completions"),
            _path("page", "One page, as `show --json --text` prints it.", (KEY,), "Page", **unknown),
            _path("health", "The generation that is served, and its age.", (), "Health", **unwell),
        ]
    )


def _path(
    name: str, summary: str, parameters: tuple[Parameter, ...], result: str, **others: Schema
) -> tuple[str, Schema]:
    described = [
        {
            "name": each.name,
            "in": "query",
            "description": each.description,
            "required": getattr(each, "required", False),
            "schema": each.schema(),
        }
        for each in parameters
    ]
    failures = {status: _response(text, "Failure") for status, text in _FAILURES.items()}
    responses = {"200": _response(summary, result)} | failures | others
    operation = {"operationId": name, "summary": summary, "parameters": described, "responses": responses}
    return f"/api/{name}", {"get": operation}


def _response(description: str, name: str) -> Schema:
    schema = {"$ref": f"#/components/schemas/{name}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


@cache
def _schemas() -> Schema:
    columns = {
        name: {"type": [_SQL_TYPES.get(kind, "string"), "null"]} for name, kind in TABLES["pages"].items()
    }
    texts = dict.fromkeys(("summary", "text"), _of_python(str | None))
    page = columns | texts | _of_python(PageReport)["properties"] | {"warnings": _WARNINGS}
    return {
        "Hits": _listing(result_type(False, True), "explain"),
        "Completions": _listing(result_type(True, False)),
        "Page": _object(page, "warnings", *ADDED_COLUMNS["pages"]),
        "Health": _of_python(Health),
        "Failure": _of_python(Failure),
    }


def _listing(row: pa.StructType, *optional: str) -> Schema:
    hits = {"type": "array", "items": _object(_of_arrow(row)["properties"], *optional)}
    return _object({"hits": hits, "generation": {"type": "string"}, "warnings": _WARNINGS}, "warnings")


def _object(properties: Schema, *optional: str) -> Schema:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required}


def _of_arrow(kind: pa.DataType) -> Schema:
    if pa.types.is_struct(kind):
        return _object({field.name: _of_arrow(field.type) for field in kind})
    name = "integer" if pa.types.is_integer(kind) else "number" if pa.types.is_floating(kind) else "string"
    return {"type": [name, "null"]}


def _of_python(kind: Any) -> Schema:
    if isinstance(kind, UnionType):
        [inner] = [_of_python(each) for each in get_args(kind) if each is not NoneType]
        return inner | {"type": [inner["type"], "null"]}
    if get_origin(kind) is list:
        return {"type": "array", "items": _of_python(get_args(kind)[0])}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return _object(
            {each.name: _of_python(hints[each.name]) for each in fields(kind) if each.metadata != INLINE}
        )
    return {"type": _PYTHON_TYPES[kind]}
