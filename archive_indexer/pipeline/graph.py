"""Everything that depends on the archives alone: pages, links and PageRank."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from archive_indexer.errors import InputError
from archive_indexer.pipeline.identity import Identity
from archive_indexer.pipeline.inputs import Archive
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.splits import ScannedFile, SplitScanner, plan_file
from archive_indexer.pipeline.steps import Steps, step_key
from archive_indexer.store.cache import Entry
from archive_ranking.links import build_links
from archive_ranking.pagerank import compute_pagerank
from archive_ranking.resolve import ScannedSplit, resolve
from archive_scanners.mediawiki.options import DumpOptions
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.tally import why_no_pages

STEPS = ("resolve", "links", "pagerank")
Scanned = tuple[Archive, ScannedFile]


@dataclass(frozen=True)
class Graph:
    #: Oldest first.
    archives: list[Scanned]
    reused: int
    resolved: Entry
    links: Entry
    pagerank: Entry


def build_graph(
    archives: Sequence[tuple[Archive, Identity]], settings: Settings, scanner: SplitScanner, steps: Steps
) -> Graph:
    if settings.limit is None:
        scanned = [(archive, _plan(archive, identity, settings)) for archive, identity in archives]
        keys = _keys(scanned)
        will_read = not steps.are_cached(list(keys.values()))
        reused = scanner.scan([file for _, file in scanned], "Scanning", will_read)
    else:
        scanned, reused = _scan_first_pages(archives, settings, scanner)
        keys = _keys(scanned)
    # By content alone, with the newest last: a later archive then leaves the earlier ids as they are.
    scanned.sort(key=lambda pair: (pair[1].newest, pair[1].identity.sha256))
    db, splits = steps.db, cache(lambda: _numbered_splits(scanned))
    resolved = steps.run(keys["resolve"], "Resolving titles", lambda out, _: resolve(db, splits(), out))
    if not resolved.result["pages"]:
        raise _no_pages(scanned)
    links = steps.run(
        keys["links"], "Linking", lambda out, done: build_links(db, splits(), resolved.folder, out, done)
    )
    pagerank = steps.run(
        keys["pagerank"],
        "PageRank",
        lambda out, done: compute_pagerank(db, resolved.folder, links.folder, out, done),
    )
    return Graph(scanned, reused, resolved, links, pagerank)


def _plan(archive: Archive, identity: Identity, settings: Settings) -> ScannedFile:
    arguments = (archive.dump, DumpOptions(settings.namespaces, settings.limit))
    splittable = archive.dump.splittable and settings.limit is None
    return plan_file(
        identity, "archive_scanners.mediawiki.scan:scan_dump", arguments, splittable, settings.allow_damaged
    )


def _keys(scanned: Sequence[Scanned]) -> dict[str, str]:
    splits = sorted(key for _, file in scanned for key in file.keys)
    return {name: step_key(name, splits) for name in STEPS}


def _scan_first_pages(
    archives: Sequence[tuple[Archive, Identity]], settings: Settings, scanner: SplitScanner
) -> tuple[list[Scanned], int]:
    scanned, reused, left = [], 0, settings.limit or 0
    for archive, identity in archives:
        if left > 0:
            file = _plan(archive, identity, replace(settings, limit=left))
            reused += scanner.scan([file], "Scanning")
            left -= file.total("counts")["candidates"]
            scanned.append((archive, file))
    return scanned, reused


def _numbered_splits(scanned: Sequence[Scanned]) -> list[ScannedSplit]:
    splits, first_doc = [], 0
    for archive, file in scanned:
        site = archive.dump.site
        main_page = _main_page_key(site)
        for entry in file.entries:
            splits.append(
                ScannedSplit(
                    entry.folder, first_doc, site.id, site.host, site.base_url, site.language, main_page
                )
            )
            first_doc += entry.result["counts"].get("candidates", 0)
    return splits


def _main_page_key(site: Site) -> int | None:
    from archive_scanners.mediawiki.titles import title_key

    return title_key(site.main_page or "Main Page", site)


def _no_pages(scanned: Sequence[Scanned]) -> InputError:
    reasons = [
        f"{archive.path}: {why_no_pages(archive.dump.site, file.total('counts'), file.total('skipped'))}"
        for archive, file in scanned[:3]
    ]
    return InputError("\n".join(["No pages were found.", *reasons]))
