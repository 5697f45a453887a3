"""A page to read."""

from aiohttp import web

routes = web.RouteTableDef()
