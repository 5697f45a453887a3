"""The wikitext that a split keeps for its templates comes back as it was, whole or a page at a time."""

import random

import numpy as np
import pytest

from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion import sources
from archive_scanners.mediawiki.expansion.store import StoredPages
from archive_scanners.native.columns import from_list


def batch(rng, size):
    texts = [rng.choice(["", "é", "kite " * rng.randrange(40)]).encode() for _ in range(size)]
    share = rng.choice([0, 0.7, 1, 1])
    is_entry, has_source = (np.array([rng.random() < share for _ in texts], bool) for _ in range(2))
    numbers = np.arange(size)
    titles = from_list([b"Page_%d" % rng.randrange(10**9) for _ in texts])
    return ClassifiedPages(
        titles,
        from_list(texts),
        numbers,
        is_entry,
        has_source,
        numbers,
        numbers,
        is_entry,
        has_source,
        numbers,
    )


@pytest.mark.parametrize("seed", range(20))
def test_texts_come_back_across_blocks_and_batches(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 100)
    rng = random.Random(seed)
    batches = [batch(rng, rng.randrange(1, 30)) for _ in range(6)]
    with sources.open_sources(tmp_path) as writer:
        for each in batches:
            writer.write(each)
    kept = [
        (each.titles.row(row), each.texts.row(row) * int(each.has_source[row]))
        for each in batches
        for row in np.flatnonzero(each.is_entry)
    ]

    read = [
        (number, each.titles.row(row), each.texts.row(row))
        for each in sources.read_sources(tmp_path)
        for row, number in enumerate(each.rows)
    ]
    assert read == [(number, *page) for number, page in enumerate(kept)]
    stored = StoredPages(None, [str(tmp_path)])
    for number, (title, text) in rng.sample(list(enumerate(kept)), len(kept)):
        assert (stored.title(number), stored.text(number)) == (
            title.decode().replace("_", " "),
            text.decode(),
        )
