"""The commands that show how good an index is: `eval` in figures, and `report` in pictures."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import archive_indexer as library
from archive_indexer.cli import options
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, command, option
from archive_indexer.cli.output import (
    Column,
    figure_text,
    heading,
    print_fields,
    print_json,
    print_table,
    say,
)
from archive_indexer.cli.progress import reporter
from archive_indexer.cli.terminal import clean
from archive_indexer.units import counted

_LISTED = 5


@command(
    """
    archive-indexer eval --freq next-month.tsv
    archive-indexer eval --freq next-month.tsv --profile links
    archive-indexer eval --freq next-month.tsv --weight links=2 --json
    archive-indexer eval --queries queries.tsv
    archive-indexer eval --queries queries.tsv --profile links --per-query
    archive-indexer eval --queries queries.tsv --run run.txt --qrels qrels.txt
    """
)
def eval(
    context: typer.Context,
    freq: Annotated[
        list[str] | None, option("--freq", "LATER", "Views that the index has not seen. Repeatable.")
    ] = None,
    queries: Annotated[
        str | None, option("--queries", "FILE", "Queries with their right URLs, as TSV or CSV.")
    ] = None,
    per_query: Annotated[bool, typer.Option("--per-query", help="List each query's scores too.")] = False,
    run: Annotated[str | None, option("--run", "FILE", "Write the queries' results as a TREC run.")] = None,
    qrels: Annotated[
        str | None, option("--qrels", "FILE", "Write the right pages as TREC qrels that match the run.")
    ] = None,
    profile: options.Profile = None,
    weight: options.Weight = None,
    freq_combine: options.FreqCombine = None,
    freq_days: options.FreqDays = None,
    freq_wiki: options.FreqWiki = None,
    freq_host: options.FreqHost = None,
    freq_columns: options.FreqColumns = None,
    freq_encoding: options.FreqEncoding = None,
    freq_decimal: options.FreqDecimal = None,
    freq_date_format: options.FreqDateFormat = None,
    allow_damaged: options.AllowDamaged = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    temp_dir: options.SystemTempDir = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Judge the ranking by later views, or search by queries.

    With --freq, the index's order stands beside simpler ones, and beside its profile without each term.
    With --queries, search with the index's order stands beside search with the alphabet's and with none.
    """
    if per_query and queries is None:
        raise library.UsageError("--per-query goes with --queries.")
    if {run, qrels} & {"-", "/dev/stdout"}:
        raise library.UsageError("The figures go to stdout, so --run and --qrels cannot. Name a file.")
    with library.open_index(index) as handle:
        # Which of its two forms applies is for the library to check.
        evaluate: Callable[..., library.ViewsEvaluation | library.QueriesEvaluation] = handle.eval
        result = evaluate(
            freq=freq,
            queries=queries,
            run=run,
            qrels=qrels,
            profile=profile,
            weights=options.parse_weights(weight),
            allow_damaged=allow_damaged,
            workers=workers,
            memory=memory,
            temp_dir=temp_dir,
            progress=reporter(),
            **options.freq_options(context),
        )
    if as_json:
        print_json(result)
    elif isinstance(result, library.ViewsEvaluation):
        _print_orders(result)
    else:
        _print_search(result)
        if per_query:
            _print_queries(result)


def _print_orders(result: "library.ViewsEvaluation") -> None:
    viewed = f"{result.viewed_pages:,} of {counted(result.pages, 'page')}"
    say(f"Judged by {counted(result.views, 'view')} of {viewed}, main pages aside.")
    if result.unmatched_views:
        say(f"Another {counted(result.unmatched_views, 'view matches', 'views match')} no page.")
    say("top N%: the views of an order's first pages, over the most that so many pages could have.\n")
    tops = [f"top {share:.0%}" for share in result.orders[0].capture]
    print_table(
        [Column("order"), *(Column(name, numeric=True) for name in (*tops, "NDCG", "Spearman"))],
        (
            [order.name, *map(figure_text, (*order.capture.values(), order.ndcg, order.spearman))]
            for order in result.orders
        ),
    )
    _print_intervals(result.orders)


