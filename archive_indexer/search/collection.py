"""The search tables of one generation, with what is kept in memory between queries."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from archive_indexer.search.postings import Postings
from archive_indexer.search.sorted_table import SortedTable, joined
from archive_indexer.search.tables import ALL_FIELDS, DOCS, FIELDS, LENGTHS, NAMES
from archive_scanners.native.columns import to_numpy


class Collection:
    """Its arrays are indexed by doc id, and loaded when first needed."""

    def __init__(self, folder: Path, files: Mapping[str, Sequence[str]]) -> None:
        dictionaries = {"pages": ["host"], **dict.fromkeys(FIELDS, ("term",))}
        self._tables = {
            table: SortedTable([folder / name for name in files[table]], dictionaries.get(table, ()))
            for table in (*FIELDS, DOCS, LENGTHS, NAMES, "pages", "texts")
        }
        self.docs, self.names, self.texts = (self._tables[table] for table in (DOCS, NAMES, "texts"))

    def postings(self, term: str) -> list[Postings]:
        return [Postings(self._tables[table], fields, term) for table, fields in FIELDS.items()]

    @cached_property
    def _ranking(self) -> tuple[Any, Any]:
        """Doc ids and their scores, best first."""
        doc_ids, scores = map(joined, self._tables["pages"].columns("doc_id", "score"))
        return doc_ids, scores

    @property
    def pages(self) -> int:
        return len(self._ranking[0])

    @cached_property
    def size(self) -> int:
        return int(self._ranking[0].max()) + 1

    @cached_property
    def ranks(self) -> Any:
        return self._by_doc(self._ranking[0], np.arange(1, self.pages + 1, dtype=np.int32))

    def score(self, doc_id: int) -> float:
        return float(self._ranking[1][self.ranks[doc_id] - 1])

    @cached_property
    def standing(self) -> Any:
        """The static score, from 0 for the last page to 1 for the first, whatever the profile's scale."""
        doc_ids, scores = self._ranking
        return self._by_doc(
            doc_ids, ((scores - scores[-1]) / (scores[0] - scores[-1] or 1)).astype(np.float32)
        )

    @cached_property
    def relative_lengths(self) -> dict[str, Any]:
        """Per field, each page's length over the mean of the pages that have the field."""
        doc_ids, *lengths = map(joined, self._tables[LENGTHS].columns("doc_id", *ALL_FIELDS))
        return {
            name: self._by_doc(
                doc_ids, (each * (np.count_nonzero(each) / max(1, each.sum()))).astype(np.float32)
            )
            for name, each in zip(ALL_FIELDS, lengths, strict=True)
        }

    def on_hosts(self, hosts: Sequence[str]) -> Any:
        """Whether each page is on one of the hosts, or on a subdomain of one."""
        suffixes = tuple(f".{host}" for host in hosts)
        flags = [
            np.array([f".{name}".endswith(suffixes) for name in names])[numbers]
            for names, numbers in self._hosts
        ]
        return self._by_doc(self._ranking[0], np.concatenate(flags))

    @cached_property
    def _hosts(self) -> list[tuple[list[str], Any]]:
        (hosts,) = self._tables["pages"].columns("host")
        return [(chunk.dictionary.to_pylist(), to_numpy(chunk.indices)) for chunk in hosts.chunks]

    def _by_doc(self, doc_ids: Any, values: Any) -> Any:
        spread = np.zeros(self.size, values.dtype)
        spread[doc_ids] = values
        return spread

    def close(self) -> None:
        for table in self._tables.values():
            table.close()
