"""Picks out the lines of a robots.txt that address one crawler, as RFC 9309 groups them.

Protego groups differently: a Crawl-delay ends a group, and `archive` would address `archive-indexer`.
"""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from archive_scanners.web.http.sniff import is_markup

MAX_ROBOTS_BYTES = 1 << 20

# The misspellings, and the missing colon, are those that Google accepts.
_LINE = re.compile(
    rb"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<disallow>diss?all?ow|diasllow|disallaw)"
    rb"|(?P<delay>crawl[- ]?delay))(?:\s*:|\s|$)",
    re.IGNORECASE,
)
_TOKEN = re.compile(rb"[A-Za-z_-]+|\*(?!\S)")
_SECONDS = re.compile(rb"\+?(\d+[.,]?\d*|\.\d+)(e\+?\d+)?", re.IGNORECASE)
_BOM = re.compile(rb"\A\xef(?:\xbb\xbf?)?")
_TAG = re.compile(rb"(<(?:br|/?p|/?pre|/?div)\b[^<>\r\n]*>)|<[^<>\r\n]*>", re.IGNORECASE)


class Rule(NamedTuple):
    allows: bool
    pattern: bytes
    line: int


@dataclass
class Group:
    rules: list[Rule] = field(default_factory=list)
    crawl_delay: float | None = None


def read_group(body: bytes, token: str) -> Group:
    """All groups for the token as one, or else all those for `*`."""
    ours, groups = token.lower().encode(), dict[bytes, Group]()
    # Rules go to all agents of a group, and a delay only to those named just above it.
    agents, nearest = set[bytes](), set[bytes]()
    has_rules, previous = False, ""
    for number, kind, value in _directives(body):
        if kind == "agent":
            if has_rules:
                agents, has_rules = set(), False
            if previous != "agent":
                nearest = set()
            if (found := _TOKEN.match(value)) and (agent := found[0].lower()) in (ours, b"*"):
                groups.setdefault(agent, Group())
                agents.add(agent)
                nearest.add(agent)
        elif kind == "delay":
            for agent in nearest:
                groups[agent].crawl_delay = _longer(groups[agent].crawl_delay, value)
        else:
            has_rules = True
            for agent in agents if value else ():
                groups[agent].rules.append(Rule(kind == "allow", value, number))
        previous = kind
    return groups.get(ours) or groups.get(b"*") or Group()


def _directives(body: bytes) -> Iterator[tuple[int, str, bytes]]:
    for number, line in enumerate(_plain(body).splitlines(), 1):
        if (found := _LINE.match(line := line.partition(b"#")[0])) and found.lastgroup:
            yield number, found.lastgroup, line[found.end() :].strip()


def _plain(body: bytes) -> bytes:
    """The text without a BOM or markup. It stays bytes, since paths are compared by their octets."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        body = body.decode("utf-16", "replace").encode()
    elif body[:16].count(0) == 8:
        body = body.decode("utf-16-le" if body[0] else "utf-16-be", "replace").encode()
    if len(body) > MAX_ROBOTS_BYTES:
        body = whole_lines(body[:MAX_ROBOTS_BYTES])
    body = _BOM.sub(b"", body)
    return _TAG.sub(lambda tag: b"\n" if tag[1] else b"", body) if is_markup(body) else body


def whole_lines(cut: bytes) -> bytes:
    """Half a rule would cover more than its author meant."""
    return cut[: max(cut.rfind(b"\n"), cut.rfind(b"\r")) + 1]


def _longer(delay: float | None, value: bytes) -> float | None:
    if (found := _SECONDS.match(value)) and math.isfinite(seconds := float(found[0].replace(b",", b"."))):
        return max(delay or 0.0, seconds)
    return delay
