"""The front page, the results and the description for browsers."""

from importlib.resources import files

from aiohttp import web

routes = web.RouteTableDef()

_THEME = files("archive_indexer.report").joinpath("theme.css").read_bytes()


@routes.get("/theme.css")
async def theme(request: web.Request) -> web.Response:
    return web.Response(body=_THEME, content_type="text/css", headers={"Cache-Control": "max-age=600"})
