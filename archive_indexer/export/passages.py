"""The rows of `export --passages`. Each table that is given holds all rows of its pages."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_indexer.errors import UsageError
from archive_indexer.export.cutting import Cut, cut
from archive_indexer.export.reordering import POSITION, Reordered, Spill, spans
from archive_indexer.export.rows import Keys, counted_rows, doc_keys, one_each, read_rows, table_schema
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database
from archive_indexer.search.sections import fragments

DEFAULT_WORDS = 200
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("key", pa.string()),
        ("rank", pa.int64()),
        ("title", pa.string()),
        ("url", pa.string()),
        ("headings", pa.list_(pa.string())),
        ("text", pa.string()),
    ]
)
BATCH_BYTES = 4 << 20
#: The rank of a page in a generation whose selection lacks it.
_ABSENT = 0
_NAMES = ("key", "title", "url", "source")


def checked_words(passages: bool, words: int | None) -> int | None:
    """The most words in a passage, or None if whole pages are wanted."""
    if words is None:
        return DEFAULT_WORDS if passages else None
    if not passages:
        raise UsageError("--passage-words sets the length of passages. Add --passages.")
    if isinstance(words, bool) or not isinstance(words, int) or words < 1:
        raise UsageError(f"--passage-words takes a whole number of at least 1, not {words!r}.")
    return words


def passage_rows(
    database: Database, ranks: Any, words: int, spill: Spill, progress: Progress
) -> Iterator[pa.Table]:
    sizes = np.zeros(len(ranks), np.int64)
    pages = _Pages(database, ranks, words, spill, sizes, progress)
    for start, end in _batches(sizes, words, progress):
        if len(rows := pages.passages(start, end)[0]):
            yield rows


def changed_passage_rows(
    old: Database, new: Database, ranks: tuple[Any, Any], words: int, spill: Spill, progress: Progress
) -> Iterator[pa.Table]:
    """What turns the passages of the old pages of these `ranks` into those of the new, with `change`."""
    old_ranks, new_ranks = _changed_pages(old, new, ranks, progress)
    sizes = np.zeros(len(new_ranks), np.int64)
    earlier = _Pages(old, old_ranks, words, spill, sizes, progress)
    later = _Pages(new, new_ranks, words, spill, sizes, progress)
    for start, end in _batches(sizes, words, progress):
        if len(rows := _differences(*earlier.passages(start, end), *later.passages(start, end))):
            yield rows


def _batches(sizes: Any, words: int, progress: Progress) -> Iterator[tuple[int, int]]:
    # Each passage repeats its page's names, so short ones take more room than their text.
    budget = BATCH_BYTES * min(words, DEFAULT_WORDS // 4) // (DEFAULT_WORDS // 4)
    with progress.stage("Writing", int(sizes.sum()), "bytes") as advance:
        done = 0
        for start, end in spans(sizes, budget):
            yield start, end
            advance(done := done + int(sizes[start:end].sum()))


class _Pages:
    """The pages of one generation, in the order of `ranks`. Adds the bytes of each to `sizes`."""

    def __init__(
        self, database: Database, ranks: Any, words: int, spill: Spill, sizes: Any, progress: Progress
    ) -> None:
        self._database, self._ranks, self._words = database, ranks, words
        self._names = Reordered(read_rows(database, "pages", Keys("rank", ranks), _NAMES), spill, sizes)
        with progress.stage("Sorting texts", int((ranks != _ABSENT).sum())) as advance:
            self._texts = Reordered(counted_rows(_texts(database, ranks), advance), spill, sizes)

    def passages(self, start: int, end: int) -> tuple[pa.Table, Any]:
        """Those of the next pages, and for each an ascending number made of its page's place and its own."""
        present = start + np.flatnonzero(self._ranks[start:end] != _ABSENT)
        if not len(present):
            return SCHEMA.empty_table(), present
        pages = one_each(self._database, "pages", self._names.before(end), len(present))
        pages |= one_each(self._database, "texts", self._texts.before(end), len(present))
        found = cut(pages["text"].fill_null("").combine_chunks(), self._words)
        owners = found.owners
        numbers = np.arange(len(owners)) - owners.searchsorted(owners) + 1
        keys = pages["key"].take(owners)
        columns = [
            pc.binary_join_element_wise(keys, pa.array(numbers).cast(pa.string()), "#"),
            keys,
            self._ranks[present][owners],
            pages["title"].take(owners),
            pc.binary_join_element_wise(pages["url"].take(owners), _fragments(found, pages), ""),
            found.headings,
            found.texts,
        ]
        return pa.table(columns, schema=SCHEMA), present[owners] << 32 | numbers


