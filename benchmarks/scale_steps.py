"""One step of the scale suite, in a process of its own: `python -m benchmarks.scale_steps STEP PAGES`.

It works in the current folder, and prints what it made.
"""

import sys
from functools import partial
from pathlib import Path

from archive_indexer.engine.cache import file_sha256
from archive_indexer.engine.resources import plan_resources
from archive_indexer.search.tables import FOLDED_FILE, LENGTHS_FILE, LOOSE_FILE
from archive_ranking import splits as ranking
from archive_ranking.categories import write_parents
from archive_ranking.database import Database
from archive_ranking.external_links import write_external_links
from archive_ranking.hosts import build_hosts
from archive_ranking.links import build_links
from archive_ranking.pagerank import compute_pagerank
from archive_ranking.pages import write_pages
from archive_ranking.profile import load_profile
from archive_ranking.resolve import resolve
from archive_ranking.search import NAME_FILES, list_names, list_text_sources, write_names
from archive_ranking.templates import resolve_templates
from archive_ranking.view_matches import ViewsInput, match_parts
from archive_ranking.views import combine_views
from archive_scanners.mediawiki.format import DumpFile
from benchmarks.scale import MEMORY, SPILL, on_all_cores
from benchmarks.scale_wiki import BASE_URL, DAYS, HOST, SITE, Wiki, write_day, write_split

SHARD_ROWS = 1_000_000
INPUT, RESOLVED, TEMPLATES, LINKS = map(Path, ("generate", "resolve", "templates", "links"))


def generate(wiki: Wiki) -> str:
    on_all_cores(partial(write_split, wiki), range(wiki.splits), _split_folders(wiki))
    return f"{wiki.splits:,} splits"


def generate_views(wiki: Wiki) -> str:
    on_all_cores(partial(write_day, wiki), range(DAYS), _day_files())
    return f"{DAYS} days"


def index_names(out: Path) -> str:
    from archive_indexer.search.build import indexing

    files = sorted(Path("list-names").glob(NAME_FILES))
    for path in files:
        (out / path.stem).mkdir()
    on_all_cores(indexing.index_names, files, [out / path.stem for path in files])
    return f"{len(files)} tasks"


def rank(step: str, db: Database, wiki: Wiki, out: Path) -> str:
    splits = [
        ranking.Split(folder, wiki.first_doc(number), ranking.Wiki(SITE, HOST, BASE_URL, "en", None))
        for number, folder in enumerate(_split_folders(wiki))
    ]
    scanned = {**dict.fromkeys(DumpFile.tables, splits), "captures": [], "category_rows": []}
    match step:
        case "resolve":
            resolved = resolve(db, scanned, wiki.pages, out)
            return f"{resolved.pages:,} pages, {resolved.redirects:,} redirects"
        case "templates":
            return f"{resolve_templates(db, scanned, RESOLVED, out).categories:,} categories of pages"
        case "category-parents":
            return f"{write_parents(db, scanned, RESOLVED, TEMPLATES, out).rows:,} rows"
        case "external-links":
            write_external_links(db, scanned, RESOLVED, out)
        case "links":
            links = build_links(db, scanned, RESOLVED, TEMPLATES, out)
            return f"{links.links:,} links, {links.links - links.via_templates:,} typed"
        case "pagerank":
            from archive_indexer.scanning.pagerank import carry

            return f"{compute_pagerank(db, RESOLVED, LINKS, out, carry=carry).iterations} iterations"
        case "views":
            match_parts(db, RESOLVED, parts := _new_parts(_day_files(), out))
            return f"{combine_views(db, RESOLVED, parts, 'median', out).rows:,} rows, by median"
        case "pages":
            return f"{_write_pages(db, Path('views'), out)} shards"
        case "night":
            return night(db, out)
        case "hosts":
            return f"{build_hosts(db, scanned, RESOLVED, LINKS, _domains, out).hosts:,} hosts"
        case "list-names":
            list_text_sources(db, RESOLVED, [wiki.first_doc(each + 1) for each in range(wiki.splits)], out)
            list_names(db, RESOLVED, LINKS, out)
        case "sort-names":
            folded, loose, lengths = (
                sorted(Path("index-names").glob(f"*/{name}"))
                for name in (FOLDED_FILE, LOOSE_FILE, LENGTHS_FILE)
            )
            write_names(db, folded, loose, [split.folder / LENGTHS_FILE for split in splits], lengths, out)
    return ""


def night(db: Database, out: Path) -> str:
    """One day of the window is new, and the others have the matches that the step `views` left."""
    *old, new = _day_files()
    kept = {Path("views", file.stem): [ViewsInput([file], 0)] for file in old}
    # A scan checks what it takes from the cache.
    for file in [*old, *(file for folder in kept for file in folder.iterdir())]:
        file_sha256(file)
    match_parts(db, RESOLVED, parts := _new_parts([new], out))
    days = combine_views(db, RESOLVED, {**kept, **parts}, "sum", out).days
    return f"1 new day of {days}, summed, and {_write_pages(db, out, out)} shards"


def _new_parts(days: list[Path], out: Path) -> dict[Path, list[ViewsInput]]:
    for file in days:
        (out / file.stem).mkdir()
    return {out / file.stem: [ViewsInput([file], 0)] for file in days}


def _write_pages(db: Database, views: Path, out: Path) -> int:
    earlier = (RESOLVED, TEMPLATES, Path("pagerank"), views)
    return write_pages(db, *earlier, load_profile(None, {}), SHARD_ROWS, out).shards


def _domains(hosts: list[str]) -> list[str | None]:
    from archive_scanners.web.urls.normalise import registered_domains

    return registered_domains(hosts)


def _split_folders(wiki: Wiki) -> list[Path]:
    return [INPUT / f"split-{number}" for number in range(wiki.splits)]


def _day_files() -> list[Path]:
    return [Path("generate-views", f"day-{day}.parquet") for day in range(DAYS)]


def main(step: str, wiki: Wiki) -> str:
    (out := Path(step)).mkdir()
    if step == "generate":
        return generate(wiki)
    if step == "generate-views":
        return generate_views(wiki)
    if step == "index-names":
        return index_names(out)
    resources = plan_resources(None, MEMORY, None)
    with Database(resources.database_bytes, resources.database_threads, Path(SPILL)) as db:
        return rank(step, db, wiki, out)


if __name__ == "__main__":
    print(main(sys.argv[1], Wiki(int(sys.argv[2]))))
