"""What the front page and a page of results show, gathered from the library's calls on one generation."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from archive_indexer.index import Index
from archive_indexer.progress import Progress
from archive_indexer.query.facets import Facets

PAGE_SIZE = 10
_MAIN_FACETS, _FILTERS = 16, 8

Row = dict[str, Any]


class Asked(NamedTuple):
    """The parameters of `/search`. Without `q`, it lists the best pages that pass the filters."""

    q: str | None = None
    host: str | None = None
    category: list[str] | None = None
    category_depth: int = 0
    all: bool = False
    exact: bool = False
    keep_duplicates: bool = False
    offset: int = 0

    @property
    def kept(self) -> list[tuple[str, str | int]]:
        """The filters as the fields of a form, since a new query keeps them."""
        categories = [("category", name) for name in self.category or ()]
        fields = [("host", self.host), *categories, ("category_depth", self.filters["category_depth"])]
        return [(name, value) for name, value in fields if value]

    @property
    def filters(self) -> dict[str, Any]:
        depth = self.category_depth if self.category else 0
        # The page gives its own advice on a category without pages, so the library's warning is dropped.
        return {"host": self.host, "category": self.category, "category_depth": depth, "progress": Progress()}


@dataclass(frozen=True)
class Overview:
    pages: int
    #: The day of the scan.
    date: str
    best: list[Row]
    facets: Facets
    has_text: bool
    tables: list[str]


@dataclass(frozen=True)
class Listing:
    overview: Overview
    hits: list[Row]
    has_more: bool
    filters: Facets = field(default_factory=lambda: Facets([], []))
    #: If its operators are why the query has no hit: the query without them.
    plain_query: str | None = None


_overviews: WeakKeyDictionary[Index, Overview] = WeakKeyDictionary()
_gathering = Lock()


def overview(index: Index) -> Overview:
    """Worked out once for each generation."""
    if index not in _overviews:
        with _gathering:
            if index not in _overviews:
                info, best = index.info(), _best(index, Asked())[:PAGE_SIZE]
                _overviews[index] = Overview(
                    info.counts["pages"],
                    info.created[:10],
                    _with_previews(index, best),
                    index.facets(n=_MAIN_FACETS),
                    index.has_text,
                    index.tables,
                )
    return _overviews[index]


def listing(index: Index, asked: Asked) -> Listing:
    whole = overview(index)
    has_filters = asked.q and (len(whole.facets.hosts) > 1 or whole.facets.categories)
    # They come first, since the rows can then be taken from the same search.
    filters = index.facets(asked.q, _FILTERS, exact=asked.exact) if has_filters else Facets([], [])
    rows = _matches(index, asked.q, asked) if asked.q else _best(index, asked)
    hits, has_more = _with_previews(index, rows[:PAGE_SIZE]), len(rows) > PAGE_SIZE
    if not asked.q:
        main = Facets(whole.facets.hosts[:_FILTERS], whole.facets.categories[:_FILTERS])
        return Listing(whole, hits, has_more, main)
    if not hits:
        plain = index.plain_query(asked.q) if index.has_text else asked.q
        helps = (plain != asked.q or asked.all) and _matches(
            index, plain, asked._replace(all=False, offset=0)
        )
        return Listing(whole, [], False, plain_query=plain if helps else None)
    if index.has_text:
        _highlight(index, hits[0]["corrected"] or asked.q, hits, asked.exact)
    return Listing(whole, hits, has_more, filters)


def _best(index: Index, asked: Asked) -> list[Row]:
    """Like `_matches`, with one row more than a page shows, which tells whether another page follows."""
    with index.top_rows(PAGE_SIZE + 1, offset=asked.offset, **asked.filters) as rows:
        return list(rows)


def _matches(index: Index, query: str, asked: Asked) -> list[Row]:
    if not index.has_text:
        return index.search_titles(query, PAGE_SIZE + 1, offset=asked.offset, **asked.filters)
    return index.search_rows(
        query,
        PAGE_SIZE + 1,
        offset=asked.offset,
        all=asked.all,
        exact=asked.exact,
        keep_duplicates=asked.keep_duplicates,
        **asked.filters,
    )


def _with_previews(index: Index, rows: list[Row]) -> list[Row]:
    """Gives the rows of `top` and of both searches the same keys."""
    blank: Row = dict.fromkeys(("language", "section", "corrected", "duplicates", "duplicate_of"))
    blank |= {"snippet": "", "title_marks": [], "snippet_marks": []}
    if not index.has_text:
        return [blank | row for row in rows]
    previews = index.previews(
        [row["doc_id"] for row in rows], snippets=any("snippet" not in row for row in rows)
    )
    return [blank | preview | row for row, preview in zip(rows, previews, strict=True)]


def _highlight(index: Index, query: str, hits: list[Row], exact: bool) -> None:
    places = [(hit, name) for hit in hits for name in ("title", "snippet")]
    marks = index.highlights(query, [hit[name] or "" for hit, name in places], exact=exact)
    for (hit, name), spans in zip(places, marks, strict=True):
        hit[f"{name}_marks"] = spans
