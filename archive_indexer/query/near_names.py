"""Suggestions for a title or a category that was not found."""

from archive_indexer.query.database import Database

_SUGGESTIONS = 5


def near_names(database: Database, known: str, name: str, least_likeness: float) -> list[str]:
    """The names that resemble `name` or contain it, nearest first. `known` is a query of one column."""
    rows = database.rows(
        f"""
        SELECT name FROM (
            SELECT name, lower(strip_accents(name)) AS folded,
                jaro_winkler_similarity(folded, wanted) AS likeness
            FROM ({known}) AS known(name), (SELECT lower(strip_accents($name)) AS wanted)
            WHERE likeness >= {least_likeness} OR (length(wanted) > 2 AND contains(folded, wanted))
        )
        GROUP BY name ORDER BY max(likeness) DESC, name LIMIT {_SUGGESTIONS}
        """,
        name=name,
    )
    return [row["name"] for row in rows]
