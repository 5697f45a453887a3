"""Finds the page that a title, alias, URL or key stands for."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from archive_indexer.errors import PageNotFound
from archive_indexer.reading.database import Database, require_unicode
from archive_indexer.reading.spellings import title_spellings, url_spellings, wiki_addresses

_MATCHES = 10
_SUGGESTIONS = 5
_SIMILAR = 0.85


class Match(NamedTuple):
    doc_id: int
    #: The title or URL of the redirect that led to the page, if one did.
    alias: str | None


class _Attempt(NamedTuple):
    """Compares an expression over a page's names with some values, on URLs that start with `site`."""

    expression: str
    values: list[Any]
    site: str = ""


def find_page(database: Database, text: str) -> list[Match]:
    """The pages that fit equally well, best ranked first: several wikis may share a title."""
    require_unicode(text)
    for attempt in _attempts(database, text):
        if attempt.values and (matches := _try(database, attempt)):
            return matches
    near = ", ".join(f'"{title}"' for title in _near_titles(database, text))
    advice = f"Near titles: {near}." if near else "`archive-indexer top` lists the best pages."
    raise PageNotFound(f'No page has the title, URL or key "{text}". {advice}')


def _attempts(database: Database, text: str) -> Iterator[_Attempt]:
    """From the most exact reading to the loosest."""
    titles, urls = title_spellings(text), url_spellings(text)
    addresses = wiki_addresses(text, database.manifest.sites)
    if "://" in text:
        yield _Attempt("url", [text])
    yield _Attempt("title", titles)
    yield _Attempt("key", [text.strip()])
    for address in addresses:
        if address.page_id is not None:
            yield _Attempt("page_id", [address.page_id], address.base_url)
        yield _Attempt("title", title_spellings(address.title), address.base_url)
    yield _Attempt("url", urls)
    yield _Attempt("try(url_decode(url))", [unquote(url) for url in urls])
    yield _Attempt("lower(title)", _lowered(database, titles))
    for address in addresses:
        yield _Attempt("lower(title)", _lowered(database, title_spellings(address.title)), address.base_url)


def _lowered(database: Database, titles: list[str]) -> list[str]:
    # Python lowers a final sigma and a dotted I otherwise than DuckDB does.
    rows = database.rows("SELECT lower(unnest($titles::VARCHAR[])) AS title", titles=titles)
    return [row["title"] for row in rows]


def _names(database: Database) -> str:
    """A row for each page and each redirect."""
    names = "SELECT doc_id, title, url, key, page_id, NULL::VARCHAR AS alias FROM pages"
    if database.has("redirects"):
        names += " UNION ALL SELECT doc_id, title, url, NULL, NULL, coalesce(title, url) FROM redirects"
    return f"({names})"


def _try(database: Database, attempt: _Attempt) -> list[Match]:
    rows = database.rows(
        f"""
        WITH found AS (
            SELECT doc_id, alias, list_position($wanted, {attempt.expression}) AS spelling
            FROM {_names(database)}
            WHERE {attempt.expression} IN $wanted AND starts_with(url, $site)
            QUALIFY spelling = min(spelling) OVER ()
        )
        SELECT doc_id, alias FROM found JOIN pages USING (doc_id)
        QUALIFY row_number() OVER (PARTITION BY doc_id ORDER BY alias NULLS FIRST) = 1
        ORDER BY alias IS NOT NULL, rank LIMIT {_MATCHES}
        """,
        wanted=attempt.values,
        site=attempt.site,
    )
    return [Match(**row) for row in rows]


def _near_titles(database: Database, text: str) -> list[str]:
    addresses = wiki_addresses(text, database.manifest.sites)
    spellings = title_spellings(addresses[-1].title if addresses else text)
    if not spellings:
        return []
    rows = database.rows(
        f"""
        SELECT title FROM (
            SELECT title, jaro_winkler_similarity(lower(strip_accents(title)), wanted) AS likeness
            FROM {_names(database)}, (SELECT lower(strip_accents($title)) AS wanted)
            WHERE likeness >= {_SIMILAR} OR (length(wanted) > 2 AND contains(lower(title), wanted))
        )
        GROUP BY title ORDER BY max(likeness) DESC, title LIMIT {_SUGGESTIONS}
        """,
        title=spellings[-1],
    )
    return [row["title"] for row in rows]
