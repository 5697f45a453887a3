"""Makes a crawl's progress durable, several pages at a time."""

import time

from archive_indexer.crawl.storage.corpus import Corpus
from archive_indexer.crawl.storage.hosts import Hosts
from archive_indexer.crawl.storage.state import State
from archive_indexer.crawl.storage.warcs import WarcFiles

#: The seconds between checkpoints. Within these bounds they take a twentieth of the time.
SHORTEST, LONGEST = 0.05, 1.0


class Checkpoints:
    def __init__(self, state: State, warcs: WarcFiles, corpus: Corpus, hosts: Hosts) -> None:
        self._state, self._warcs, self._corpus, self._hosts = state, warcs, corpus, hosts
        self._next = 0.0

    def make_if_due(self) -> None:
        self._corpus.flush()
        if self._warcs.is_full or (self._state.in_transaction and time.monotonic() >= self._next):
            self.make()

    def make(self) -> None:
        """Call it only between responses. The records reach the disk before the state that counts on them."""
        started = time.monotonic()
        self._corpus.flush()
        self._hosts.flush()
        self._warcs.sync()
        self._state.commit()
        if self._warcs.is_full:
            self._warcs.finish()
        self._corpus.trim()
        ended = time.monotonic()
        self._next = ended + min(max(20 * (ended - started), SHORTEST), LONGEST)
