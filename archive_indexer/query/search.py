"""Search on an open generation."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from archive_indexer.query.database import Database, Query
from archive_indexer.query.facets import Hit
from archive_indexer.query.listings import checked_count, checked_offset, page_filter
from archive_indexer.query.topics import Topic
from archive_indexer.store.integrity import raise_unless_damage

if TYPE_CHECKING:
    import pyarrow as pa

    from archive_indexer.search.collection import Order
    from archive_indexer.search.searcher import Found, Request, Searcher

#: Paging repeats a filter, and each takes a byte for every page.
KEPT_FILTERS = 8


@dataclass(frozen=True)
class Options:
    """The keywords of `Index.search`."""

    n: int = 10
    offset: int = 0
    require_all: bool = False
    prefix: bool = False
    explain: bool = False
    exact: bool = False
    where: str | None = None
    category: Topic | None = None
    keep_duplicates: bool = False
    host: str | None = None


class Search:
    """Opens the search tables at the first query. Later ones run side by side."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._searcher: Searcher | None = None
        self._opening = threading.Lock()
        self._allowed = lru_cache(KEPT_FILTERS)(self._passing)
        #: A page of results asks for its facets and then for its rows, and one search serves for both.
        self._last_hits: tuple[str, Options, Found] | None = None

    def rows(self, query: str, options: Options) -> list[dict[str, Any]]:
        from archive_indexer.search.results import completion_rows, search_rows

        with self._opened() as searcher:
            request = self._request(query, options)
            if options.prefix:
                return completion_rows(searcher, request)
            return search_rows(searcher, request, self._among_last_hits(query, options))

    def arrow(self, query: str, options: Options) -> "pa.Table":
        import pyarrow as pa

        from archive_indexer.search.results import result_type

        rows = pa.array(self.rows(query, options), result_type(options.prefix, options.explain))
        return pa.Table.from_batches([pa.RecordBatch.from_struct_array(rows)])

    def doc_ids(self, query: str, n: int, order: "Order | None" = None) -> list[int]:
        """The best pages alone, copies too, since any may be the one that was judged.

        `order` takes the place of the index's.
        """
        from archive_indexer.search.searcher import Request

        with self._opened() as searcher:
            return [
                match.doc_id
                for match in searcher.find(Request(query, n, order=order, keep_duplicates=True)).matches
            ]

    def hits(self, query: str, options: Options) -> list[Hit]:
        """The pages of `rows`, without the work on their snippets."""
        with self._opened() as searcher:
            found, pages = searcher.find(self._request(query, options)), searcher.collection
            self._last_hits = query, options, found
            docs = [match.doc_id for match in found.matches]
            categories = pages.categories(docs)
            return [
                Hit(doc, rank, pages.label(doc, "host"), categories[doc])
                for doc, rank in zip(docs, pages.order.ranks[docs].tolist(), strict=True)
            ]

    def highlights(self, query: str, texts: Iterable[str], exact: bool) -> list[list[tuple[int, int]]]:
        with self._opened() as searcher:
            return searcher.highlighter(query, exact).spans(list(texts))

    def previews(self, doc_ids: Sequence[int], snippets: bool) -> list[dict[str, Any]]:
        with self._opened() as searcher:
            return searcher.previews.rows(doc_ids, snippets)

    def starts(self, doc_ids: Sequence[int]) -> dict[int, str]:
        """The snippets of `previews` alone."""
        with self._opened() as searcher:
            return searcher.previews.starts(doc_ids)

    def advice(self, query: str, options: Options) -> str | None:
        """For a query without hits: which of its operators kept them out, if the plain words have any."""
        from archive_indexer.search.query import parse_query

        parsed = parse_query(query)
        operators, plain = parsed.operators + ["--all"] * options.require_all, parsed.without_operators
        if not operators:
            return None
        relaxed = replace(options, n=1, require_all=False)
        if not self.rows(plain, relaxed) or self.rows(query, replace(options, n=1)):
            return None
        meanings = "; ".join(f"{each} {_meaning(each)}" for each in operators)
        return f"The query has operators: {meanings}. Without them it finds pages: {plain}"

    def text(self, doc_id: int) -> tuple[str, bytes | None]:
        """A page's `text` and `anchors`, from the files that are open for snippets."""
        with self._opened() as searcher:
            texts = searcher.collection.tables["texts"]
            names = [name for name in ("text", "anchors") if name in texts.names]
            [(text, *anchors)] = texts.string_rows([doc_id], *names)
            return text.decode(), b"".join(anchors) or None

    def close(self) -> None:
        with self._opening:
            searcher, self._searcher = self._searcher, None
        self._allowed.cache_clear()
        if searcher:
            searcher.close()

    def _among_last_hits(self, query: str, options: Options) -> "Found | None":
        """A longer list starts with the shorter one."""
        if not (last := self._last_hits):
            return None
        asked, longer, found = last
        end = options.offset + options.n
        if asked == query and end <= longer.n and replace(options, n=longer.n, offset=0) == longer:
            return found._replace(matches=found.matches[options.offset : end])
        return None

    def _request(self, query: str, options: Options) -> "Request":
        from archive_indexer.search.searcher import Request

        filters = options.where, options.category, options.host
        return Request(
            query,
            checked_count(options.n),
            checked_offset(options.offset),
            options.require_all,
            options.exact,
            options.explain,
            None if filters == (None, None, None) else self._allowed(*filters),
            keep_duplicates=options.keep_duplicates,
        )

    def _passing(self, where: str | None, category: Topic | None, host: str | None) -> Any:
        import numpy as np

        from archive_scanners.native.columns import to_numpy

        condition, values = page_filter(self._database, where, category, host)
        found = self._database.arrow(
            Query(f"SELECT doc_id FROM pages WHERE {condition}", values, where is not None)
        )
        allowed = np.zeros(self._open().collection.size, bool)
        for chunk in filter(len, found["doc_id"].chunks):
            allowed[to_numpy(chunk)] = True
        return allowed

    @contextmanager
    def _opened(self) -> Iterator["Searcher"]:
        import pyarrow as pa

        try:
            yield self._searcher or self._open()
        # Garbled pages can still unpack, into doc ids that no page has or text that is not UTF-8.
        except (OSError, pa.ArrowInvalid, IndexError, UnicodeDecodeError) as error:
            raise_unless_damage(error, self._database.folder)
            raise self._database.damaged(str(error).partition("\n")[0]) from error

    def _open(self) -> "Searcher":
        from archive_indexer.search.collection import Collection
        from archive_indexer.search.searcher import Searcher

        with self._opening:
            if self._searcher is None:
                self._database.require_text("search")
                self._database.require_files()
                self._searcher = Searcher(Collection(self._database.folder, self._database.manifest))
            return self._searcher


def _meaning(operator: str) -> str:
    if operator == "--all":
        return "requires every word"
    if operator.lstrip("+-").lower().startswith("site:"):
        return "leaves out that host" if operator.startswith("-") else "keeps only that host"
    return {"-": "leaves out the pages that have it", "+": "is required"}.get(
        operator[0], "must occur as typed"
    )
