"""The SQL expressions of a profile: what they may use, and how they are checked and evaluated."""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import duckdb

from archive_ranking.schema import ADDED_COLUMNS, TABLES

#: What an expression can read, with the types. `N` is the number of pages.
SIGNALS = {
    name: kind
    for name, kind in TABLES["pages"].items()
    if name not in ("rank", "score", *ADDED_COLUMNS["pages"])
}
SIGNALS["N"] = "BIGINT"

_NUMBER_TYPES = ("BOOLEAN", "FLOAT", "DOUBLE", "DECIMAL", "BIGNUM")
_ONE_EXPRESSION = "Write one SQL expression, such as ln(1 + inlinks), without SELECT, FROM, AS or ';'."
_OWN_COLUMNS = "Use only the page's own columns, and N for the number of pages."
_NOT_REPEATABLE = (
    "its value depends on chance, the clock or a setting, so runs would differ",
    "Use hash(url) in place of random(), and a fixed TIMESTAMP '2026-01-01' in place of now().",
)
_NOT_PER_PAGE = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "* or COLUMNS",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column position",
}


class BadExpression(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy


def values_sql(expressions: Sequence[str]) -> str:
    """A list of the expressions' values as DOUBLE, with NULL where one fails for a page."""
    return "[" + ", ".join(f"TRY({_enclosed(sql)}::DOUBLE)" for sql in expressions) + "]"


def terms_view(expressions: Sequence[str], pages: str) -> str:
    """Makes the view `terms`: each doc id with its `term_values`. The expressions see only the signals."""
    columns = ", ".join(f'"{name}"' for name in SIGNALS)
    values = values_sql(expressions)
    return f"CREATE VIEW terms AS SELECT doc_id, {values} AS term_values FROM (SELECT {columns} FROM {pages})"


def evaluate(
    connection: duckdb.DuckDBPyConnection, expressions: Sequence[str], signals: Mapping[str, object]
) -> list[float | None]:
    """The expressions' values for one page."""
    query = f"SELECT {values_sql(expressions)} FROM ({_row_sql()})"
    [(values,)] = connection.execute(query, [signals[name] for name in SIGNALS]).fetchall()
    return list(values)


def create_sample(connection: duckdb.DuckDBPyConnection) -> None:
    """Make the one-row table on which `check` tries expressions."""
    connection.execute(f"CREATE TABLE sample AS {_row_sql()}", list(_sample_row().values()))


def check(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    """Raise BadExpression unless `sql` gives a number that depends on one page alone."""
    try:
        _check_syntax(connection, sql)
        _check_type(connection, sql)
        _check_repeatable(connection, sql)
        evaluate(connection, [sql], _sample_row())
    except RecursionError:
        raise BadExpression("it is nested too deeply", "Split it into several terms.") from None
    except duckdb.ParserException as error:
        raise BadExpression(_first_line(error), _ONE_EXPRESSION) from None
    except duckdb.Error as error:
        raise BadExpression(_first_line(error), "Correct the expression, which is DuckDB SQL.") from None
    try:
        connection.execute(f"SELECT {_enclosed(sql)} FROM sample").fetchall()
    except duckdb.Error as error:
        remedy = "Correct it, or write TRY(...) around it if it is meant to fail for some pages."
        raise BadExpression(f"it fails on a sample page: {_first_line(error)}", remedy) from None


def _sample_row() -> dict[str, object]:
    # Columns differ, so that dividing by the difference of two of them works.
    def value(kind: str, number: int) -> object:
        others = {"VARCHAR": "sample", "BOOLEAN": True, "DOUBLE": 1 / number}
        return datetime(1990 + number, 1, 1) if kind == "TIMESTAMP" else others.get(kind, number)

    return {name: value(kind, number) for number, (name, kind) in enumerate(SIGNALS.items(), 1)}


def _check_syntax(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    # Parsing it both bare and enclosed leaves no way for its brackets to close the enclosing ones.
    for query in (f"SELECT {sql}", f"SELECT {_enclosed(sql)}"):
        if len(connection.extract_statements(query)) != 1:
            raise BadExpression("it holds several statements", _ONE_EXPRESSION)
    tree = connection.execute("SELECT json_serialize_sql(?)", [f"SELECT {_enclosed(sql)}"]).fetchall()[0][0]
    for node in _nodes(json.loads(tree)):
        if node.get("class") in _NOT_PER_PAGE:
            raise BadExpression(f"it uses {_NOT_PER_PAGE[node['class']]}", _OWN_COLUMNS)
        # age(x) counts from today, though DuckDB takes it for repeatable.
        if node.get("function_name") == "age" and len(node["arguments"]) < 2:
            raise BadExpression(*_NOT_REPEATABLE)


def _check_type(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    try:
        # WHERE admits neither aggregates nor anything that makes several rows.
        query = f"DESCRIBE SELECT {_enclosed(sql)} FROM sample WHERE {_enclosed(sql)} IS NULL OR true"
        kind = connection.execute(query).fetchall()[0][1]
    except duckdb.BinderException as error:
        if "aggregate" in str(error):
            raise BadExpression("it uses an aggregate function", _OWN_COLUMNS) from None
        if "Referenced column" in str(error):
            cause = _first_line(error).replace(" in FROM clause!", "")
            raise BadExpression(cause, f"Use these columns: {', '.join(SIGNALS)}.") from None
        raise
    if kind.partition("(")[0] not in _NUMBER_TYPES and not kind.endswith(("INT", "INTEGER")):
        raise BadExpression(f"its value is {kind}, not a number", "Make it a number or a condition.")


def _check_repeatable(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    # An index key must also give the same value every time, and DuckDB tests that for each overload.
    # TRY finds the volatile functions inside lambdas, where that test does not look.
    key = f"{_enclosed(sql)}::DOUBLE + N"
    for trial in (
        f"CREATE INDEX trial ON sample (({key})); DROP INDEX trial",
        f"SELECT TRY({key}) FROM sample",
    ):
        try:
            connection.execute(trial)
        except duckdb.Error as error:
            if "side effects" in str(error) or "volatile" in str(error):
                raise BadExpression(*_NOT_REPEATABLE) from None


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from _nodes(child)


def _enclosed(sql: str) -> str:
    # The line break ends a trailing comment.
    return f"({sql}\n)"


def _row_sql() -> str:
    return "SELECT " + ", ".join(f'?::{kind} AS "{name}"' for name, kind in SIGNALS.items())


def _first_line(error: duckdb.Error) -> str:
    return str(error).partition("\n")[0].split(" Error: ", 1)[-1]
