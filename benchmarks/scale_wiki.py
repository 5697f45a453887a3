"""The splits that scanning a wiki with English Wikipedia's proportions would leave, made up with numpy.

Pages, redirects and templates are numbered in that order, and all else is a function of those numbers,
so each split can be written alone.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.mediawiki import tables
from archive_scanners.parquet import TableWriter
from archive_scanners.views.output import SCHEMA as VIEWS
from archive_scanners.web.tables import URL_LINKS

PAGES_PER_SPLIT = 8750
SITE, HOST, BASE_URL = "enwiki", "en.wikipedia.org", "https://en.wikipedia.org/wiki/"
LINKS_PER_PAGE, USES_PER_PAGE, CATEGORIES_PER_PAGE, URLS_PER_PAGE = 250 / 7, 12, 5, 10
#: Templates make many of the addresses that a page shows.
SHOWN_URLS_PER_PAGE, FIELDS_PER_PAGE, PARENTS_PER_CATEGORY = 15, 10, 3
DAYS, FIRST_DAY, VIEW_ROWS_PER_PAGE = 30, 20_000, 0.7
#: A page is in one navigation box, which links to all of its members. Their sizes are log-normal.
BOX_PAGES, BOX_SPREAD = 36, 0.8
#: The most used template links to this many pages, as citations do to ISBN.
HUB_LINKS = 5
PRIME = 2_654_435_761
BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class Wiki:
    pages: int

    @property
    def titles(self) -> int:
        return self.pages + self.pages * 12 // 7

    @property
    def templates(self) -> int:
        return self.pages // 9

    @property
    def categories(self) -> int:
        return self.pages // 4

    @property
    def splits(self) -> int:
        return -(-self.pages // PAGES_PER_SPLIT)

    @cached_property
    def box_starts(self) -> Any:
        mean = np.log(BOX_PAGES) - BOX_SPREAD**2 / 2
        sizes = np.random.default_rng(0).lognormal(mean, BOX_SPREAD, self.templates // 2).astype(np.int64) + 1
        starts = np.cumsum(sizes) - sizes
        return np.append(starts[starts < self.pages], self.pages)

    def share(self, split: int, first: int, end: int) -> Any:
        return np.arange(*(first + (end - first) * each // self.splits for each in (split, split + 1)))

    def first_doc(self, split: int) -> int:
        return self.pages * split // self.splits

    def linked(self, rng: np.random.Generator, count: int) -> Any:
        """A tenth are redirects and a fiftieth do not exist. Of 7 million pages, the best gets 0.2%."""
        kind, titles = rng.random(count), _skewed(rng, count, self.pages, 2.5) * PRIME % self.pages
        titles[kind < 0.1] = self.pages + _skewed(rng, int((kind < 0.1).sum()), self.titles - self.pages, 2.5)
        return np.where(kind > 0.98, -1 - titles, titles)

    def plain_templates(self, rng: np.random.Generator, count: int) -> Any:
        """Counted from the last, which is the most used, while the boxes count from the first."""
        return self.titles + self.templates - 1 - _skewed(rng, count, self.templates // 2, 5)


def write_split(wiki: Wiki, split: int, out: Path) -> None:
    out.mkdir(parents=True)
    rng = np.random.default_rng([1, split])
    pages, redirects = wiki.share(split, 0, wiki.pages), wiki.share(split, wiki.pages, wiki.titles)
    templates = wiki.share(split, wiki.titles, wiki.titles + wiki.templates)
    categories = wiki.share(split, 0, wiki.categories)
    _write_entries(wiki, rng, pages, redirects, templates, categories, out)
    _write_transcluded(wiki, rng, templates, len(pages) + len(redirects), out)
    _write_contents(wiki, rng, pages, out)
    counts = rng.integers(5000, size=len(pages), dtype=np.int32)
    lengths = pa.schema([("doc_id", pa.int64()), ("body", pa.int32()), ("heading", pa.int32())])
    _write(out / "lengths.parquet", lengths, doc_id=pages, body=counts, heading=counts // 100)
    _write_parents(wiki, rng, len(categories), len(pages) + len(redirects) + len(templates), out)
    _write_external_links(wiki, rng, len(pages), out)


def write_infoboxes(wiki: Wiki, split: int, out: Path) -> None:
    out.mkdir(parents=True)
    rng = np.random.default_rng([3, split])
    counts = rng.poisson(FIELDS_PER_PAGE, len(wiki.share(split, 0, wiki.pages)))
    doc = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    position = (np.arange(len(doc)) - (counts.cumsum() - counts)[doc]).astype(np.int32)
    _write(
        out / "infoboxes.parquet",
        tables.INFOBOXES,
        doc=doc,
        template=_names(_skewed(rng, len(counts), 2000, 5)[doc]),
        position=position,
        field=_words().take(position),
        value=_names(_skewed(rng, len(doc), wiki.pages, 3)),
    )


def write_day(wiki: Wiki, day: int, out: Path) -> None:
    rng, rows = np.random.default_rng([2, day]), int(wiki.pages * VIEW_ROWS_PER_PAGE)
    with TableWriter(out, VIEWS) as writer:
        for start in range(0, rows, BATCH_ROWS):
            titles = wiki.linked(rng, size := min(BATCH_ROWS, rows - start))
            writer.write(
                site=pa.repeat(SITE, size),
                name=_names(titles),
                key=_keys(titles),
                page_id=pa.array(titles + 1, mask=titles < 0),
                day=pa.array(np.full(size, FIRST_DAY + day, np.int32), pa.date32()),
                views=(1 / (rng.random(size) + 1e-5)).astype(np.int64),
                rows=np.ones(size, np.int64),
            )


def _write_entries(
    wiki: Wiki,
    rng: np.random.Generator,
    pages: Any,
    redirects: Any,
    templates: Any,
    categories: Any,
    out: Path,
) -> None:
    first_category = wiki.titles + wiki.templates
    ids = np.concatenate([pages, redirects, templates, first_category + categories])
    is_page, is_unindexed, is_category = ids < wiki.pages, ids >= wiki.titles, ids >= first_category
    is_redirect = ~is_page & ~is_unindexed
    # One redirect in a thousand points at another.
    ends = np.where(rng.random(len(ids)) < 0.001, ids - 1, _skewed(rng, len(ids), wiki.pages, 1.5))
    titles = pc.if_else(is_unindexed, None, _joined(_names(ids), " ", pa.array(ids).cast(pa.string())))
    digests = pa.array(np.frombuffer(rng.bytes(16 * len(ids)).hex().encode(), "S32")).cast(pa.string())
    _write(
        out / "entries.parquet",
        tables.ENTRIES,
        doc=pa.array(np.arange(len(ids), dtype=np.int32), mask=~is_page),
        key=_keys(ids),
        is_redirect=is_redirect,
        target=pa.array(_keys(ends), mask=~is_redirect),
        page_id=ids + 1,
        revision_id=rng.integers(1 << 30, size=len(ids)),
        namespace=np.select([is_category, is_unindexed], [14, 10]).astype(np.int32),
        timestamp=pa.array(rng.integers(12 * 10**8, 17 * 10**8, len(ids)) * 10**6, pa.timestamp("us")),
        title=titles,
        url=_joined(BASE_URL, pc.replace_substring(titles, " ", "_")),
        loose_key=pa.array(~_keys(ids), mask=is_unindexed),
        length=rng.integers(30_000, size=len(ids)),
        content_digest=digests,
        category=pa.concat_arrays([pa.nulls(len(ids) - len(categories), pa.string()), _names(categories)]),
    )


def _write_transcluded(
    wiki: Wiki, rng: np.random.Generator, templates: Any, first_entry: int, out: Path
) -> None:
    entries, last = first_entry + np.arange(len(templates)), wiki.titles + wiki.templates - 1
    boxes = templates[templates - wiki.titles < len(wiki.box_starts) - 1] - wiki.titles
    sizes = wiki.box_starts[boxes + 1] - wiki.box_starts[boxes]
    members = (np.arange(sizes.sum()) + wiki.box_starts[boxes[:1]].sum()) * pow(PRIME, -1, wiki.pages)
    hub = np.repeat(entries[templates == last], HUB_LINKS)
    # A template includes only more common ones, and never the one with the hub's links.
    included = last - 1 - ((last - templates) * rng.random(len(templates)) ** 5).astype(np.int64)
    kinds = [
        (tables.SOURCE, entries, templates),
        (tables.LINK, np.repeat(entries[: len(boxes)], sizes), members % wiki.pages),
        (tables.LINK, hub, np.arange(len(hub))),
        (tables.USE, entries, np.maximum(included, last - wiki.templates // 2)),
        (tables.CATEGORY, entries[templates % 20 == 0], templates[templates % 20 == 0]),
    ]
    kind = np.concatenate([np.full(len(rows), number, np.int8) for number, rows, _ in kinds])
    targets = np.concatenate([ids for _, _, ids in kinds])
    _write(
        out / "transcluded.parquet",
        tables.TRANSCLUDED,
        entry=np.concatenate([rows for _, rows, _ in kinds]).astype(np.int32),
        kind=kind,
        target=_keys(targets),
        conditional=np.zeros(len(kind), bool),
        category=pc.if_else(kind == tables.CATEGORY, _names(targets), None),
    )


def _write_contents(wiki: Wiki, rng: np.random.Generator, pages: Any, out: Path) -> None:
    weights = rng.lognormal(0, 1, len(pages))

    def docs(per_page: float) -> Any:
        counts = rng.poisson(weights * per_page / weights.mean())
        return np.repeat(np.arange(len(pages), dtype=np.int32), counts)

    targets = wiki.linked(rng, len(doc := docs(LINKS_PER_PAGE)))
    is_labelled = rng.random(len(doc)) < 0.3
    labels = _names(targets[is_labelled] + wiki.titles * _skewed(rng, int(is_labelled.sum()), 50, 8))
    anchors = labels.take(pa.array(np.cumsum(is_labelled) - 1, mask=~is_labelled))
    links = {"target": _keys(targets), "anchor": anchors, "via_template": np.zeros(len(targets), bool)}
    _write(out / "links.parquet", tables.LINKS, doc=doc, **links)

    boxes = wiki.titles + wiki.box_starts.searchsorted(pages * PRIME % wiki.pages, "right") - 1
    used = np.append(boxes, wiki.plain_templates(rng, len(doc := docs(USES_PER_PAGE))))
    doc = np.append(np.arange(len(pages), dtype=np.int32), doc)
    _write(out / "uses.parquet", tables.USES, doc=doc, target=_keys(used), conditional=doc < 0)

    categories = _skewed(rng, len(doc := docs(CATEGORIES_PER_PAGE)), wiki.categories, 3)
    _write(out / "labels.parquet", tables.LABELS, doc=doc, category=_names(categories))

    hosts = _skewed(rng, len(doc := docs(URLS_PER_PAGE)), wiki.pages // 2, 5)
    urls = rng.integers(1 << 62, size=len(doc))
    host = _joined(_names(hosts, "-"), ".org")
    _write(out / "url_links.parquet", URL_LINKS, doc=doc, target=urls, loose_target=~urls, host=host)


def _write_parents(
    wiki: Wiki, rng: np.random.Generator, categories: int, first_entry: int, out: Path
) -> None:
    entry = np.repeat(first_entry + np.arange(categories, dtype=np.int32), PARENTS_PER_CATEGORY)
    parents = _names(_skewed(rng, len(entry), wiki.categories, 2))
    _write(out / "parents.parquet", tables.PARENTS, entry=entry, parent=parents)


def _write_external_links(wiki: Wiki, rng: np.random.Generator, pages: int, out: Path) -> None:
    doc = np.repeat(np.arange(pages, dtype=np.int32), rng.poisson(SHOWN_URLS_PER_PAGE, pages))
    hosts, paths = _skewed(rng, len(doc), wiki.pages // 2, 5), rng.integers(1 << 62, size=len(doc))
    url = _joined("https://", _names(hosts, "-"), ".org/articles/", _names(paths, "/"))
    _write(
        out / "external_links.parquet", tables.EXTERNAL_LINKS, doc=doc, url=url, in_reference=paths % 5 > 0
    )


def _write(path: Path, schema: pa.Schema, **columns: Any) -> None:
    with TableWriter(path, schema) as writer:
        writer.write(**columns)


def _skewed(rng: np.random.Generator, count: int, end: int, power: float) -> Any:
    """Numbers below `end`, whose frequencies fall by a power law."""
    return (end * rng.random(count) ** power).astype(np.int64)


def _keys(ids: Any) -> Any:
    """Distinct, and as hard to compress as hashes."""
    mixed = (ids + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29 & (1 << 35) - 1)) * 0x2545F4914F6CDD1D


def _names(ids: Any, gap: str = " ") -> pa.Array:
    keys = _keys(ids)
    return _joined(_words().take(keys >> 16 & 0xFFFF), gap, _words().take(keys >> 40 & 0xFFFF))


def _joined(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


@cache
def _words() -> pa.Array:
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (1 << 16, 12), np.uint8)
    return pa.array(
        [
            row[:size].tobytes().decode()
            for row, size in zip(letters, rng.integers(4, 13, 1 << 16), strict=True)
        ]
    )
