"""Runs crawls against loopback sites, and reads what they stored."""

import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from textwrap import dedent
from types import SimpleNamespace

from warcio.archiveiterator import ArchiveIterator

from archive_indexer.progress import Progress
from support import ROOT
from support.sites import page


class Warnings(Progress):
    def __init__(self):
        self.messages = []

    def warn(self, message):
        self.messages.append(message)


def records(folder, kind=None):
    """Those of the closed files, with their digests checked."""
    found = []
    for path in sorted(folder.glob("*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                body, fields = record.raw_stream.read(), dict(record.rec_headers.headers)
                is_answer = record.rec_type in ("response", "revisit")
                status = int(record.http_headers.get_statuscode()) if is_answer else None
                url = fields.get("WARC-Target-URI")
                found.append(
                    SimpleNamespace(kind=record.rec_type, url=url, status=status, body=body, fields=fields)
                )
    return [record for record in found if kind in (None, record.kind)]


def stored(folder):
    """How often each URL is stored with status 200, robots.txt aside."""
    answers = records(folder, "response")
    return Counter(
        each.url for each in answers if each.status == 200 and not each.url.endswith("/robots.txt")
    )


def tree(size, fanout=3):
    """Routes for pages /0 to /size-1, each with links to its children and to the root."""

    def route(hit):
        if hit.path[1:].isdigit() and (number := int(hit.path[1:])) < size:
            children = range(number * fanout + 1, min(size, (number + 1) * fanout + 1))
            return page("/0", *(f"/{child}" for child in children), title=f"Page {number}")
        return None

    return route


def start(*arguments, sites, **options):
    """The command, as a process of its own that reaches only `sites`."""
    command = [sys.executable, "-m", "archive_indexer", "crawl", *map(str, arguments)]
    environment = os.environ | sites.proxy_environment
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def documented(name):
    """The arguments of each command that a page of the manual shows, with the output shown under it."""
    text = (ROOT / "docs" / name).read_text()
    found = re.findall(
        r"^(?: {4})?archive-indexer (.*)|^ {4}\$ archive-indexer (.*)\n((?: {4}.*\n)*)", text, re.M
    )
    assert found
    return [(shlex.split(bare or prompted), dedent(output)) for bare, prompted, output in found]
