"""The command `show`."""

from itertools import groupby
from typing import Annotated, Any

import typer

import archive_indexer as library
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, as_typed, command
from archive_indexer.cli.output import (
    Column,
    heading,
    print_fields,
    print_json,
    print_table,
    say,
)
from archive_indexer.cli.terminal import clean, log
from archive_indexer.serialisation import as_text

#: The columns whose digits are grouped; the other integers are ids and positions.
_AMOUNTS = {"views", "popularity", "length", "inlinks", "outlinks", "captures"}


@command(
    """
    archive-indexer show "Barn owl"
    archive-indexer show "Barn owl" --text
    archive-indexer show https://en.wikipedia.org/wiki/Barn_owl --json
    """
)
def show(
    title_or_url: Annotated[
        str,
        typer.Argument(metavar="TITLE_OR_URL", parser=as_typed, help="A page's title, alias, URL or key."),
    ],
    text: Annotated[bool, typer.Option("--text", help="Print its text, or add that to --json.")] = False,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Explain one page's rank, or print its text.

    Prints its signals, each term's share of its score, its infobox, aliases, categories and captures, and
    the best pages that link to it and from it. Exits with 1 if there is no such page.
    """
    with library.open_index(index) as handle:
        page = handle.show(title_or_url, text=text)
    if as_json:
        print_json(page)
    elif text:
        say(clean(page.title or page.url))
        if page.text:
            # Code keeps its tabs, which would be printed as escapes.
            say("\n" + page.text.expandtabs(4))
        else:
            log("This page has no text.")
    else:
        _print_page(page)


def _print_page(page: "library.PageReport") -> None:
    say(clean(page.title or page.url))
    if page.redirected_from:
        say(clean(f"(redirected from {page.redirected_from})"))
    heading("Signals")
    signals = {name: value for name, value in page.columns.items() if value is not None and name != "title"}
    print_fields((name, _signal_text(name, value)) for name, value in signals.items())
    _print_terms(page.terms, page.score)
    _print_infobox(page)
    for name, texts in (("Aliases", page.aliases), ("Categories", page.categories)):
        if texts:
            heading(name)
            say("\n".join(map(clean, texts)))
    _print_history(page)
    is_copy = page.columns.get("duplicate_of") is not None
    _print_links("Copies, of which the first stands for all" if is_copy else "Copies", "url", page.copies)
    _print_links("Best in-links", "title", page.best_inlinks)
    _print_links("Best out-links", "title", page.best_outlinks or [])
    _print_links("Other pages of this name", "url", page.namesakes)


def _signal_text(name: str, value: Any) -> str:
    if name in _AMOUNTS:
        return f"{value:,}".removesuffix(".0")
    return f"{value:.6g}" if isinstance(value, float) else as_text(value)


def _print_terms(terms: list["library.TermShare"], score: float) -> None:
    if not terms:
        return
    heading(f"Score {score:.3f}")
    header = [
        Column("term"),
        Column("value", numeric=True),
        Column("weight", numeric=True),
        Column("adds", numeric=True, optional=True),
        Column("share", numeric=True),
    ]
    rows = [
        [
            term.name,
            f"{term.value:.3f}",
            f"{term.weight:g}",
            f"{term.contribution:.3f}",
            "-" if term.share is None else f"{term.share:.1%}",
        ]
        for term in terms
    ]
    print_table(header, rows)


def _print_infobox(page: "library.PageReport") -> None:
    if page.infobox is None and page.source == "mediawiki":
        heading("Infobox")
        say("This index is older than the table infoboxes. To get it, scan again.")
    for template, fields in groupby(page.infobox or (), lambda each: each.template):
        heading(clean(template or "Infobox"))
        print_fields((each.field, _on_one_line(each.value)) for each in fields)


def _on_one_line(value: str) -> str:
    return "; ".join(line.removeprefix("- ") for line in value.split("\n") if line)


def _print_history(page: "library.PageReport") -> None:
    if page.history is None and page.source == "web":
        heading("Captures")
        say("This index is older than the table captures. To list them, scan again.")
    if not page.history:
        return
    heading("Captures")
    header = [
        Column("time"),
        Column("status", numeric=True),
        Column("content"),
        Column("offset", numeric=True, optional=True),
        Column("file", optional=True),
    ]
    rows = []
    for each in page.history:
        is_indexed = (each.timestamp, each.content_digest) == (page.timestamp, page.content_digest)
        content = (each.content_digest or "-")[:8] + (" (indexed)" if is_indexed else "")
        cells = [each.timestamp, each.status, content, each.warc_record_offset, each.warc_filename]
        rows.append(["-" if cell is None else as_text(cell) for cell in cells])
    print_table(header, rows)


def _print_links(name: str, column: str, pages: list["library.LinkedPage"]) -> None:
    if pages:
        heading(name)
        rows = [[str(page.rank), getattr(page, column) or page.url] for page in pages]
        print_table([Column("rank", numeric=True), Column(column)], rows)
