"""The queries behind `top` and `sql`: the best pages or hosts that pass some filters, and a user's own SQL.

The checks on SQL that a user typed keep a slip from writing over the index. They are no sandbox: a query may
read any file that its user may, so that the index can be joined with their own tables.
"""

import re
from typing import Any

from archive_indexer.errors import UsageError
from archive_indexer.query.database import Database, Query, require_unicode
from archive_indexer.query.topics import Topic
from archive_indexer.spellings import host_spellings

#: More pages than an index can hold, and less than DuckDB's LIMIT can take.
_ALL = 2**53

_QUERY_WORDS = {"select", "from", "with", "values", "table", "pivot", "unpivot"}
_CATALOG_WORDS = {"describe", "desc", "show", "summarize"}
_OPENINGS = {"explain", "analyze", "analyse", "(", ";"}
_TOKEN = re.compile(rb"\w+|.", re.DOTALL)


def top_query(
    database: Database,
    n: int,
    where: str | None,
    category: Topic | None,
    host: str | None,
    hosts: bool,
    offset: int = 0,
) -> Query:
    if hosts:
        return hosts_query(n, where, category, host, offset)
    condition, values = page_filter(database, where, category, host)
    if where is None and category is None and host is None:
        # Parquet's statistics then rule out all but the first row groups.
        condition, values = "rank <= $last", {"last": checked_count(n) + checked_offset(offset)}
    text = f"SELECT * FROM pages WHERE {condition} ORDER BY rank LIMIT $n OFFSET $offset"
    return Query(
        text, values | {"n": checked_count(n), "offset": checked_offset(offset)}, by_user=where is not None
    )


def hosts_query(
    n: int, where: str | None, category: Topic | None, host: str | None, offset: int = 0
) -> Query:
    if category is not None:
        raise UsageError("Hosts have no categories. Give either --hosts or --category.")
    require_unicode(host)
    condition = "true" if where is None else user_condition(where)
    text = f"""
        WITH ranked AS (
            SELECT row_number() OVER (ORDER BY pagerank DESC, pages DESC, md5(host)) AS rank, * FROM hosts
        )
        SELECT * FROM ranked
        WHERE {condition} AND ($all OR host IN $hosts) ORDER BY rank LIMIT $n OFFSET $offset"""
    values = {"n": checked_count(n), "all": host is None, "hosts": host_spellings(host or "") or [""]}
    return Query(text, values | {"offset": checked_offset(offset)}, by_user=where is not None)


def checked_count(n: int) -> int:
    if n < 0:
        raise UsageError(f"The number of rows cannot be negative, but is {n}.")
    return min(n, _ALL)


def checked_offset(offset: int) -> int:
    if offset < 0:
        raise UsageError(f"--offset cannot be negative, but is {offset}.")
    return min(offset, _ALL)


def page_filter(
    database: Database, where: str | None, category: Topic | None, host: str | None
) -> tuple[str, dict[str, Any]]:
    """A condition on `pages`, and the values to bind to it."""
    require_unicode(host)
    conditions = []
    values: dict[str, Any] = {}
    if where is not None:
        conditions.append(user_condition(where))
    if category is not None:
        condition, values = category.condition(database)
        conditions.append(condition)
    if host is not None:
        conditions.append("host IN $hosts")
        values["hosts"] = host_spellings(host) or [""]
    return " AND ".join(conditions) or "true", values


def user_query(text: str) -> Query:
    """One statement that only reads."""
    import duckdb

    require_unicode(text)
    try:
        with duckdb.connect(config={"autoload_known_extensions": False, "threads": 1}) as parser:
            statements = parser.extract_statements(text)
    except duckdb.Error as error:
        raise UsageError(str(error)) from error
    if len(statements) != 1:
        raise UsageError(f"Give one query, not {len(statements)}. For example: SELECT count(*) FROM pages")
    if not _only_reads(_tokens(text)):
        raise UsageError(
            "sql only reads: it runs SELECT, DESCRIBE, SHOW, SUMMARIZE, PIVOT and EXPLAIN. To save a "
            "result, name a .csv, .parquet or .jsonl file with -o."
        )
    return Query(text, by_user=True)


def user_condition(text: str) -> str:
    """One expression, in brackets that it cannot close or comment out."""
    import duckdb

    require_unicode(text)
    try:
        duckdb.SQLExpression(text)
    except duckdb.Error as error:
        raise UsageError(
            f"--where takes one SQL expression, such as \"kind = 'article'\". {error}"
        ) from error
    return f"(\n{text}\n)"


def _tokens(text: str) -> list[str]:
    """The first word or sign of each token. That of a string or a quoted name is its quote."""
    import duckdb

    encoded = text.encode()
    starts = (start for start, kind in duckdb.tokenize(text) if kind != duckdb.token_type.comment)
    matches = (_TOKEN.match(encoded, start) for start in starts)
    return [match[0].decode(errors="replace").lower() for match in matches if match]


def _only_reads(tokens: list[str]) -> bool:
    # DuckDB's statement types do not tell: COPY runs inside EXPLAIN ANALYZE and inside WITH.
    verb = next((token for token in tokens if token not in _OPENINGS), "")
    nested_copy = any(
        tokens[at] in ("as", "materialized") and tokens[at + 1 : at + 3] == ["(", "copy"]
        for at in range(len(tokens))
    )
    return verb in _QUERY_WORDS | _CATALOG_WORDS and not nested_copy
