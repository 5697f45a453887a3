"""The report on an index, section by section: the best pages, later views, moves and omissions."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from archive_indexer.destination import opened_outside_index
from archive_indexer.errors import InputError
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, terms_of
from archive_indexer.query.diff import ChangedPage, compare
from archive_indexer.query.listings import hosts_query
from archive_indexer.report.charts import (
    GREY,
    Bar,
    Curve,
    colour,
    curve_chart,
    dashes,
    legend,
    percent,
    share_axis,
    stacked_bars,
    swatch,
)
from archive_indexer.report.contents import besides_prose
from archive_indexer.report.distributions import distributions, views_against_pagerank
from archive_indexer.report.markup import (
    Html,
    columns,
    document,
    figures,
    isolated,
    join,
    note,
    page_link,
    panel,
    section,
    shorten,
    table,
    tag,
)
from archive_indexer.store.generation import earlier_generations
from archive_indexer.store.layout import index_of
from archive_indexer.units import counted
from archive_ranking.profile import Term, explain

if TYPE_CHECKING:
    from archive_indexer.evaluate.views import JudgedOrder, ViewsEvaluation

_PAGES = 20
_GROUPS = 12
#: PageRank is summed as a decimal, since sums of floats differ from run to run.
_CATEGORIES = """
    SELECT category, count(*) AS pages, coalesce(sum(views), 0) AS views,
        coalesce(sum(pagerank::DECIMAL(18, 17)), 0)::DOUBLE AS pagerank
    FROM categories JOIN pages USING (doc_id)
    GROUP BY category ORDER BY 3 DESC, 4 DESC, md5(category) LIMIT $n"""
_LINKED_HOSTS = """
    SELECT dst_host AS host, 0 AS pages, sum(links) AS links FROM host_links WHERE dst_host <> src_host
    GROUP BY dst_host ORDER BY 3 DESC, md5(dst_host) LIMIT $n"""
#: What a row is, for the tables that are counted only where they have any.
_ROWS = {
    "infoboxes": "infobox field",
    "external_links": "external link",
    "category_parents": "category parent",
}
_MOVED = "What moved"
_MOVES = 8
_OMISSIONS = 10
_LONGEST_MESSAGE = 500


@dataclass(frozen=True)
class ReportResult:
    path: Path
    generation: str
    pages: int
    #: The size of the file.
    bytes: int
    #: The figures behind the capture curves. None without later views.
    evaluation: "ViewsEvaluation | None"


def write_report(
    generation: Database, path: Path, judge: Callable[[], "ViewsEvaluation"] | None, progress: Progress
) -> ReportResult:
    generation.require_files()
    with opened_outside_index(path, generation.folder) as stream:
        evaluation = judge() if judge else None
        with Database(generation.folder, bounded=True) as database:
            [row] = database.rows("SELECT count(*) AS pages, min(host) AS host, max(host) AS last FROM pages")
            title = f"Index of {shorten(row['host'])}" if row["host"] == row["last"] else "Index report"
            content = document(title, _sections(database, row["pages"], evaluation, progress))
        stream.write(content)
    return ReportResult(path, generation.manifest.generation, row["pages"], len(content), evaluation)


def _sections(
    database: Database, pages: int, evaluation: "ViewsEvaluation | None", progress: Progress
) -> list[Html]:
    steps: list[Callable[[], Html]] = [
        lambda: _overview(database, pages),
        lambda: _best_pages(database, pages),
        lambda: _capture_curves(evaluation) if evaluation else Html(),
        lambda: views_against_pagerank(database, pages),
        lambda: distributions(database),
        lambda: _best_categories(database),
        lambda: _best_hosts(database),
        lambda: besides_prose(database),
        lambda: _what_moved(database),
        lambda: _omissions(database),
    ]
    sections = []
    with progress.stage("Drawing", len(steps)) as advance:
        for step in steps:
            sections.append(step())
            advance(len(sections))
    return sections


def _overview(database: Database, pages: int) -> Html:
    manifest = database.manifest
    counts = {"page": pages} | {
        noun: manifest.counts.get(f"{noun}s", 0) for noun in ("link", "redirect", "host")
    }
    counts |= {noun: count for name, noun in _ROWS.items() if (count := manifest.counts.get(name))}
    if manifest.views:
        counts["matched view"] = manifest.views["matched_views"]
    named = {noun if count == 1 else f"{noun}s": count for noun, count in counts.items()}
    return join([note(f"Generation {manifest.generation}"), figures(named)])


def _best_pages(database: Database, pages: int) -> Html:
    terms = terms_of(database.manifest)
    rows = database.rows("FROM pages WHERE rank <= $n ORDER BY rank", n=_PAGES)
    with database.cursor() as cursor:
        bars = [_page_bar(row, terms, explain(cursor, terms, row, pages)) for row in rows]
    keys = (
        tag("span", swatch(colour(at)), isolated(term.name), f" \xd7 {term.weight:g}", title=_formula(term))
        for at, term in enumerate(terms)
    )
    lowered = any(length < 0 for bar in bars for length, _ in bar.segments)
    return section(
        "Best pages",
        note(
            "Each score is the sum of the profile's weighted terms.",
            " Terms to the left of the line lower it." if lowered else "",
        ),
        legend(keys),
        stacked_bars(bars),
    )


def _formula(term: Term) -> str:
    return shorten(" ".join(term.sql.split()), 500)


def _page_bar(row: dict[str, Any], terms: tuple[Term, ...], values: list[float]) -> Bar:
    parts = [(term.weight * value, term.name) for term, value in zip(terms, values, strict=True)]
    score = f"{row['score']:.3f}" if abs(row["score"]) < 1e5 else f"{row['score']:.3e}"
    segments = [(part, f"{shorten(name)}: {part:+.3f}") for part, name in parts]
    return Bar(page_link(row["title"], row["url"]), score, segments)


def _best_categories(database: Database) -> Html:
    rows = database.rows(_CATEGORIES, n=_GROUPS) if database.has("categories") else []
    if not rows:
        return Html()
    measure, name = ("views", "views") if rows[0]["views"] else ("pagerank", "PageRank")
    return _groups("Best categories", f"By the {name} of their pages together.", rows, "category", measure)


def _best_hosts(database: Database) -> Html:
    # The hosts that a lone site links to have nearly equal PageRank, so their links say more.
    lone = database.manifest.counts.get("hosts") == 1
    if lone and database.has("host_links") and (rows := database.rows(_LINKED_HOSTS, n=_GROUPS)):
        return _groups("Best hosts", "By the links to them from the one indexed host.", rows, "host", "links")
    if not database.has("hosts"):
        return Html()
    query = hosts_query(_GROUPS, None, None, None)
    rows = database.rows(query.text, **query.values)
    return _groups("Best hosts", "By PageRank over the links between hosts.", rows, "host", "pagerank")


def _groups(heading: str, basis: str, rows: list[dict[str, Any]], name: str, measure: str) -> Html:
    bars = []
    for row in rows:
        value, pages = row[measure], row["pages"]
        figure = f"{value:.2%}" if measure == "pagerank" else f"{value:,}"
        size = tag("span", f" ({counted(pages, 'page')})", class_="note") if pages else ""
        bars.append(Bar(join([isolated(row[name]), size]), figure, [(value, figure)]))
    return section(heading, note(basis), stacked_bars(bars))


def _capture_curves(evaluation: "ViewsEvaluation") -> Html:
    orders = evaluation.orders
    # Orders often coincide, and dashes let the one beneath show.
    curves = [Curve(each.name, each.curve, colour(at), dashes(at)) for at, each in enumerate(orders)]
    best = Curve("best possible", evaluation.best_curve, GREY)
    x, y = share_axis("Share of the pages, best first"), share_axis("Share of the later views")
    tops = list(orders[0].capture)
    rows = [[curve.key(), *_captured(order)] for curve, order in zip(curves, orders, strict=True)]
    rows.append([best.key(), *("1.000" for _ in tops)])
    return section(
        "Capture of later views",
        note(
            f"Judged by {counted(evaluation.views, 'view')} of {evaluation.viewed_pages:,} of "
            f"{counted(evaluation.pages, 'page')}, main pages aside. The table gives the views of each "
            "order's top pages as a share of the most that so many pages could have."
        ),
        *(note(tag("b", "Warning: "), warning) for warning in evaluation.warnings),
        columns(
            curve_chart(x, y, evaluation.curve_points, [*curves, best]),
            table(["Order, in its top", *map(percent, tops)], rows),
        ),
    )


def _captured(order: "JudgedOrder") -> list[str]:
    return [f"{share:.3f}" for share in order.capture.values()]


def _what_moved(database: Database) -> Html:
    index = index_of(database.folder)
    if index is None or not any(earlier_generations(index, database.folder.name)):
        return section(_MOVED, note("No earlier generation is kept, so there is nothing to compare with."))
    try:
        diff = compare(database.folder, None, None, _MOVES)
    except InputError as error:
        # Damage to an old generation says nothing against this one.
        return section(_MOVED, note(f"The previous generation cannot be read. {error}"))
    lists = {
        "Risen": diff.risen,
        "Fallen": diff.fallen,
        "New": diff.new,
        "Gone": diff.gone,
        "Edited": diff.edited,
    }
    panels = (
        panel(name, table(["Page", "Was", "Now"], map(_move_row, pages)))
        for name, pages in lists.items()
        if pages
    )
    return section(
        _MOVED,
        note(f"Ranks since generation {diff.old_generation}."),
        figures(diff.counts),
        columns(*panels),
    )


def _move_row(page: ChangedPage) -> list[str]:
    ranks = ("-" if rank is None else f"{rank:,}" for rank in (page.old_rank, page.new_rank))
    return [page_link(page.title, page.url), *ranks]


def _omissions(database: Database) -> Html:
    manifest = database.manifest
    skipped = _reasons(manifest.skipped, "Records") or note("No record was skipped.")
    return section(
        "Skipped and unmatched",
        columns(panel("Skipped records", skipped), _unmatched(manifest.views), _problems(database)),
        _warnings(manifest.warnings),
    )


def _reasons(counts: dict[str, int], unit: str) -> Html:
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    rows = [[isolated(reason), f"{count:,}"] for reason, count in ordered if count]
    return table(["Reason", unit], rows) if rows else Html()


def _unmatched(views: dict[str, Any] | None) -> Html:
    if not views:
        return Html()
    largest = [
        [isolated(str(row["name"])), f"{row['views']:,}"] for row in views.get("largest_unmatched", [])
    ]
    return panel(
        "Unmatched views",
        note(
            f"{views['views'] - views['matched_views']:,} of {counted(views['views'], 'view')}, in "
            f"{views['rows'] - views['matched_rows']:,} of {counted(views['rows'], 'row')}, found no page."
        ),
        table(["Largest", "Views"], largest[:_OMISSIONS]) if largest else "",
        _reasons(views.get("skipped", {}), "Rows skipped"),
    )


def _problems(database: Database) -> Html:
    query = (
        "SELECT *, count(*) OVER () AS total FROM problems ORDER BY position IS NULL, file, position LIMIT $n"
    )
    problems = database.rows(query, n=_OMISSIONS) if database.has("problems") else []
    if not problems:
        return Html()
    rows = (
        [
            tag("span", isolated(PurePath(row["file"]).name), ": ", shorten(row["reason"], _LONGEST_MESSAGE)),
            "-" if row["position"] is None else f"{row['position']:,}",
        ]
        for row in problems
    )
    rest = _remainder(problems[0]["total"], "the table problems")
    return panel("Damaged or passed over", table(["File", "Byte"], rows), rest)


def _warnings(warnings: list[str]) -> Html:
    notes = [note(shorten(warning, _LONGEST_MESSAGE)) for warning in warnings[:_OMISSIONS]]
    return panel("Warnings", *notes, _remainder(len(warnings), "the manifest")) if notes else Html()


def _remainder(total: int, place: str) -> Html:
    return note(f"And {total - _OMISSIONS:,} more, in {place}.") if total > _OMISSIONS else Html()
