"""The orders in which a crawl takes its URLs. A policy is pure: its caller keeps each URL's state."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from archive_indexer.crawl.messages import Link
from archive_indexer.errors import UsageError

POLICIES = ("bfs", "backlinks", "opic", "host-budget", "topic")
DEFAULT_POLICY = "opic"

#: Above any other priority, and finite, so that it can be stored anywhere.
_SEED_PRIORITY = 1e18


class Candidate(NamedTuple):
    """What is known of a URL."""

    #: The fewest links known to lead to it from a seed.
    depth: int
    #: How many fetched pages link to it.
    inlinks: int
    #: `seed_credit` or what its first link gave it, merged with what each later link gave it.
    credit: float
    #: How many URLs of its host were known before it.
    host_position: int


class Policy(ABC):
    seed_credit = 0.0

    def credits(self, parent: Candidate, relevance: float, links: Sequence[Link]) -> list[float]:
        """What a fetched page gives to each of its links, those to known URLs included."""
        return [0.0] * len(links)

    def merge(self, old_credit: float, new_credit: float) -> float:
        """A URL's credit after one more page has linked to it."""
        return old_credit + new_credit

    def priority(self, candidate: Candidate) -> float:
        """Higher goes first, and seeds before all else. The caller breaks ties by order of discovery."""
        return self._score(candidate) if candidate.depth else _SEED_PRIORITY

    @abstractmethod
    def _score(self, candidate: Candidate) -> float: ...


class BreadthFirst(Policy):
    def _score(self, candidate: Candidate) -> float:
        return -candidate.depth


class Backlinks(Policy):
    def _score(self, candidate: Candidate) -> float:
        return candidate.inlinks


class Opic(Policy):
    """A page shares its cash equally among its links, and the richest URL goes first."""

    seed_credit = 1.0

    def credits(self, parent: Candidate, relevance: float, links: Sequence[Link]) -> list[float]:
        return [parent.credit / len(links)] * len(links) if links else []

    def _score(self, candidate: Candidate) -> float:
        return candidate.credit


class HostBudget(Policy):
    """Each tier holds twice as many URLs of a host as the one before. Twice the in-links gain a tier."""

    FIRST_TIER = 8

    def _score(self, candidate: Candidate) -> float:
        return candidate.inlinks.bit_length() - (candidate.host_position // self.FIRST_TIER).bit_length()


class Topical(Policy):
    """Best first, by the topic's words in and around a link and by the page that holds it."""

    seed_credit = 1.0
    ANCHOR, URL, CONTEXT, PARENT = 0.4, 0.2, 0.15, 0.25
    #: The share of its own credit that a page passes on, which leads through a dull page to good ones.
    INHERITED = 0.5
    #: A page with this many links counts half. A site map mentions every topic, and vouches for nothing.
    MANY_LINKS = 20

    def __init__(self, words: Sequence[str]) -> None:
        from archive_indexer.crawl.topic import topic_of

        self._topic = topic_of(tuple(words))

    def credits(self, parent: Candidate, relevance: float, links: Sequence[Link]) -> list[float]:
        promise = max(relevance, self.INHERITED * parent.credit if parent.depth else 0.0)
        inherited = self.PARENT * promise / (1 + len(links) / self.MANY_LINKS)
        return [
            self.ANCHOR * anchor + self.URL * url + self.CONTEXT * context + inherited
            for anchor, url, context in self._topic.shares_in(links)
        ]

    def merge(self, old_credit: float, new_credit: float) -> float:
        """As independent chances of being relevant: every link helps, and the credit stays within 1."""
        return old_credit + new_credit * (1 - old_credit)

    def _score(self, candidate: Candidate) -> float:
        return candidate.credit


_WITHOUT_WORDS = {
    "bfs": BreadthFirst(),
    "backlinks": Backlinks(),
    "opic": Opic(),
    "host-budget": HostBudget(),
}


def make_policy(name: str, topic_words: Sequence[str] = ()) -> Policy:
    """The policy of one of `POLICIES`. Only `topic` uses the words, which come from `topic.topic_words`."""
    if name not in POLICIES:
        raise UsageError(f"No policy is called {name!r}. Choose from: {', '.join(POLICIES)}.")
    if name != "topic":
        return _WITHOUT_WORDS[name]
    if not topic_words:
        raise UsageError('The topic policy needs words to look for. Give them with --topic "WORDS".')
    return Topical(topic_words)
