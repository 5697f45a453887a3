"""The piece of a page's text that best shows why it was found."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from archive_indexer.search import tokens
from archive_scanners.native.columns import from_list

SNIPPET_TOKENS = 32
#: Of those, this many come before the first match.
LEAD_IN = 6
LONGEST_SNIPPET = 400
#: Short texts are worked on together, up to about this size.
BATCH_BYTES = 64 << 10


def term_hashes(words: str) -> Any:
    return np.unique(np.asarray(tokens.tokenise(tokens.typed(words)).hashes))


def snippets(texts: Iterable[bytes], hashes: Any) -> Iterator[str]:
    """For each text, the stretch with the most different terms, or else its start."""
    for batch in _batches(texts):
        found = tokens.tokenise(from_list(batch))
        starts, ends = tokens.field(found, tokens.START), tokens.field(found, tokens.END)
        bounds = np.append(0, found.ends)
        matches = _best_matches(np.asarray(found.hashes), bounds, hashes)
        for text, low, high, match in zip(batch, bounds.tolist(), found.ends, matches.tolist(), strict=False):
            first = max(low, match - LEAD_IN)
            last = first + SNIPPET_TOKENS
            yield _excerpt(
                text, starts[first] if first > low else 0, ends[last - 1] if last < high else len(text)
            )


def _batches(texts: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _best_matches(terms: Any, bounds: Any, hashes: Any) -> Any:
    """For each text, whose tokens lie between two bounds: the match that starts its best stretch."""
    best = bounds[:-1].copy()
    matches = [rows for hashed in hashes if len(rows := np.flatnonzero(terms == hashed))]
    if not matches:
        return best
    starts = np.sort(np.concatenate(matches))
    texts = bounds.searchsorted(starts, "right") - 1
    quality, text_ends = np.zeros(len(starts)), bounds[texts + 1]
    for rows in matches:
        following = np.append(rows, len(terms))[rows.searchsorted(starts)]
        # A term that is rare in the page says more, and terms side by side a little more again.
        rarity = 1 / np.maximum(1, np.diff(rows.searchsorted(bounds)))[texts]
        for reach, worth in ((SNIPPET_TOKENS - LEAD_IN, 1 + rarity), (len(hashes), 0.25)):
            quality += worth * (following < np.minimum(starts + reach, text_ends))
    order = np.lexsort((-quality, texts))
    firsts = order[np.flatnonzero(np.diff(texts, prepend=-1))]
    best[texts[firsts]] = starts[firsts]
    return best


def _excerpt(text: bytes, start: int, end: int) -> str:
    """On one line, without the marks of headings."""
    words = text[start:end].decode(errors="ignore").split()
    shown = " ".join(word for word in words if word.strip("#") or word == "#")
    is_cut = end < len(text) or len(shown) > LONGEST_SNIPPET
    return ("… " if start else "") + shown[:LONGEST_SNIPPET] + (" …" if is_cut else "")
