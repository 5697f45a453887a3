"""Everything that the index knows of one page, and why it ranks where it does."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from archive_indexer.errors import PageNotFound
from archive_indexer.query.database import Database, require_unicode, terms_of
from archive_indexer.query.lookup import find_page
from archive_indexer.query.neighbours import LinkedPage, best_linked, best_pages
from archive_indexer.serialisation import INLINE

_LISTED = 10


@dataclass(frozen=True)
class TermShare:
    """One term of the profile, for one page."""

    name: str
    sql: str
    weight: float
    value: float
    #: `weight` times `value`. The contributions add up to the score.
    contribution: float
    #: `contribution` as a part of the score; None where the score is 0.
    share: float | None


@dataclass(frozen=True)
class Capture:
    """A row of the table `captures`."""

    url: str
    timestamp: datetime | None
    status: int | None
    content_digest: str | None
    warc_filename: str
    warc_record_offset: int | None


@dataclass(frozen=True)
class InfoboxField:
    """A row of the table `infoboxes`."""

    template: str | None
    position: int
    field: str
    value: str


@dataclass(frozen=True)
class PageReport:
    """A page's row and surroundings. Each column is also an attribute, as in `page.rank`."""

    columns: dict[str, Any] = field(metadata=INLINE)
    terms: list[TermShare]
    #: The titles of the page's redirects, or the URLs of those that have none.
    aliases: list[str]
    categories: list[str]
    #: The ten best ranked pages that link here.
    best_inlinks: list[LinkedPage]
    #: The alias by which the page was found, if it was.
    redirected_from: str | None
    #: Other pages that the same words name, as on another wiki.
    namesakes: list[LinkedPage]
    #: Every capture of its URL, oldest first, also those after --as-of. None if the index is too old to tell.
    history: list[Capture] | None
    #: Up to ten other pages of its group of duplicates: the one that stands for it, then the best ranked.
    copies: list[LinkedPage]
    #: The filled fields of its infoboxes, in order. None if the index is too old to tell.
    infobox: list[InfoboxField] | None = None
    #: The ten best ranked pages that it links to. None in a very large index, where `Index.links` has them.
    best_outlinks: list[LinkedPage] | None = None

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["columns"][name]
        except KeyError:
            raise AttributeError(f"A page has no column {name!r}") from None


def page_by_key(database: Database, key: str) -> dict[str, Any]:
    """Its row of `pages`."""
    require_unicode(key)
    if row := _row(database, "key", key):
        return row
    raise PageNotFound(f'No page has the key "{key}".')


def describe_named(database: Database, title_or_url: str, text: bool) -> PageReport:
    match, *others = find_page(database, title_or_url)
    return replace(
        describe_page(database, _row(database, "doc_id", match.doc_id), text),
        redirected_from=match.alias,
        namesakes=best_pages(database, [other.doc_id for other in others], _LISTED),
    )


def describe_page(database: Database, row: dict[str, Any], text: bool) -> PageReport:
    doc_id = row["doc_id"]
    inlinks, outlinks = best_linked(database, row, _LISTED)
    return PageReport(
        columns=row | (_article(database, doc_id) if text else {}),
        terms=_terms(database, row),
        aliases=_texts(database, "redirects", "coalesce(title, url)", doc_id),
        categories=_texts(database, "categories", "category", doc_id),
        best_inlinks=inlinks,
        redirected_from=None,
        namesakes=[],
        history=_history(database, row["url"]),
        copies=_copies(database, row),
        infobox=_infobox(database, doc_id),
        best_outlinks=outlinks,
    )


def _row(database: Database, column: str, value: str | int) -> dict[str, Any]:
    """Empty if no page has the value. Its rank is found first, so that one row group is read whole."""
    found = database.rows(f"SELECT rank FROM pages WHERE {column} = $value LIMIT 1", value=value)
    return database.rows("FROM pages WHERE rank = $rank", **found[0])[0] if found else {}


def _file_of(database: Database, table: str, doc_id: int) -> str:
    """Each file is named after its first doc id, which spares reading the footers of the others."""
    firsts = [int(name.split("-")[1]) for name in database.manifest.tables[table]]
    file = max(bisect_right(firsts, doc_id) - 1, 0)
    return database.source(table, slice(file, file + 1))


def _article(database: Database, doc_id: int) -> dict[str, Any]:
    database.require_text("show", "Leave out --text")
    source = _file_of(database, "texts", doc_id)
    rows = database.rows(f"SELECT summary, text FROM {source} WHERE doc_id = $id", id=doc_id)
    if not rows:
        raise database.damaged("the table texts does not have one row for each page")
    return rows[0]


def _terms(database: Database, row: dict[str, Any]) -> list[TermShare]:
    from archive_ranking.profile import explain

    terms = terms_of(database.manifest)
    if not terms:
        return []
    with database.cursor() as cursor:
        values = explain(cursor, terms, row, database.manifest.counts["pages"])
    shares = []
    for term, value in zip(terms, values, strict=True):
        contribution = term.weight * value
        share = contribution / row["score"] if row["score"] else None
        shares.append(TermShare(term.name, term.sql, term.weight, value, contribution, share))
    return shares


def _texts(database: Database, table: str, expression: str, doc_id: int) -> list[str]:
    if not database.has(table):
        return []
    query = f"SELECT DISTINCT {expression} AS text FROM {table} WHERE doc_id = $id ORDER BY text"
    return [row["text"] for row in database.rows(query, id=doc_id)]


def _history(database: Database, url: str) -> list[Capture] | None:
    if not database.has("captures"):
        return None
    query = "FROM captures WHERE url = $url ORDER BY timestamp NULLS FIRST, warc_filename, warc_record_offset"
    return [Capture(**row) for row in database.rows(query, url=url)]


def _infobox(database: Database, doc_id: int) -> list[InfoboxField] | None:
    if not database.has("infoboxes"):
        return None
    source = _file_of(database, "infoboxes", doc_id)
    query = f"SELECT template, position, field, value FROM {source} WHERE doc_id = $id ORDER BY position"
    return [InfoboxField(**row) for row in database.rows(query, id=doc_id)]


def _copies(database: Database, row: dict[str, Any]) -> list[LinkedPage]:
    if "duplicate_of" not in row or row["source"] != "web":
        return []
    query = f"""
        SELECT rank, title, url, key FROM pages
        WHERE coalesce(duplicate_of, doc_id) = $standing AND doc_id != $id
        ORDER BY duplicate_of NULLS FIRST, rank LIMIT {_LISTED}"""
    standing = row["doc_id"] if row["duplicate_of"] is None else row["duplicate_of"]
    return [LinkedPage(**each) for each in database.rows(query, standing=standing, id=row["doc_id"])]
