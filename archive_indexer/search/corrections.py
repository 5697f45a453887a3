"""Finds the likeliest near word for each word of a query that no page has."""

import unicodedata

import numpy as np

from archive_indexer.search.parquet_pages import Blobs
from archive_indexer.search.query import Query, Role, Token
from archive_indexer.search.sorted_table import Group, SortedTable
from archive_indexer.search.tokens import LAST_CHARACTER, SYMBOLS
from archive_indexer.search.vocabulary import Entry, Vocabulary, entry_at, keys_for
from archive_scanners.native import Ints, Ints32, kernel, new_ints, new_ints32, part, routine
from archive_scanners.native import chars as c

#: Unknown words beyond these are left as they are.
MOST_CORRECTIONS = 8
#: A word is corrected from this many letters on, and from the second by two edits as well as one.
ONE_EDIT_FROM, TWO_EDITS_FROM = 4, 8
#: The letters of an alphabet lie within this many code points of each other.
_ALPHABET = 48


def find_corrections(query: Query, vocabulary: Vocabulary) -> dict[str, str]:
    """By the spelled form of each word that has one."""
    if (table := vocabulary.table) is None:
        return {}
    unknown: dict[str, Token] = {}
    for words in (each.words for each in query.alternatives):
        joined = [each.term for each in words if each.role is Role.JOINED and vocabulary.word(each).pages]
        for token in words:
            is_free = token.role is Role.WORD and not token.is_literal and token.spelling not in SYMBOLS
            if (
                is_free
                and not vocabulary.word(token).pages
                and not any(token.term in each for each in joined)
            ):
                unknown.setdefault(token.spelled, token)
    tried = [token for token in unknown.values() if len(token.term) >= ONE_EDIT_FROM][:MOST_CORRECTIONS]
    return {token.spelled: word for token in tried if (word := _nearest(table, *keys_for([token.term])))}


def _nearest(table: SortedTable, key: str) -> str | None:
    """The fewest edits away, and then on most pages."""
    if len(key) < ONE_EDIT_FROM or not _is_alphabetic(key):
        return None
    typed, most = np.array(list(map(ord, key)), np.int32), 1 if len(key) < TWO_EDITS_FROM else 2
    scratch, near = new_ints32(3 * (len(typed) + 1)), []
    for group in _groups_near(table, key):
        keys = table.read(group, "key")[0].strings
        found = new_ints(len(keys.offsets))
        for each in found[: find_near(keys, typed, most, scratch, found)].tolist():
            entry = entry_at(table.read(group, "key", *Entry._fields), each >> 2)
            if not entry.is_stem and _is_alphabetic(entry.word):
                near.append((each & 3, -entry.pages, entry.word))
    return unicodedata.normalize("NFC", min(near)[2]) if near else None


def _groups_near(table: SortedTable, key: str) -> set[Group]:
    """Those with the same first letter, and those to which one edit at the start could lead."""
    letters = map(chr, range(max(ord("a"), ord(key[0]) - _ALPHABET), ord(key[0]) + _ALPHABET))
    edits = [
        key[1:],
        key[1] + key[0] + key[2:],
        *(letter + rest for letter in letters if letter.isalpha() for rest in (key, key[1:])),
    ]
    ranges = [(key[0], key[0] + LAST_CHARACTER), *zip(edits, edits, strict=True)]
    return {group for bounds in ranges for group in table.groups(*bounds)}


def _is_alphabetic(word: str) -> bool:
    return all(unicodedata.category(each)[0] in "LM" for each in word)


@routine
def _edits(keys: Blobs, row: int, typed: Ints32, most: int, scratch: Ints32) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours. More than `most` if there are."""
    key, width = part(keys.data, keys.offsets[row], keys.offsets[row + 1]), len(typed) + 1
    before, last, current = (
        part(scratch, 0, width),
        part(scratch, width, 2 * width),
        part(scratch, 2 * width, 3 * width),
    )
    for column in range(width):
        current[column] = column
    at, previous = 0, -1
    while at < len(key):
        code, at = c.read_code(key, at)
        before, last, current = last, current, before
        least = current[0] = last[0] + 1
        for column in range(1, width):
            edits = min(
                last[column - 1] + (typed[column - 1] != code), last[column] + 1, current[column - 1] + 1
            )
            if column > 1 and typed[column - 1] == previous and typed[column - 2] == code:
                edits = min(edits, before[column - 2] + 1)
            current[column], least = edits, min(least, edits)
        if least > most:
            return least
        previous = code
    return current[width - 1]


@kernel
def find_near(keys: Blobs, typed: Ints32, most: int, scratch: Ints32, out: Ints) -> int:
    """Writes each row within `most` edits, times four, plus those edits."""
    count = 0
    for row in range(len(keys.offsets) - 1):
        if keys.offsets[row + 1] - keys.offsets[row] >= len(typed) - most:
            edits = _edits(keys, row, typed, most, scratch)
            out[count] = row << 2 | edits
            count += edits <= most
    return count