def _print_intervals(orders: "list[library.JudgedOrder]") -> None:
    labels = {f"capture_{share}": f"top {share:.0%}" for share in orders[0].capture} | {"ndcg": "NDCG"}
    if orders[0].spearman is not None:
        labels["spearman"] = "Spearman"
    heading("95% intervals")
    print_table(
        [Column("order"), *(Column(label, numeric=True) for label in labels.values())],
        ([order.name, *(_span(order.intervals[name]) for name in labels)] for order in orders),
    )
    heading("Each order minus the index's. An interval that holds 0 does not tell the two apart")
    compared = ("capture_0.1", "ndcg")
    titles = [title for name in compared for title in (labels[name], "95% interval")]
    print_table(
        [Column("order"), *(Column(title, numeric=True) for title in titles)],
        ([order.name, *(cell for name in compared for cell in _gap(order, name))] for order in orders[1:]),
    )


def _gap(order: "library.JudgedOrder", name: str) -> tuple[str, str]:
    return f"{order.differences[name]:+.3f}", _span(order.difference_intervals[name], "+")


def _print_search(result: "library.QueriesEvaluation") -> None:
    left_out = f", and {result.unanswerable:,} with no answer in the index" if result.unanswerable else ""
    labels = _labels(result.depth)
    print_fields(
        [
            ("Queries", f"{result.queries:,}{left_out}"),
            *(
                (label, f"{figure_text(getattr(result, name))}  (95%: {_span(result.intervals[name])})")
                for name, label in labels.items()
            ),
        ]
    )
    heading("Search with each order of the pages")
    names = (labels["ndcg"], labels["mrr"], "nDCG - index's", "95% interval")
    print_table(
        [Column("order"), *(Column(name, numeric=True) for name in names)],
        (
            [order.name, figure_text(order.ndcg), figure_text(order.mrr)]
            + ([f"{order.difference:+.3f}", _span(order.intervals["difference"], "+")] if at else ["", ""])
            for at, order in enumerate(result.orders)
        ),
    )
    unknown = [f"line {each.line}: {each.url}" for each in result.unknown_examples]
    for title, count, examples in (
        ("Queries that found no right page", result.missed, result.missed_examples),
        ("URLs that are not in the index", result.unknown_urls, unknown),
    ):
        if count:
            heading(f"{title}: {count:,}")
            say("\n".join([*map(clean, examples[:_LISTED]), *(["..."] if count > _LISTED else [])]))


def _print_queries(result: "library.QueriesEvaluation") -> None:
    labels, others = _labels(result.depth), [order.name for order in result.orders[1:]]
    heading("Each query, with its nDCG under the other orders")
    names = (labels["ndcg"], labels["mrr"], labels["recall"], *others)
    print_table(
        [Column("id"), *(Column(name, numeric=True) for name in names), Column("query")],
        (
            [
                each.id,
                *map(figure_text, (each.ndcg, each.mrr, each.recall, *map(each.ndcg_by_order.get, others))),
                each.query,
            ]
            for each in result.per_query
        ),
    )


def _labels(depth: int) -> dict[str, str]:
    return {
        "ndcg": f"nDCG@{depth}",
        "mrr": f"MRR@{depth}",
        "recall": f"Recall@{depth}",
        "first_right": "Right first",
    }


def _span(interval: tuple[float, float], sign: str = "") -> str:
    return " to ".join(f"{end:{sign}.3f}" for end in interval)


@command(
    """
    archive-indexer report
    archive-indexer report -o birds.html --freq later-views.tsv
    """
)
def report(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", readable=False, help="The HTML file to write.")
    ] = Path("report.html"),
    freq: Annotated[
        list[str] | None,
        typer.Option(
            "--freq", metavar="LATER", help="Later views, which add the capture curves. Repeatable."
        ),
    ] = None,
    freq_combine: options.FreqCombine = None,
    freq_days: options.FreqDays = None,
    freq_wiki: options.FreqWiki = None,
    freq_host: options.FreqHost = None,
    freq_columns: options.FreqColumns = None,
    freq_encoding: options.FreqEncoding = None,
    freq_decimal: options.FreqDecimal = None,
    freq_date_format: options.FreqDateFormat = None,
    allow_damaged: options.AllowDamaged = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    temp_dir: options.SystemTempDir = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Draw the index as one offline HTML file.

    It shows the best pages and why, views against PageRank, distributions, the best hosts or categories,
    what moved since the last generation, and what was skipped.
    """
    options.require_html_file(output)
    with library.open_index(index) as handle:
        result = handle.report(
            output,
            freq=freq or None,
            allow_damaged=allow_damaged,
            workers=workers,
            memory=memory,
            temp_dir=temp_dir,
            progress=reporter(),
            **options.freq_options(context),
        )
    if as_json:
        print_json(result)
    else:
        say(f"Wrote {clean(str(result.path))}. Open it in a browser.")
