"""The report's section on what wiki pages hold besides prose: infoboxes, cited sites and topics."""

from archive_indexer.query.database import Database
from archive_indexer.report.markup import Html, columns, isolated, note, panel, section, table

_HEADING = "Besides the prose"
_LISTED = 10
#: By table: the panel's heading, its columns' headings, and SQL with a `name` for each thing to count.
_PANELS = {
    "infoboxes": (
        "Commonest infoboxes",
        ("Template", "Filled fields"),
        "SELECT coalesce(template, '(unnamed)') AS name FROM infoboxes",
    ),
    "external_links": (
        "Most cited sites",
        ("Host", "Links in references"),
        "SELECT split_part(url, '/', 3) AS name FROM external_links WHERE in_reference",
    ),
    "category_parents": (
        "Broadest categories",
        ("Category", "Subcategories"),
        "SELECT parent AS name FROM category_parents",
    ),
}


def besides_prose(database: Database) -> Html:
    if not database.manifest.sites:
        return Html()
    if lacking := [name for name in _PANELS if not database.has(name)]:
        tables = ", ".join(lacking)
        return section(
            _HEADING, note(f"This index is older than the tables {tables}. To get them, scan again.")
        )
    panels = [each for definition in _PANELS.values() if (each := _commonest(database, *definition))]
    return section(_HEADING, columns(*panels)) if panels else Html()


def _commonest(database: Database, heading: str, header: tuple[str, str], names: str) -> Html:
    query = f"SELECT name, count(*) AS n FROM ({names}) GROUP BY name ORDER BY n DESC, name LIMIT {_LISTED}"
    rows = [[isolated(row["name"]), f"{row['n']:,}"] for row in database.rows(query)]
    return panel(heading, table(header, rows)) if rows else Html()
