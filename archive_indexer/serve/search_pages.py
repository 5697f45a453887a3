"""The front page, the results and the description for browsers."""

from aiohttp import web

routes = web.RouteTableDef()
