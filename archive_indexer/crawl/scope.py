"""Which URLs belong to a crawl."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from archive_indexer.crawl.robots import Group, Robots, Rule
from archive_indexer.errors import UsageError
from archive_scanners.web.urls.escapes import plain_spelling
from archive_scanners.web.urls.normalise import host_of, normalise_url

MAX_URL_CHARACTERS = 2048
MAX_SEGMENTS = 24
#: Wildcard DNS makes hosts without end, each with its own budget of pages.
MAX_HOST_LABELS = 10
#: How often one path segment, or one query parameter with its value, may occur in a URL.
MAX_REPEATS = 3
MAX_PARAMETERS = 12

OTHER_HOST = "not on a seed's host"
OTHER_DOMAIN = "outside --domain"
NOT_INCLUDED = "outside --include"
EXCLUDED = "matches --exclude {}"
TOO_DEEP = "beyond --max-depth"
TOO_LONG = "URL too long"
REPEATED_SEGMENTS = "repeated path segments"
MANY_PARAMETERS = "too many query parameters"
NOT_A_PAGE = "not a page"

_NOT_A_PAGE = re.compile(
    r"\.(?:avif|bmp|gif|heic|ico|jpe?g|png|psd|svgz?|tiff?|webp"
    r"|aac|flac|m4a|midi?|mp3|oga|ogg|opus|wav|wma|3gp|avi|flv|m4v|mkv|mov|mp4|mpe?g|ogv|swf|webm|wmv"
    r"|7z|apk|bz2|deb|dmg|exe|gz|iso|jar|msi|rar|rpm|tar|tgz|whl|xz|zip|zst"
    r"|css|eot|otf|ttf|woff2?)$",
    re.IGNORECASE,
)
_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)*|\[[0-9a-f:]+\]", re.ASCII)


class Patterns:
    """Values of --include or --exclude. What matches a URL matches its twins too."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = patterns
        rules = [
            Rule(False, spelling.encode(errors="surrogateescape"), number)
            for number, pattern in enumerate(patterns)
            # A part after `*` may be meant for the query, where fewer escapes are undone.
            for spelling in {pattern, _plain_pattern(pattern)}
        ]
        self._rules = Robots(Group(rules))

    def matching(self, url: str) -> str | None:
        rule = self._rules.rule_for(plain_spelling(url)) if self.patterns else None
        return self.patterns[rule.line] if rule else None


class Scope:
    def __init__(
        self,
        seeds: Iterable[str],
        domains: Iterable[str],
        has_topic: bool,
        max_depth: int | None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        listed: Iterable[str] = (),
    ) -> None:
        """`listed` are those of the seeds that the user did not name, to which --include applies."""
        self._seeds = frozenset(map(plain_spelling, seeds))
        self._suffixes = tuple(f".{read_domain(domain)}" for domain in domains)
        self._seed_hosts = frozenset(map(host_of, self._seeds))
        self._hosts = None if self._suffixes or has_topic else self._seed_hosts
        self._max_depth = max_depth
        self._include, self._exclude = Patterns(include), Patterns(exclude)
        # The way to the included pages starts at the seeds, wherever those are.
        self._starts = set(self._seeds).difference(map(plain_spelling, listed)) if include else set()

    def is_start(self, url: str) -> bool:
        """Whether the URL is let in despite --include."""
        return plain_spelling(url) in self._starts

    def add_redirect(self, source: str, target: str) -> None:
        if self.is_start(source):
            self._starts.add(plain_spelling(target))

    def refusal(self, url: str, depth: int) -> str | None:
        """Why a normalised URL, this many links from a seed, is left out. None if it is not."""
        if reason := self.host_refusal(url, depth):
            return reason
        if pattern := self._exclude.matching(url):
            return EXCLUDED.format(pattern)
        if self._include.patterns and not self.is_start(url) and not self._include.matching(url):
            return NOT_INCLUDED
        return None if plain_spelling(url) in self._seeds else _trap_reason(url)

    def host_refusal(self, url: str, depth: int) -> str | None:
        """The same whatever the path, as for a sitemap, which is no page."""
        host = host_of(url)
        if self._suffixes and not f".{host}".endswith(self._suffixes):
            return OTHER_DOMAIN
        if self._hosts is not None and host not in self._hosts:
            return OTHER_HOST
        if self._max_depth is not None and depth > self._max_depth:
            return TOO_DEEP
        is_endless = host.count(".") >= MAX_HOST_LABELS and host not in self._seed_hosts
        return TOO_LONG if is_endless else None


def read_pattern(flag: str, text: str) -> str:
    pattern = text.strip()
    if not pattern.startswith(("/", "*")) or "#" in pattern or not pattern.isprintable():
        raise UsageError(
            f"{flag} {text!r} is not a pattern for a path and query. Start it with / or *, as in /docs/ or "
            "'*.pdf$', and leave out the host and any #fragment."
        )
    return pattern


def _plain_pattern(pattern: str) -> str:
    """`%2A` and `%24` stay, since the signs themselves would be wildcards."""
    return plain_spelling(re.sub("(?i)%(?=2[4A])", "%\0", pattern)).replace("%\0", "%")


def read_domain(text: str) -> str:
    """A value of --domain, spelled as the hosts of normalised URLs are."""
    name = re.sub(r"(?i)^https?://", "", text.strip()).removeprefix("*.").removeprefix(".")
    url = normalise_url(f"http://{name}")
    if url and url == f"http://{host_of(url)}/" and _DOMAIN.fullmatch(host_of(url)) and "@" not in name:
        return host_of(url)
    raise UsageError(
        f"--domain {text!r} is not a domain. Give one name such as example.edu, with no port or path."
    )


def _trap_reason(url: str) -> str | None:
    """What in a URL's form marks it as a trap, or as no page."""
    path, _, query = url.split("/", 3)[3].partition("?")
    segments, parameters = path.split("/"), query.split("&")
    if len(url) > MAX_URL_CHARACTERS or len(segments) > MAX_SEGMENTS:
        return TOO_LONG
    if _repeats(segments):
        return REPEATED_SEGMENTS
    if len(parameters) > MAX_PARAMETERS or _repeats(parameters):
        return MANY_PARAMETERS
    return NOT_A_PAGE if _NOT_A_PAGE.search(segments[-1]) else None


def _repeats(parts: list[str]) -> bool:
    return len(parts) > MAX_REPEATS and max(Counter(parts).values()) > MAX_REPEATS
