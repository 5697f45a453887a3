"""The best pages, hosts and categories."""

from typing import Any

from archive_indexer.reading.database import Database
from archive_indexer.reading.hosts import hosts_query
from archive_indexer.reporting.charts import Bar, colour, legend, stacked_bars, swatch
from archive_indexer.reporting.markup import Html, isolated, join, note, page_link, section, shorten, tag
from archive_ranking.profile import Term, explain

_PAGES = 20
_GROUPS = 12
#: PageRank is summed as a decimal, since sums of floats differ from run to run.
_CATEGORIES = """
    SELECT category, count(*) AS pages, coalesce(sum(views), 0) AS views,
        coalesce(sum(pagerank::DECIMAL(18, 17)), 0)::DOUBLE AS pagerank
    FROM categories JOIN pages USING (doc_id)
    GROUP BY category ORDER BY 3 DESC, 4 DESC, md5(category) LIMIT $n"""


def best_pages(database: Database, pages: int) -> Html:
    profile = database.manifest.settings.get("profile", [])
    terms = [Term(term["name"], term["weight"], term["sql"]) for term in profile]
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


def _page_bar(row: dict[str, Any], terms: list[Term], values: list[float]) -> Bar:
    parts = [(term.weight * value, term.name) for term, value in zip(terms, values, strict=True)]
    score = f"{row['score']:.3f}" if abs(row["score"]) < 1e5 else f"{row['score']:.3e}"
    segments = [(part, f"{shorten(name)}: {part:+.3f}") for part, name in parts]
    return Bar(page_link(row["title"], row["url"]), score, segments)


def best_groups(database: Database) -> Html:
    """The categories, and the hosts unless there is only one and categories say more."""
    categories = database.rows(_CATEGORIES, n=_GROUPS) if database.has("categories") else []
    query = hosts_query(_GROUPS, None, None, None)
    hosts = database.rows(query.text, **query.values) if database.has("hosts") else []
    parts = []
    if len(hosts) > 1 or (hosts and not categories):
        parts.append(_groups("Best hosts", "By PageRank over the links between hosts.", hosts, "host", False))
    if categories:
        viewed = categories[0]["views"] > 0
        basis = f"By the {'views' if viewed else 'PageRank'} of their pages together."
        parts.append(_groups("Best categories", basis, categories, "category", viewed))
    return join(parts)


def _groups(heading: str, basis: str, rows: list[dict[str, Any]], name: str, by_views: bool) -> Html:
    bars = []
    for row in rows:
        value = row["views" if by_views else "pagerank"]
        figure = f"{value:,}" if by_views else f"{value:.2%}"
        size = f"{row['pages']:,} page{'' if row['pages'] == 1 else 's'}"
        label = join([isolated(row[name]), " ", tag("span", size, class_="note")])
        bars.append(Bar(label, figure, [(value, figure)]))
    return section(heading, note(basis), stacked_bars(bars))
