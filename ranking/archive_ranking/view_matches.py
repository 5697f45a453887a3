"""Match the rows of view files to pages, in parts that stay valid while other files come and go."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from archive_ranking.database import Database, Progress, Script
from archive_ranking.resolve import DOCS, LOOSE_NAMES, PAGE_IDS, TITLES, URLS, expose_resolved
from archive_ranking.wikidata import expose_items

SQL = Script(__file__)

#: A part's rows that have a page, those that have none, and the sums of both. The second may hold other
#: rows too, whose `unmatched_name` is NULL.
HITS, MISSES, TOTALS = "hits.parquet", "misses.parquet", "totals.parquet"
#: More hits, of a part that took the short cut of `view_ids`.
ID_HITS = "id_hits.parquet"

#: With fewer page ids than this, a join is as fast as that short cut.
MANY_IDS = 200_000
#: A wiki's array has at most this many places for each of its ids.
PLACES_PER_ID = 16

#: About this many pages are matched at once by their Wikidata ids.
PART_ITEMS = 1_000_000


@dataclass(frozen=True)
class ViewsInput:
    """One view file, as Parquet files with the columns site, name, key, page_id, day, views and rows.

    `key` is a title's key, or a URL's exact, loose or path key. A row for a URL has its host as `site`,
    or '' if it names none, and may have a `loose_key`, `slash_key`, `www_key` and `www_slash_key`, which
    are tried next. A row for a title may have a `series`, which spreads its views over the file's days.
    """

    files: list[Path]
    #: Which of the user's arguments the file came from.
    group: int
    #: The days that the file spans, where it says so.
    first_day: date | None = None
    last_day: date | None = None
    #: Whether those days count for every covered wiki, also one that has no row in the file.
    lists_every_site: bool = False
    #: Where several view files share a Parquet file, its rows are those with this in the column `member`.
    member: int = 0
    #: Whether its rows have `item`, the number of a Wikidata id, in place of name, key and page_id.
    #: Their `site` is NULL unless they are for one wiki alone.
    by_item: bool = False


#: Each part's inputs, by the folder of its matches.
Parts = Mapping[Path, Sequence[ViewsInput]]


def plan_parts(inputs: Sequence[ViewsInput]) -> list[list[ViewsInput]]:
    """Inputs that share their files are a part. So are all of items, which name only their largest misses."""
    with_items = {tuple(one.files) for one in inputs if one.by_item}
    parts = defaultdict(list)
    for one in inputs:
        parts[None if tuple(one.files) in with_items else tuple(one.files)].append(one)
    return list(parts.values())


def match_parts(
    db: Database,
    resolved: Path,
    parts: Parts,
    progress: Progress | None = None,
    path_host: str | None = None,
    items: Path | None = None,
) -> None:
    """Fill each part's folder, from its inputs' `files`, `member` and `by_item`. Progress is in parts.

    All are matched in one pass, since the tables of names cost more to build than a day does to look up.
    `path_host` is the host of the rows that name none. `items` is the folder that `match_items` wrote.
    """
    with db.step(), db.scratch() as scratch:
        expose_resolved(db, resolved, TITLES, PAGE_IDS, URLS, LOOSE_NAMES)
        expose_scopes(db, resolved)
        inputs = _match_ids(db, resolved, parts, scratch)
        if not _expose_rows(db, inputs, by_item=False):
            db.execute(SQL["none"])
        matched = _match(db, scratch, path_host)
        if has_items := _expose_rows(db, inputs, by_item=True):
            _match_items(db, items, scratch, matched)
        # Names are costly to write again, so a file that holds little but one part's misses is kept for them.
        is_kept = len(parts) == 1 and not has_items and db.count(SQL["mostly_misses"])
        first = 0
        for done, (out, part) in enumerate(parts.items(), 1):
            own = {"first": first, "last": first + len(part) - 1}
            db.execute(SQL["write"], hits=out / HITS, totals=out / TOTALS, **own)
            if is_kept:
                shutil.move(matched, out / MISSES)
            else:
                db.execute(SQL["write_misses"], misses=out / MISSES, **own)
            first += len(part)
            if progress:
                progress(done)


def expose_scopes(db: Database, resolved: Path) -> None:
    """Make the views `docs` and `scoped_docs`."""
    expose_resolved(db, resolved, DOCS)
    db.execute(SQL["scopes"])


def _match_ids(db: Database, resolved: Path, parts: Parts, scratch: Path) -> list[ViewsInput]:
    """Write ID_HITS where that pays, and make `id_totals`. Returns all inputs, with the rows left."""
    db.execute(SQL["id_totals"])
    if db.count("SELECT count(*) FROM page_ids") < MANY_IDS:
        return [one for part in parts.values() for one in part]
    from archive_ranking.view_ids import PageIds, is_worthwhile

    inputs: list[ViewsInput] = []
    ids = None
    for out, part in parts.items():
        if len(part) > 1 or part[0].by_item or not is_worthwhile(part[0].files):
            inputs += part
            continue
        if ids is None:
            # The arrays take at most half of the database's memory, which is idle meanwhile.
            sites = db.execute(SQL["id_sizes"], per_id=PLACES_PER_ID, places=db.memory_bytes // 8)
            ids = PageIds(resolved / PAGE_IDS, {site: size for site, size, _ in sites}, sites[0][2])
        rest = scratch / f"rest_{len(inputs)}.parquet"
        for total in ids.match(part[0].files, out / ID_HITS, rest):
            db.execute(
                "INSERT INTO id_totals VALUES ($input, $site, $day, $rows, $views)",
                input=len(inputs),
                **total,
            )
        inputs.append(replace(part[0], files=[rest]))
    return inputs


def _match(db: Database, scratch: Path, path_host: str | None) -> Path:
    """Make the view `matched`, and return its file. URLs come second, so that titles do not pay for them."""
    by_title, by_url = scratch / "by_title.parquet", scratch / "by_url.parquet"
    unused = [column for (column,) in db.execute(SQL["unused"])]
    db.execute(SQL["match"], path=by_title, path_host=path_host, unused=unused)
    _expose_matched(db, [by_title])
    if db.count(SQL["url_names"], path_host=path_host):
        db.execute(SQL["match_urls"], path=by_url)
        _expose_matched(db, [by_url])
        by_title.unlink()
        return by_url
    return by_title


def _match_items(db: Database, items: Path | None, scratch: Path, matched: Path) -> None:
    """Add to the view `matched`, whose file is given."""
    expose_items(db, items)
    parts = 1 + db.count(SQL["item_rows"]) // PART_ITEMS
    files = [scratch / f"by_item_{part}.parquet" for part in range(parts)]
    for part, path in enumerate(files):
        db.execute(SQL["match_items"], part=part, parts=parts, path=path)
    _expose_matched(db, [matched, *files])


def _expose_matched(db: Database, files: Sequence[Path]) -> None:
    db.expose("found", files, mixed=True)
    db.execute(SQL["matched"])


def _expose_rows(db: Database, inputs: Sequence[ViewsInput], by_item: bool) -> bool:
    """Make `input_files` and `view_rows` of the inputs of one kind. Returns whether they have any file."""
    chosen = [
        (number, one.member, file)
        for number, one in enumerate(inputs)
        if one.by_item == by_item
        for file in one.files
    ]
    indexes = {file: index for index, file in enumerate(dict.fromkeys(file for *_, file in chosen))}
    db.execute(
        SQL["files"],
        inputs=[number for number, _, _ in chosen],
        members=[member for _, member, _ in chosen],
        indexes=[indexes[file] for _, _, file in chosen],
    )
    if indexes:
        db.expose("view_rows", list(indexes), numbered=True, mixed=True)
    return bool(indexes)
