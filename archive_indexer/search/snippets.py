"""The piece of a page's text that best shows why it was found."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from archive_indexer.search import tokens
from archive_scanners.native.columns import from_list

SNIPPET_TOKENS = 32
#: Of those, this many come before the first match.
LEAD_IN = 6
LONGEST_SNIPPET = 400


def term_hashes(words: str) -> Any:
    return np.unique(np.asarray(tokens.tokenise(tokens.typed(words)).hashes))


def snippet(text: bytes, hashes: Sequence[int]) -> str:
    """Around the stretch with the most different terms, or else from the start."""
    found = tokens.tokenise(from_list([text]))
    count = len(found.hashes)
    first = max(0, _best_match(np.asarray(found.hashes), hashes) - LEAD_IN)
    last = min(count, first + SNIPPET_TOKENS)
    start = int(tokens.field(found, tokens.START)[first]) if first else 0
    end = int(tokens.field(found, tokens.END)[last - 1]) if last < count else len(text)
    words = [
        word for word in text[start:end].decode(errors="ignore").split() if word.strip("#") or word == "#"
    ]
    shown = " ".join(words)
    return (
        ("… " if start else "")
        + shown[:LONGEST_SNIPPET]
        + (" …" if last < count or len(shown) > LONGEST_SNIPPET else "")
    )


def _best_match(text: Any, hashes: Sequence[int]) -> int:
    matches = [rows for hashed in hashes if len(rows := np.flatnonzero(text == hashed))]
    if not matches:
        return 0
    starts = np.sort(np.concatenate(matches))
    quality = np.zeros(len(starts))
    for rows in matches:
        # A term that is rare in the page says more, and terms side by side a little more again.
        for reach, worth in ((SNIPPET_TOKENS - LEAD_IN, 1 + 1 / len(rows)), (len(hashes), 0.25)):
            quality += worth * (rows.searchsorted(starts + reach) > rows.searchsorted(starts))
    return int(starts[quality.argmax()])
