"""Tells a detour, which sets a cookie and leads back, from a loop of redirects.

A URL on the way round is asked again if it would now be sent other cookies, as it would by a browser.
"""

from archive_indexer.crawl.cookies import Jars
from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.storage.corpus import DONE, Corpus, KnownUrl
from archive_indexer.crawl.storage.state import State
from archive_scanners.web.http import Headers
from archive_scanners.web.urls.normalise import host_of

LOOP = "redirect loop"
#: How often a URL may redirect in one run, since a site may set a new cookie every time.
MAX_TURNS = 4


class Detours:
    def __init__(self, state: State, corpus: Corpus, discovery: Discovery, jars: Jars) -> None:
        self._state, self._corpus, self._discovery, self._jars = state, corpus, discovery, jars
        # Per redirect: a hash of the cookies that this run last sent for it, and how often it asked.
        state.execute("CREATE TEMP TABLE turns (id INTEGER PRIMARY KEY, target TEXT, cookies, count)")
        state.execute("CREATE INDEX temp.turns_by_target ON turns (target)")
        earlier = "SELECT url, redirect, ?, 0 FROM captures WHERE redirect IS NOT NULL"
        state.execute(f"INSERT INTO turns {earlier}", (hash(""),))

    def turns(self, entry: KnownUrl) -> int:
        """How often the URL has redirected in this run."""
        row = self._state.execute("SELECT count FROM turns WHERE id = ?", (entry.id,)).fetchone()
        return row[0] if row else 0

    def note(self, entry: KnownUrl, response: Response, now: float) -> bool:
        """Takes any answer. True if this run has counted the URL before, as a redirect to another."""
        query = "SELECT 1 FROM turns WHERE id = ? AND target != ? AND count > 0"
        is_repeat = bool(self._state.execute(query, (entry.id, entry.url)).fetchone())
        self._jars.receive(entry.url, Headers(response.headers), now)
        if response.redirect:
            row = (entry.id, response.redirect, hash(response.cookies), self.turns(entry) + 1)
            self._state.execute("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)", row)
        return is_repeat

    def has_new_cookies(self, entry: KnownUrl, now: float) -> bool:
        """Whether a URL that redirected may answer otherwise now."""
        cookies = hash(self._jars.of(host_of(entry.url), now).header(entry.url))
        query = "SELECT 1 FROM turns WHERE id = ? AND cookies != ? AND count < ?"
        return bool(self._state.execute(query, (entry.id, cookies, MAX_TURNS)).fetchone())

    def closes_loop(self, entry: KnownUrl, was_known: bool, now: float) -> bool:
        """Takes a stored redirect, and queues what is to be asked again if it is part of a detour.

        `was_known` says that the URL had answered before.
        """
        way = self._discovery.way_from(entry)
        is_round = bool(way) and way[-1].id == entry.id
        if not is_round and not self._is_temporary(entry):
            return False
        # An earlier run's cookies are gone, so the URL that set them has to do it again.
        again = next((hop for hop in way if not self.turns(hop) and self.sets_cookie(hop)), None)
        if is_round and not again:
            again = next((hop for hop in way if self.has_new_cookies(hop, now)), None)
        if again:
            self._discovery.ask_again(again, is_revisit=any(hop.is_page for hop in (entry, *way)))
        if (is_round or was_known) and self.sets_cookie(entry):
            self._release(entry, now)
        return is_round and not again

    def sets_cookie(self, entry: KnownUrl) -> bool:
        capture = self._corpus.capture(entry.id)
        response = capture and self._corpus.load(capture)
        return bool(response and Headers(response.headers).all("set-cookie"))

    def _is_temporary(self, entry: KnownUrl) -> bool:
        capture = self._corpus.capture(entry.id)
        return capture is not None and capture.status not in (301, 308)

    def _release(self, entry: KnownUrl, now: float) -> None:
        """Many pages may have been sent to one URL for their cookie, and it leads back to only one."""
        sent_here = f"state = {DONE} AND id IN (SELECT id FROM turns WHERE target = ?)"
        for source in self._corpus.walk(sent_here, entry.url):
            if self._is_temporary(source) and self.has_new_cookies(source, now):
                self._discovery.ask_again(source, is_revisit=bool(source.is_page))
