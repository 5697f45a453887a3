"""Order, score and rank the pages, and write the table `pages`."""

from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Progress, Script
from archive_ranking.duplicates import DUPLICATES
from archive_ranking.expressions import terms_view
from archive_ranking.pagerank import PAGERANK
from archive_ranking.profile import Profile
from archive_ranking.resolve import DOCS
from archive_ranking.schema import new_part, write_empty
from archive_ranking.templates import DISAMBIGUATIONS
from archive_ranking.views import VIEWS
from archive_ranking.wikidata import expose_items

SQL = Script(__file__)


@dataclass(frozen=True)
class Pages:
    pages: int
    shards: int
    #: For each term that was NULL or not finite somewhere, the number of pages where it counted 0.
    undefined: dict[str, int]


def write_pages(
    db: Database,
    resolved: Path,
    templates: Path,
    pagerank: Path,
    views: Path | None,
    profile: Profile,
    shard_rows: int,
    out: Path,
    progress: Progress | None = None,
    duplicates: Path | None = None,
    items: Path | None = None,
) -> Pages:
    """Write the table `pages`, given the `out` folders of the earlier steps. Progress is in pages."""
    with db.step():
        db.expose("resolved_docs", [resolved / DOCS])
        db.expose("disambiguations", [templates / DISAMBIGUATIONS])
        db.execute(SQL["kinds"])
        db.expose("pageranks", [pagerank / PAGERANK])
        if views:
            db.expose("page_views", [views / VIEWS])
        else:
            db.execute(SQL["no_views"])
        if duplicates:
            db.expose("duplicates", [duplicates / DUPLICATES])
        else:
            db.execute(SQL["no_duplicates"])
        expose_items(db, items)
        [(covered, uncovered)] = db.execute(SQL["offsets"])
        if covered and uncovered:
            db.execute(SQL["merge"], covered=covered, uncovered=uncovered)
        if not (pages := covered + uncovered):
            write_empty(db, "pages", out)
            return Pages(0, 1, {})
        undefined = _score(db, profile, pages)
        shards = -(-pages // shard_rows)
        db.execute(SQL["sort"])
        for shard in range(shards):
            path = new_part(out, "pages", shard, shards)
            db.execute(SQL["write"], before=shard * shard_rows, rows=shard_rows, path=path)
            if progress:
                progress(min(pages, (shard + 1) * shard_rows))
    return Pages(pages, shards, undefined)


def _score(db: Database, profile: Profile, pages: int) -> dict[str, int]:
    db.execute(SQL["signals"], pages=pages)
    db.execute(terms_view([term.sql for term in profile.terms], "signals"))
    undefined = db.execute(SQL["score"], weights=[term.weight for term in profile.terms])
    db.execute(SQL["rank"])
    return {profile.terms[number].name: count for number, count in undefined}
