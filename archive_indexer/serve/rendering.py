"""Fills the templates, which escape every value."""

from functools import partial
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from archive_indexer.serve.addresses import origin_of, url_for, web_url

TEMPLATES = Environment(
    loader=PackageLoader("archive_indexer.serve"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["web_url"] = web_url


def render(
    request: web.Request,
    template: str,
    /,
    *,
    status: int = 200,
    content_type: str = "text/html",
    **values: Any,
) -> web.Response:
    """Besides `values`, a template and those it includes see `url(path, **parameters)` and `origin`."""
    text = TEMPLATES.get_template(template).render(
        url=partial(url_for, request), origin=origin_of(request), **values
    )
    return web.Response(
        body=text.encode(errors="replace"), status=status, content_type=content_type, charset="utf-8"
    )
