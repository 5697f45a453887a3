"""What a host lets this crawler fetch, and how often: robots.txt after RFC 9309.

Protego matches the paths. The lines are grouped here, since Protego groups them otherwise than the RFC: a
Crawl-delay ends a group, and `archive` would address `archive-indexer`.
"""

import math
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from protego import Protego

from archive_indexer.crawl.messages import Response
from archive_scanners.io.text import find_encoding
from archive_scanners.web.http import PRODUCT_TOKEN, Headers, decode_body, is_markup

MAX_ROBOTS_BYTES = 1 << 20
#: Few enough that damage further on does not hide the encoding.
_OPENING_BYTES = 32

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

_UNRESERVED = frozenset((string.ascii_letters + string.digits + "-._~").encode())
# An escape, or a byte that a normalised URL may hold escaped.
_ESCAPABLE = re.compile(rb"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~:/?\[\]@!&()*+,;=-]")
_TARGET = re.compile(r"(?:[^/]*//[^/?#]*)?/?([^#]*)")


class Rule(NamedTuple):
    allows: bool
    pattern: bytes
    line: int


@dataclass
class Group:
    rules: list[Rule] = field(default_factory=list)
    crawl_delay: float | None = None


class Verdict(NamedTuple):
    allowed: bool
    #: The deciding line with its number, or else why none decides.
    rule: str


class Robots:
    def __init__(self, group: Group, default: Verdict | None = None) -> None:
        self.crawl_delay = group.crawl_delay
        self._default = default or Verdict(True, "no rule matches")
        # The most octets win, and Allow wins a tie.
        spelled = ((_pattern(rule.pattern), rule) for rule in group.rules)
        self._rules = sorted(spelled, key=lambda each: (-len(each[0]), not each[1].allows))
        self._matchers: dict[tuple[int, int], Protego] = {}

    @classmethod
    def parse(cls, body: bytes, token: str = PRODUCT_TOKEN) -> Self:
        return cls(_read_group(body, token))

    @classmethod
    def allow_all(cls, why: str = "there is no robots.txt") -> Self:
        return cls(Group(), default=Verdict(True, why))

    @classmethod
    def from_response(cls, response: Response) -> Self:
        """Reads the last answer to a request for robots.txt. A redirect that was given up counts as 404."""
        if response.error is not None:
            return cls.unavailable(response.error)
        if response.status == 429 or not 200 <= response.status < 500:
            return cls.unavailable(f"status {response.status}")
        if response.status >= 300:
            return cls.allow_all(f"there is no robots.txt (status {response.status})")
        if response.truncated not in (None, "length"):
            return cls.unavailable("its transfer broke off")
        body = decode_body(response.body)
        if body is None and Headers(response.headers).first("content-encoding") not in ("", "identity"):
            return cls.unavailable("it cannot be decompressed")
        text = body.data if body else response.body
        return cls.parse(_whole_lines(text) if response.truncated else text)

    @classmethod
    def unavailable(cls, why: str) -> Self:
        return cls(Group(), default=Verdict(False, f"robots.txt is unavailable: {why}"))

    @property
    def is_unavailable(self) -> bool:
        """The host could not say what it allows, so nothing is."""
        return not self._default.allowed

    def decide(self, url: str) -> Verdict:
        if url.endswith("/robots.txt") and _target(url) == "/robots.txt":
            return Verdict(True, "robots.txt itself is always allowed")
        if (rule := self.rule_for(url)) is None:
            return self._default
        written = rule.pattern.decode(errors="surrogateescape")
        shown = written if written.isprintable() else _pattern(rule.pattern)
        return Verdict(rule.allows, f"{'Allow' if rule.allows else 'Disallow'}: {shown} (line {rule.line})")

    def rule_for(self, url: str) -> Rule | None:
        return self._first_match(_for_protego(_target(url))) if self._rules else None

    def _first_match(self, target: str) -> Rule | None:
        """Protego tells whether any of some rules matches but not which, so the rules are bisected."""
        start, end = 0, len(self._rules)
        if not self._any_matches(start, end, target):
            return None
        while end - start > 1:
            middle = (start + end) // 2
            start, end = (start, middle) if self._any_matches(start, middle, target) else (middle, end)
        return self._rules[start][1]

    def _any_matches(self, start: int, end: int, target: str) -> bool:
        if (start, end) not in self._matchers:
            lines = (f"Disallow: {_for_protego(pattern)}" for pattern, _ in self._rules[start:end])
            self._matchers[start, end] = Protego.parse("\n".join(("User-agent: *", *lines)))
        return not self._matchers[start, end].can_fetch(f"http://host{target}", PRODUCT_TOKEN)


def _read_group(body: bytes, token: str) -> Group:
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
    if (encoding := find_encoding(body[:_OPENING_BYTES])).startswith("utf-16"):
        body = body.decode(encoding, "replace").encode()
    if len(body) > MAX_ROBOTS_BYTES:
        body = _whole_lines(body[:MAX_ROBOTS_BYTES])
    body = _BOM.sub(b"", body)
    return _TAG.sub(lambda tag: b"\n" if tag[1] else b"", body) if is_markup(body) else body


def _whole_lines(cut: bytes) -> bytes:
    """Half a rule would cover more than its author meant."""
    return cut[: max(cut.rfind(b"\n"), cut.rfind(b"\r")) + 1]


def _longer(delay: float | None, value: bytes) -> float | None:
    if (found := _SECONDS.match(value)) and math.isfinite(seconds := float(found[0].replace(b",", b"."))):
        return max(delay or 0.0, seconds)
    return delay


def _target(url: str) -> str:
    found = _TARGET.match(url)
    assert found
    return "/" + _one_spelling(found[1].encode(errors="replace")).replace("*", "%2A")


def _pattern(written: bytes) -> str:
    return _one_spelling(written[:-1]) + "$" if written.endswith(b"$") else _one_spelling(written)


def _one_spelling(path: bytes) -> str:
    return _ESCAPABLE.sub(_one_escape, path).decode()


def _one_escape(found: re.Match[bytes]) -> bytes:
    byte = int(found[0][1:], 16) if len(found[0]) == 3 else found[0][0]
    return bytes((byte,)) if byte in _UNRESERVED else b"%%%02X" % byte


def _for_protego(path: str) -> str:
    """Protego would decode reserved characters too, and exempt `/robots.txt` with a query."""
    return path.replace("%", "%25").replace("?", "%3F").replace(";", "%3B")
