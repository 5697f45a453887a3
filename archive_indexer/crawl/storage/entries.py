"""What a crawl knows of one URL."""

from dataclasses import dataclass, fields

from archive_indexer.crawl.policies import Candidate

# Kinds.
PAGE, SITEMAP, ROBOTS = range(3)

# States. The first three make up the queue, and the schema's indexes name their numbers.
QUEUED = 0
#: To be tried again at `due`.
LATER = 1
#: For the robots.txt with the id `awaits`.
WAITING = 2
DONE = 3
#: Given up until the next run.
FAILED = 4
#: Kept out by its host's rules or budget, which the next run looks at again.
BARRED = 5
OUT_OF_SCOPE = 6
#: Known, but not wanted so far.
IDLE = 7

# Both are above any priority that a policy gives.
REVISIT_PRIORITY, ROBOTS_PRIORITY = 1e20, 1e30


@dataclass(slots=True)
class Entry:
    id: int
    url: str
    kind: int
    depth: int
    #: How many redirects or nested sitemaps in a row led here.
    hops: int = 0
    state: int = IDLE
    #: Why it was refused, or what went wrong.
    reason: str | None = None
    #: 0 until it is first queued.
    host: int = 0
    position: int = 0
    inlinks: int = 0
    credit: float = 0.0
    priority: float = 0.0
    #: Failed requests since the last answer.
    attempts: int = 0
    due: float = 0.0
    awaits: int = 0
    #: When it last answered.
    checked: float | None = None
    #: The share of --revisit after which it is due again.
    pace: float = 1.0
    #: Whether it has ever answered with a page.
    is_page: int = 0
    relevance: float | None = None

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.depth, self.inlinks, self.credit, self.position)

    @property
    def is_for_robots(self) -> bool:
        """A redirect of robots.txt can make any URL so."""
        return self.priority >= ROBOTS_PRIORITY

    @property
    def is_new(self) -> bool:
        """Whether fetching it may add a page."""
        return self.checked is None and not self.is_for_robots


COLUMNS = tuple(field.name for field in fields(Entry))


def origin_of(url: str) -> str:
    """The scheme, host and port, with the final slash."""
    return url[: url.index("/", 8) + 1]


def is_robots_txt(url: str) -> bool:
    return url.endswith("/robots.txt") and url.count("/") == 3
