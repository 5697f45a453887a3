"""The search tables of one generation, and what is kept in memory of each page between queries."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from archive_indexer.search.duplicates import Groups
from archive_indexer.search.sorted_table import SortedTable, joined
from archive_indexer.search.tables import DEPARTURES, DOCS, FIELDS, LENGTHS, LOOSE_NAMES, NAMES, WORDS
from archive_indexer.search.words import language_number
from archive_indexer.store.manifest import Manifest
from archive_scanners.native.columns import to_numpy

#: The standing of the best page.
BEST_STANDING = 1 << 16
#: With neither views nor links, pages are ordered by little more than their length, and that counts less.
TRUST_WITHOUT_SIGNALS = 0.1
_READ = (
    *FIELDS,
    DOCS,
    LENGTHS,
    NAMES,
    WORDS,
    LOOSE_NAMES,
    DEPARTURES,
    "pages",
    "texts",
    "infoboxes",
    "categories",
)


class Order:
    """An order of the pages, best first, with the scores that put them in it."""

    def __init__(self, doc_ids: Any, scores: Any) -> None:
        self.doc_ids, self.scores = doc_ids, scores
        self.size = int(doc_ids.max()) + 1
        #: By doc id, as the next.
        self.ranks = self.by_doc(np.arange(1, len(doc_ids) + 1, dtype=np.int32))
        #: The score, from 0 for the last page to BEST_STANDING, whatever the profile's scale.
        self.standing = self.by_doc(
            ((scores - scores[-1]) / (scores[0] - scores[-1] or 1) * BEST_STANDING).astype(np.int32)
        )

    def by_doc(self, values: Any) -> Any:
        spread = np.zeros(self.size, values.dtype)
        spread[self.doc_ids] = values
        return spread


class Collection:
    """Its arrays are indexed by doc id."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        files = manifest.tables
        dictionaries = {
            "pages": ("host", "language", "source"),
            "categories": ("category",),
            **dict.fromkeys(FIELDS, ("term",)),
        }
        # A file of texts is named after its first doc id.
        first_keys = {"texts": [int(name.split("-")[1]) for name in files["texts"]]}
        self.tables = {
            table: SortedTable(
                [folder / name for name in files[table]],
                dictionaries.get(table, ()),
                first_keys.get(table, ()),
                table in (*FIELDS, "texts") and WORDS in files,
            )
            for table in _READ
            if table in files
        }
        #: The tables of postings that this index has.
        self.postings = [table for table in FIELDS if table in files]
        #: How far a page's standing counts.
        self.trust = 1 if manifest.views or manifest.counts.get("links") else TRUST_WITHOUT_SIGNALS
        self.order = Order(*map(joined, self.tables["pages"].columns("doc_id", "score")))
        self.pages, self.size = len(self.order.doc_ids), self.order.size
        #: Each page's language, as its number.
        self.languages = self._of_pages(self._coded("language"), language_number, np.uint8)
        #: None if no page is a copy.
        self.groups = self._groups()

    def on_hosts(self, hosts: Sequence[str]) -> Any:
        """Whether each page is on one of the hosts, or on a subdomain of one."""
        suffixes = tuple(f".{host}" for host in hosts)
        return self._of_pages(self._hosts, lambda name: f".{name}".endswith(suffixes), bool)

    def label(self, doc_id: int, name: str) -> str | None:
        """A page's `host` or `language`."""
        if sole := self.tables["pages"].sole_value(name):
            return str(sole)
        group, at = self.tables["pages"].place(int(self.order.ranks[doc_id]))
        (column,) = self.tables["pages"].read(group, name)
        if column.array.null_count and not column.array[at].is_valid:
            return None
        return column.strings.row(column.numbers[at]).decode()

    def categories(self, doc_ids: Sequence[int]) -> dict[int, list[str]]:
        """Each row group is searched once, for all the pages that it may hold."""
        found: dict[int, list[str]] = {doc: [] for doc in doc_ids}
        if table := self.tables.get("categories"):
            for group, docs in table.groups_of(sorted(found)).items():
                ids, names = table.read(group, "doc_id", "category")
                starts, ends = np.asarray(ids.numbers).searchsorted(np.add.outer([0, 1], docs)).tolist()
                for doc, start, end in zip(docs, starts, ends, strict=True):
                    for number in names.numbers[start:end]:
                        found[doc].append(names.strings.row(number).decode())
        return found

    def close(self) -> None:
        for table in self.tables.values():
            table.close()

    def _groups(self) -> Groups | None:
        if "duplicate_of" not in self.tables["pages"].names:
            return None
        (standing,) = self.tables["pages"].columns("duplicate_of")
        if standing.null_count == len(standing):
            return None
        ids = np.concatenate([_or_negative(chunk) for chunk in standing.chunks if len(chunk)])
        return Groups(self.size, self.order.doc_ids[ids >= 0], ids[ids >= 0])

    @cached_property
    def _hosts(self) -> list[tuple[list[Any], Any]]:
        return self._coded("host")

    def _coded(self, name: str) -> list[tuple[list[Any], Any]]:
        """A column of `pages` in pieces: the distinct values with NULL last, and each row's number."""
        pieces = []
        for chunk in self.tables["pages"].columns(name)[0].chunks:
            values, numbers = [*chunk.dictionary.to_pylist(), None], chunk.indices
            if len(numbers):
                pieces.append((values, _or_negative(numbers)))
        return pieces

    def _of_pages(
        self, pieces: list[tuple[list[Any], Any]], convert: Callable[[Any], Any], kind: type
    ) -> Any:
        converted = [np.array(list(map(convert, values)), kind)[numbers] for values, numbers in pieces]
        return self.order.by_doc(np.concatenate(converted))


def _or_negative(numbers: pa.Array) -> Any:
    """With -1 for NULL."""
    if not numbers.null_count:
        return to_numpy(numbers)
    valid, data = numbers.buffers()
    rows = slice(numbers.offset, numbers.offset + len(numbers))
    is_valid = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")[rows]
    return np.where(is_valid, np.frombuffer(data, f"i{numbers.type.byte_width}", rows.stop)[rows], -1)
