"""Finds the known URLs that differ only in their escapes, and the one that is fetched for them all."""

import json
from collections.abc import Iterator, Sequence

from archive_indexer.crawl.storage.corpus import BLOCKED, ROBOTS, WAITING, Corpus, KnownUrl
from archive_indexer.crawl.storage.state import State
from archive_scanners.web.urls.escapes import may_have_twins, plain_spelling


class Twins:
    """Its table is made anew in each run, so the state of any release serves as it is."""

    def __init__(self, state: State, corpus: Corpus) -> None:
        self._state, self._corpus = state, corpus
        state.execute(
            "CREATE TEMP TABLE twins (plain TEXT, id INTEGER, PRIMARY KEY (plain, id)) WITHOUT ROWID"
        )
        rows = state.execute(f"SELECT url, id FROM urls WHERE kind != {ROBOTS}")
        state.executemany(
            "INSERT INTO twins VALUES (?, ?)",
            ((plain_spelling(url), url_id) for url, url_id in rows if may_have_twins(url)),
        )

    def stand_ins(self, entries: Sequence[KnownUrl]) -> list[KnownUrl]:
        """For each entry, itself or the twin that is fetched in its place."""
        plain = {each.id: plain_spelling(each.url) for each in entries if may_have_twins(each.url)}
        if not plain:
            return list(entries)
        self._state.executemany("INSERT OR IGNORE INTO twins (id, plain) VALUES (?, ?)", plain.items())
        groups = self._state.execute(
            "SELECT plain, json_group_array(id) FROM twins WHERE plain IN (SELECT value FROM json_each(?)) "
            "GROUP BY plain HAVING count(*) > 1",
            (json.dumps(list(plain.values())),),
        ).fetchall()
        best = {name: min(self._corpus.with_ids(json.loads(ids)), key=_preference) for name, ids in groups}
        return [best.get(plain.get(entry.id), entry) for entry in entries]

    def queued(self) -> Iterator[KnownUrl]:
        """Those in the queue that have a twin."""
        shared = "SELECT plain FROM twins GROUP BY plain HAVING count(*) > 1"
        return self._corpus.walk(
            f"state <= {WAITING} AND id IN (SELECT id FROM twins WHERE plain IN ({shared}))"
        )


def _preference(entry: KnownUrl) -> tuple[bool, bool, bool, int, int]:
    """The first that was found, unless the site does not know or allow that spelling."""
    is_unknown = (entry.reason or "").startswith("status 4") and entry.checked is not None
    return (
        not entry.is_page,
        is_unknown or entry.state == BLOCKED,
        entry.checked is None,
        entry.state,
        entry.id,
    )
