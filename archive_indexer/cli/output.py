"""What commands print on stdout: sentences, JSON, pages and query results."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from archive_indexer.cli.table import SAMPLE, Column, print_table
from archive_indexer.cli.terminal import UNSAFE, bold, clean, columns, paragraph, wrap, write
from archive_indexer.cli.values import as_text, plain


def say(text: str = "") -> None:
    """Prints text with every control character escaped but the line feed."""
    write(paragraph(text, sys.stdout))


def heading(text: str) -> None:
    """Starts a section, after an empty line."""
    write("\n" + "".join(f"{bold(line)}\n" for line in wrap(clean(text), columns(sys.stdout))))


def print_json(document: Any) -> None:
    write("\n".join(map(_safe_json, _dumps(document, indent=2).split("\n"))) + "\n")


def print_json_rows(names: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    """A list of objects, one to a line. A failure part way leaves it unclosed, so never valid."""
    keys = _distinct_keys(names)
    lines = (_safe_json(_dumps(dict(zip(keys, row, strict=True)))) for row in rows)
    opening = "[\n"
    while batch := list(islice(lines, SAMPLE)):
        write(opening + ",\n".join(batch))
        opening = ",\n"
    write("[]\n" if opening == "[\n" else "\n]\n")


def print_rows(names: Sequence[str], rows: Iterator[Sequence[Any]]) -> None:
    """Any query's result, with its values unrounded."""
    sample = list(islice(rows, SAMPLE))
    header = [Column(name, any(_is_number(row[at]) for row in sample)) for at, name in enumerate(names)]
    print_table(header, ([as_text(value) for value in row] for row in chain(sample, rows)))


def print_pages(rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows of `pages` as a ranking. Views and hosts get a column where they tell pages apart."""
    rows = iter(rows)
    sample = list(islice(rows, SAMPLE))
    header = [Column("rank", numeric=True), Column("title"), Column("score", numeric=True, optional=True)]
    if any(row["views"] is not None for row in sample):
        header.append(Column("views", numeric=True, optional=True))
    header.append(Column("inlinks", numeric=True, optional=True))
    if len({row["host"] for row in sample}) > 1:
        header.append(Column("host", optional=True))
    print_table(header, ([_page_cell(row, column.name) for column in header] for row in chain(sample, rows)))


def print_hosts(rows: Iterable[Mapping[str, Any]]) -> None:
    header = [Column("rank", numeric=True), Column("host"), Column("pages", numeric=True, optional=True)]
    cells = ([str(row["rank"]), row["host"], f"{row['pages']:,}", f"{row['pagerank']:.6f}"] for row in rows)
    print_table([*header, Column("pagerank", numeric=True, optional=True)], cells)


def _page_cell(row: Mapping[str, Any], name: str) -> str:
    value = row[name]
    if name == "title":
        return str(value or row["url"])
    if value is None:
        return "-"
    return format(value, {"score": ".3f", "views": ",", "inlinks": ","}.get(name, ""))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _dumps(document: Any, indent: int | None = None) -> str:
    # JSON is UTF-8. In another locale its own escapes keep it valid.
    utf8 = (sys.stdout.encoding or "utf-8").lower().replace("-", "") == "utf8"
    return json.dumps(plain(document), ensure_ascii=not utf8, allow_nan=False, indent=indent)


def _safe_json(line: str) -> str:
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _distinct_keys(names: Sequence[str]) -> list[str]:
    """A join may repeat a column's name, and an object would keep only the last."""
    keys: list[str] = []
    for name in names:
        key, repeat = name, 0
        while key in keys or (repeat and key in names):
            repeat += 1
            key = f"{name}_{repeat}"
        keys.append(key)
    return keys
