"""A real server on loopback, and a client of it."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from archive_indexer import Progress, Server


class Answer(NamedTuple):
    status: int
    headers: HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Client(NamedTuple):
    #: Ends in a slash.
    url: str

    def get(self, path, /, *, headers=None, method="GET", **parameters):
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as connection:
            query = "?" + urlencode(parameters, doseq=True) if parameters else ""
            connection.request(method, path + query, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode(errors="replace"))


@contextmanager
def serving(index, **options):
    with Server(index, port=0, **options) as server:
        yield Client(server.url)


class Log(Progress):
    def __init__(self):
        self.warnings, self.notes = [], []

    def warn(self, message):
        self.warnings.append(message)

    def note(self, message):
        self.notes.append(message)
