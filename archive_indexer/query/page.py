"""Everything that the index knows of one page, and why it ranks where it does."""

from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from archive_indexer.errors import UsageError
from archive_indexer.query.database import Database, terms_of
from archive_indexer.query.lookup import find_page
from archive_indexer.serialisation import INLINE

_INLINKS = 10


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
class LinkedPage:
    rank: int
    title: str | None
    url: str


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

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["columns"][name]
        except KeyError:
            raise AttributeError(f"A page has no column {name!r}") from None


def describe_page(database: Database, title_or_url: str, text: bool = False) -> PageReport:
    match, *others = find_page(database, title_or_url)
    [row] = database.rows("SELECT * FROM pages WHERE doc_id = $id", id=match.doc_id)
    return PageReport(
        columns=row | _article(database, match.doc_id) if text else row,
        terms=_terms(database, row),
        aliases=_texts(database, "redirects", "coalesce(title, url)", match.doc_id),
        categories=_texts(database, "categories", "category", match.doc_id),
        best_inlinks=_best_inlinks(database, match.doc_id),
        redirected_from=match.alias,
        namesakes=_best(database, "$ids", ids=[other.doc_id for other in others]) if others else [],
        history=_history(database, row["url"]),
        copies=_copies(database, row),
        infobox=_infobox(database, match.doc_id),
    )


def _article(database: Database, doc_id: int) -> dict[str, Any]:
    if not database.has("texts"):
        raise UsageError(
            f"The index at {database.folder} was built with --no-text or from SQL tables alone, so it has "
            "no text to show. Leave out --text, or scan again with the pages' text."
        )
    rows = database.rows("SELECT summary, text FROM texts WHERE doc_id = $id", id=doc_id)
    if not rows:
        raise database.damaged("the table texts does not have one row for each page")
    return rows[0]


def _terms(database: Database, row: dict[str, Any]) -> list[TermShare]:
    from archive_ranking.profile import explain

    terms = terms_of(database.manifest)
    if not terms:
        return []
    [count] = database.rows("SELECT count(*) AS pages FROM pages")
    with database.cursor() as cursor:
        values = explain(cursor, terms, row, count["pages"])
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
    # Each file is named after its first doc id, which spares reading the footers of the others.
    firsts = [int(name.split("-")[1]) for name in database.manifest.tables["infoboxes"]]
    file = max(bisect_right(firsts, doc_id) - 1, 0)
    source = database.source("infoboxes", slice(file, file + 1))
    query = f"SELECT template, position, field, value FROM {source} WHERE doc_id = $id ORDER BY position"
    return [InfoboxField(**row) for row in database.rows(query, id=doc_id)]


def _copies(database: Database, row: dict[str, Any]) -> list[LinkedPage]:
    if "duplicate_of" not in row or row["source"] != "web":
        return []
    query = f"""
        SELECT rank, title, url FROM pages WHERE coalesce(duplicate_of, doc_id) = $standing AND doc_id != $id
        ORDER BY duplicate_of NULLS FIRST, rank LIMIT {_INLINKS}"""
    standing = row["doc_id"] if row["duplicate_of"] is None else row["duplicate_of"]
    return [LinkedPage(**each) for each in database.rows(query, standing=standing, id=row["doc_id"])]


def _best_inlinks(database: Database, doc_id: int) -> list[LinkedPage]:
    if not database.has("links"):
        return []
    return _best(database, "(SELECT src FROM links WHERE dst = $id)", id=doc_id)


def _best(database: Database, doc_ids: str, **values: Any) -> list[LinkedPage]:
    query = f"SELECT rank, title, url FROM pages WHERE doc_id IN {doc_ids} ORDER BY rank LIMIT {_INLINKS}"
    return [LinkedPage(**row) for row in database.rows(query, **values)]
