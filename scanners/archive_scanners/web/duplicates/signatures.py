"""What is kept of a page's text to compare it with others: a digest, and a sample of its shingles.

A shingle is three words in a row. Its hash chooses one of BINS bins, and each bin keeps the least hash that
it gets, which is one-permutation MinHash. Two texts agree in about the share of the bins that their shared
shingles have of all their shingles.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import Ints, Ints32, Text, kernel, new_ints, part, routine, table
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list

BINS, TITLE_WORDS = 256, 15
#: A sketch is a row of 32-bit numbers: the bins, the number of words, and the first words of the title.
WORDS, TITLE, WIDTH = BINS, BINS + 1, BINS + 1 + TITLE_WORDS
#: Hashes are even. The last bit marks a shingle of the site's frame, or a title's word that the text has.
MARK, EMPTY = 1, 0x7FFFFFFE

BLANK, SYMBOL, LETTER, LAST_LETTER = range(4)
_PLANE = 0x10000
#: Thai and Lao, Burmese, Khmer, and kana and Han, each with about the number of its characters in a word.
_UNSPACED = ((0xE00, 0xF00, 4), (0x1000, 0x10A0, 4), (0x1780, 0x1800, 4), (0x3000, 0xA000, 2))


def _kinds() -> np.ndarray:
    """Where a script has no spaces, some of its letters end a word. An edit then moves no later boundary."""
    by_category = {"L": LETTER, "M": LETTER, "N": LETTER, "Z": BLANK, "C": BLANK}
    kinds = np.array([by_category.get(unicodedata.category(chr(at))[0], SYMBOL) for at in range(_PLANE)])
    for start, end, length in _UNSPACED:
        kinds[start:end:length] += kinds[start:end:length] == LETTER
    return kinds.astype(np.uint8)


KINDS = table(_kinds)


class Signatures(NamedTuple):
    #: Equal for texts that differ in white space alone.
    digests: Any
    sketches: Any


def sign(texts: Sequence[str], titles: Sequence[str]) -> Signatures:
    found = Signatures(np.empty(len(texts), np.int64), np.full((len(texts), WIDTH), EMPTY, np.int32))
    columns = (from_list([each.encode() for each in column]) for column in (texts, titles))
    sign_texts(*columns, found.digests, found.sketches.ravel(), new_ints(1))
    return found


@routine
def _next_word(text: Text, at: int, digest: Ints) -> tuple[int, int]:
    """A word's hash, or 0 if none is left, and the position after it. All but blanks go into the digest."""
    word, whole = 0, digest[0]
    while at < len(text):
        code, at = c.read_code(text, at)
        kind = KINDS[code] if code < _PLANE else LAST_LETTER
        if kind != BLANK:
            whole = c.mix(whole, code)
        if kind >= LETTER:
            word = c.mix(word + 1, c.lower_code(code))
        if word and kind != LETTER:
            break
    digest[0] = whole
    return word, at


@routine
def _read_title(title: Text, words: Ints32, digest: Ints) -> int:
    """Returns a mask with a bit for each word, which spares most words of the text a search."""
    at, mask = 0, 0
    for slot in range(TITLE_WORDS):
        word, at = _next_word(title, at, digest)
        if word:
            words[slot] = word & EMPTY
            mask |= 1 << (word & 62)
    return mask


@routine
def _read_text(text: Text, sketch: Ints32, title_mask: int, digest: Ints) -> None:
    first, second, count = 0, 0, 0
    word, at = _next_word(text, 0, digest)
    while word:
        shingle = c.mix(c.mix(c.mix(1, first), second), word)
        place = shingle >> 40 & (BINS - 1)
        sketch[place] = min(sketch[place], shingle & EMPTY)
        if title_mask >> (word & 62) & 1:
            for slot in range(TITLE, WIDTH):
                if sketch[slot] == word & EMPTY:
                    sketch[slot] = word & EMPTY | MARK
        first, second, count = second, word, count + 1
        word, at = _next_word(text, at, digest)
    sketch[WORDS] = count


@kernel
def sign_texts(texts: Strings, titles: Strings, digests: Ints, sketches: Ints32, digest: Ints) -> int:
    for row in range(len(digests)):
        sketch = part(sketches, row * WIDTH, (row + 1) * WIDTH)
        title = part(titles.data, titles.offsets[row], titles.offsets[row + 1])
        mask = _read_title(title, part(sketch, TITLE, WIDTH), digest)
        digest[0] = 1
        _read_text(part(texts.data, texts.offsets[row], texts.offsets[row + 1]), sketch, mask, digest)
        digests[row] = digest[0]
    return len(digests)
