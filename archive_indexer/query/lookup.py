"""Finds the pages that titles, aliases, URLs or keys stand for.

One name and a list of many go through the same attempts. Only a list needs Arrow, for one join per attempt.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from archive_indexer.errors import PageNotFound
from archive_indexer.query.database import Database, require_unicode
from archive_indexer.query.near_names import near_names
from archive_indexer.spellings import title_spellings, url_spellings, wiki_addresses

if TYPE_CHECKING:
    import pyarrow as pa

Sites = list[dict[str, Any]]
#: Stored values that a name may stand for, the likeliest first, each with the prefix that the URL must have.
Spellings = list[tuple[str, str]]

_MATCHES = 10
_SIMILAR = 0.85
#: Gives what a name may have been meant as, the likeliest first.
Readings = Callable[[str], list[str]]
_BATCH = 16384


class Attempt(NamedTuple):
    #: Joins a row of `_stored_names` to a spelling's `value`.
    condition: str
    spell: Callable[[str, Sites], Spellings]


def _exact_urls(name: str, sites: Sites) -> Spellings:
    return [(name, "")] if "://" in name else []


def _titles(name: str, sites: Sites) -> Spellings:
    titles = [(title, "") for title in title_spellings(name)]
    for address in wiki_addresses(name, sites) if "/" in name or "?" in name else ():
        titles += [(title, address.base_url) for title in title_spellings(address.title)]
    return titles


def _keys(name: str, sites: Sites) -> Spellings:
    return [(name.strip(), "")]


def _page_ids(name: str, sites: Sites) -> Spellings:
    addresses = wiki_addresses(name, sites) if "curid=" in name else []
    return [(str(each.page_id), each.base_url) for each in addresses if each.page_id is not None]


def _urls(name: str, sites: Sites) -> Spellings:
    return [(url, "") for url in url_spellings(name)]


def _decoded_urls(name: str, sites: Sites) -> Spellings:
    return [(unquote(url), "") for url in url_spellings(name)]


def _folder_urls(name: str, sites: Sites) -> Spellings:
    """A site on disk has guide/index.html under guide/."""
    urls = url_spellings(name)
    return [(url.removesuffix("index.html"), "") for url in urls if url.endswith("/index.html")]


#: From the most exact reading to the loosest.
_ATTEMPTS = (
    Attempt("url = value", _exact_urls),
    Attempt("title = value", _titles),
    Attempt("key = value", _keys),
    Attempt("page_id = value::BIGINT", _page_ids),
    Attempt("url = value", _urls),
    Attempt("try(url_decode(url)) = value", _decoded_urls),
    Attempt("url = value", _folder_urls),
    # Python lowers a final sigma and a dotted I otherwise than DuckDB does.
    Attempt("lower(title) = lower(value)", _titles),
)


def _stored_names(database: Database) -> str:
    """A subquery with a row for each page and each redirect. `alias` is NULL for a page."""
    names = "SELECT doc_id, title, url, key, page_id, NULL::VARCHAR AS alias FROM pages"
    if database.has("redirects"):
        names += " UNION ALL SELECT doc_id, title, url, NULL, NULL, coalesce(title, url) FROM redirects"
    return f"({names})"


class Match(NamedTuple):
    doc_id: int
    #: The title or URL of the redirect that led to the page, if one did.
    alias: str | None


def find_page(database: Database, text: str) -> list[Match]:
    """The pages that fit equally well, best ranked first: several wikis may share a title."""
    require_unicode(text)
    for condition, spell in _ATTEMPTS:
        spellings = spell(text, database.manifest.sites)
        if spellings and (matches := _try(database, condition, spellings)):
            return matches
    near = ", ".join(f'"{title}"' for title in _near_titles(database, text))
    advice = f"Near titles: {near}." if near else "`archive-indexer top` lists the best pages."
    raise PageNotFound(f'No page has the title, URL or key "{text}". {advice}')


def _try(database: Database, condition: str, spellings: Spellings) -> list[Match]:
    rows = database.rows(
        f"""
        WITH wanted AS (
            SELECT unnest(range(len($texts))) AS spelling, unnest($texts) AS value, unnest($sites) AS site
        ), found AS (
            SELECT doc_id, alias
            FROM {_stored_names(database)} JOIN wanted ON {condition} AND starts_with(url, site)
            QUALIFY spelling = min(spelling) OVER ()
        )
        SELECT doc_id, alias FROM found JOIN pages USING (doc_id)
        QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY alias NULLS FIRST) = 1
        ORDER BY alias IS NOT NULL, rank LIMIT {_MATCHES}
        """,
        texts=[text for text, _ in spellings],
        sites=[site for _, site in spellings],
    )
    return [Match(**row) for row in rows]


def _near_titles(database: Database, text: str) -> list[str]:
    addresses = wiki_addresses(text, database.manifest.sites)
    spellings = title_spellings(addresses[-1].title if addresses else text)
    if not spellings:
        return []
    return near_names(database, f"SELECT title FROM {_stored_names(database)}", spellings[-1], _SIMILAR)


def find_pages(
    database: Database, names: "pa.Array | pa.ChunkedArray", readings: Readings = lambda name: [name]
) -> tuple[Any, Any]:
    """Positions in `names`, beside the ranks of their pages. Several wikis may share a title."""
    import numpy as np
    import pyarrow as pa

    schema = pa.schema(
        [("entry", pa.int64()), ("spelling", pa.int32()), ("value", pa.string()), ("site", pa.string())]
    )
    found, pending = [np.zeros((2, 0), np.int64)], np.ones(len(names), bool)
    for attempt in _ATTEMPTS:
        spellings = _spellings(_pending_names(names, pending), readings, attempt, database.manifest.sites)
        if len(wanted := rows_as_table(spellings, schema)):
            found.append(np.array([column.to_numpy() for column in _join(database, wanted, attempt).columns]))
            pending[found[-1][0]] = False
    entries, ranks = np.concatenate(found, axis=1)
    return entries, ranks


def rows_as_table(rows: Iterable[tuple[Any, ...]], schema: "pa.Schema") -> "pa.Table":
    import pyarrow as pa

    rest, batches = iter(rows), []
    while batch := list(islice(rest, _BATCH)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    return pa.Table.from_batches(batches, schema)


def _pending_names(names: "pa.Array | pa.ChunkedArray", pending: Any) -> Iterator[tuple[int, str]]:
    for start in range(0, len(pending), _BATCH):
        entries = pending[start : start + _BATCH].nonzero()[0]
        yield from zip(
            (entries + start).tolist(), names.slice(start, _BATCH).take(entries).to_pylist(), strict=True
        )


def _spellings(
    names: Iterable[tuple[int, str]], readings: Readings, attempt: Attempt, sites: Sites
) -> Iterator[tuple[Any, ...]]:
    for entry, name in names:
        values = (value for reading in readings(name) for value in attempt.spell(reading, sites))
        yield from ((entry, spelling, *value) for spelling, value in enumerate(values))


def _join(database: Database, wanted: "pa.Table", attempt: Attempt) -> "pa.Table":
    """A title beats an alias."""
    query = f"""
        SELECT entry, rank FROM pages JOIN (
            SELECT entry, doc_id
            FROM {_stored_names(database)} JOIN wanted ON {attempt.condition} AND starts_with(url, site)
            QUALIFY rank() OVER (PARTITION BY entry ORDER BY spelling, alias IS NOT NULL) = 1
        ) USING (doc_id)"""
    return database.arrow_over(query, wanted=wanted)
