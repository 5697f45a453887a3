"""Fills the templates, which escape every value."""

from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined

from archive_indexer.serve.addresses import Site, web_url


class _Templates(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja would find a row's value only after an AttributeError, which is slow."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)


TEMPLATES = _Templates(
    loader=PackageLoader("archive_indexer.serve"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["web_url"] = web_url


def fill(site: Site, template: str, /, **values: Any) -> bytes:
    """Besides `values`, a template and those it includes see `url(path, **parameters)` and `origin`.

    A page that shows the index is filled within its call, since the event loop has only one core.
    """
    text = TEMPLATES.get_template(template).render(url=site.url, origin=site.origin, **values)
    return text.encode(errors="replace")


def respond(body: bytes, status: int = 200, content_type: str = "text/html") -> web.Response:
    return web.Response(body=body, status=status, content_type=content_type, charset="utf-8")