def _fragments(found: Cut, pages: dict[str, Any]) -> pa.Array:
    """For each passage, what leads to its section."""
    names = found.names.cast(pa.binary()).to_pylist()
    bounds = pairwise(found.name_owners.searchsorted(np.arange(len(pages["key"]) + 1)).tolist())
    sources, anchors = pages["source"].to_pylist(), pages["anchors"].cast(pa.binary()).to_pylist()
    each_heading = [""]
    for (start, end), source, stored in zip(bounds, sources, anchors, strict=True):
        each_heading += fragments(names[start:end], source == "mediawiki", stored)
    return pa.array(each_heading, pa.string()).take(found.sections + 1)


def _texts(database: Database, ranks: Any) -> Iterator[pa.Table]:
    """`text` and `anchors` of the pages, with their positions in `ranks`."""
    by_doc = doc_keys(database, Keys("rank", ranks))
    has_anchors = "anchors" in table_schema(database, "texts").names
    columns = ["text", "anchors"] if has_anchors else ["text"]
    for texts in read_rows(database, "texts", by_doc, columns):
        yield texts if has_anchors else texts.append_column("anchors", pa.nulls(len(texts), pa.string()))


def _changed_pages(
    old: Database, new: Database, ranks: tuple[Any, Any], progress: Progress
) -> tuple[Any, Any]:
    """The old and the new rank of each page whose passages may differ. Those that are gone come last.

    The texts themselves are compared, since a release or a setting can change them with no edit.
    """
    old_texts, new_texts = _digests(old, ranks[0], progress), _digests(new, ranks[1], progress)
    version = "key, rank, hash(title, url, source, digest) AS version"
    query = f"""
        SELECT coalesce(earlier.rank, {_ABSENT}), coalesce(later.rank, {_ABSENT})
        FROM (SELECT {version} FROM {old.source("pages")} JOIN old_texts USING (rank)) AS earlier
        FULL JOIN (SELECT {version} FROM pages JOIN new_texts USING (rank)) AS later USING (key)
        WHERE earlier.version IS DISTINCT FROM later.version
        ORDER BY later.rank NULLS LAST, earlier.rank"""
    changed = new.arrow_over(query, old_texts=old_texts, new_texts=new_texts)
    return changed.column(0).to_numpy(), changed.column(1).to_numpy()


def _digests(database: Database, ranks: Any, progress: Progress) -> pa.Table:
    digests = np.zeros(len(ranks), "S8")
    with progress.stage("Comparing texts", len(ranks)) as advance:
        for texts in counted_rows(_texts(database, ranks), advance):
            columns = (texts[name].cast(pa.binary()).to_pylist() for name in ("text", "anchors"))
            digests[texts[POSITION].to_numpy()] = [
                hashlib.sha256(b"%b\xff%b" % (text or b"", anchors or b"")).digest()[:8]
                for text, anchors in zip(*columns, strict=True)
            ]
    return pa.table({"rank": ranks, "digest": digests.view(np.int64)})


def _differences(old: pa.Table, old_places: Any, new: pa.Table, new_places: Any) -> pa.Table:
    _, in_old, in_new = np.intersect1d(old_places, new_places, assume_unique=True, return_indices=True)
    is_same = pc.equal(_content(old).take(in_old), _content(new).take(in_new)).to_numpy()
    labels = np.full(len(new), "added", object)
    labels[in_new] = "edited"
    kept, gone = np.delete(np.arange(len(new)), in_new[is_same]), np.delete(np.arange(len(old)), in_old)
    rows = pa.concat_tables([new.take(kept), _as_deleted(old.take(gone))])
    rows = rows.add_column(0, "change", pa.array([*labels[kept], *["deleted"] * len(gone)], pa.string()))
    return rows.take(np.argsort(np.append(new_places[kept], old_places[gone])))


def _content(passages: pa.Table) -> pa.ChunkedArray:
    """All that an edit can change, which leaves out the rank."""
    headings = passages["headings"]
    depth = pc.list_value_length(headings).cast(pa.string())
    parts = passages["title"], passages["url"], depth, pc.binary_join(headings, "\n"), passages["text"]
    return pc.binary_join_element_wise(*parts, "\n", null_handling="replace", null_replacement="\0")


def _as_deleted(passages: pa.Table) -> pa.Table:
    """Without the rank and the text, which were true only of the old generation."""
    columns = [
        pa.nulls(len(passages), field.type) if field.name in ("rank", "text") else passages[field.name]
        for field in SCHEMA
    ]
    return pa.table(columns, schema=SCHEMA)
