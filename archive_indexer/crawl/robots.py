"""What a host lets this crawler fetch, and how often: robots.txt after RFC 9309."""

import re
import string
from typing import NamedTuple, Self

from protego import Protego

from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.robots_file import Group, Rule, read_group, whole_lines
from archive_scanners.web.html.directives import PRODUCT_TOKEN
from archive_scanners.web.http.body import decode_body
from archive_scanners.web.http.head import Headers

_UNRESERVED = frozenset((string.ascii_letters + string.digits + "-._~").encode())
# An escape, or a byte that a normalised URL may hold escaped.
_ESCAPABLE = re.compile(rb"%[0-9A-Fa-f]{2}|[^A-Za-z0-9._~:/?\[\]@!&()*+,;=-]")
_TARGET = re.compile(r"(?:[^/]*//[^/?#]*)?/?([^#]*)")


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
        return cls(read_group(body, token))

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
        return cls.parse(whole_lines(text) if response.truncated else text)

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
        if not self._rules or (rule := self._first_match(_shielded(_target(url)))) is None:
            return self._default
        written = rule.pattern.decode(errors="surrogateescape")
        shown = written if written.isprintable() else _pattern(rule.pattern)
        return Verdict(rule.allows, f"{'Allow' if rule.allows else 'Disallow'}: {shown} (line {rule.line})")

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
            lines = (f"Disallow: {_shielded(pattern)}" for pattern, _ in self._rules[start:end])
            self._matchers[start, end] = Protego.parse("\n".join(("User-agent: *", *lines)))
        return not self._matchers[start, end].can_fetch(f"http://host{target}", PRODUCT_TOKEN)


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


def _shielded(path: str) -> str:
    """Protego would decode reserved characters too, and exempt `/robots.txt` with a query."""
    return path.replace("%", "%25").replace("?", "%3F").replace(";", "%3B")
