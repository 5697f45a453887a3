"""What a page gains where the query's words stand together in it, and which passage answers best."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from archive_indexer.search.postings import (
    FULL,
    INFOBOX_START,
    NAMES_START,
    PAGE_SHIFT,
    PAGES_AT_ONCE,
    POSITION_SHIFT,
    WORD_SHIFT,
    Pages,
    Word,
)
from archive_indexer.search.query import Role, Token
from archive_indexer.search.weights import UNIT, Weights
from archive_scanners.native import Ints, kernel, part, routine

#: Who types up to this many words expects them all. Beyond that, the bonus for covering a query fades.
FEW_WORDS = 3
# A word in the rules: its share, the word before it in the query and how far, and the word after it.
SHARE, BEFORE, DISTANCE, AFTER, RULE = range(5)
# A page's bonus for nearness, that for covering the query, and the ends of its best sentence.
PROXIMITY, COVERAGE, FIRST, LAST, NEARNESS = range(5)
# Where a page has a word, as bits.
IN_TEXT, IN_NAMES = 1, 2


class Rules(NamedTuple):
    words: Ints
    coverage: int
    adjacent: int
    near: int
    window: int
    sentence_length: int
    sentence_weight: int
    sentence_k1: int
    section_length: int
    section_weight: int
    section_k1: int
    infobox_weight: int


def nearness_in(
    docs: Any, words: Sequence[tuple[Token, Word]], shares: Mapping[Word, int], pages: Pages, weights: Weights
) -> Any:
    """Per ascending doc, the fields of NEARNESS. `words` are in the order of the query."""
    found = np.zeros((len(docs), NEARNESS), np.int64)
    found[:, FIRST] = -1
    numbers = {word: number for number, word in enumerate(dict.fromkeys(word for _, word in words))}
    rules, scratch = _rules(words, numbers, shares, weights), np.zeros(4 * len(numbers), np.int64)
    for start in range(0, len(docs), PAGES_AT_ONCE):
        some = docs[start : start + PAGES_AT_ONCE]
        pieces = [
            piece for word, number in numbers.items() for piece in word.occurrences(number, some, pages)
        ]
        if pieces:
            occurrences = np.concatenate(pieces)
            occurrences.sort()
            score_nearness(occurrences, rules, scratch, found[start:].ravel())
    return found


def _rules(
    words: Sequence[tuple[Token, Word]],
    numbers: Mapping[Word, int],
    shares: Mapping[Word, int],
    weights: Weights,
) -> Rules:
    rows = [[shares[word], -1, 0, -1] for word in numbers]
    typed = [
        (numbers[word], token.position) for token, word in words if token.role in (Role.WORD, Role.PREFIX)
    ]
    for (first, start), (second, end) in pairwise(typed):
        # One pair for a word on either side, so that their shares add up to no more than the words'.
        if first != second and rows[second][BEFORE] < 0 and rows[first][AFTER] < 0:
            rows[second][BEFORE], rows[second][DISTANCE], rows[first][AFTER] = first, end - start, second
    sentence, section = (
        (length, int(weight * UNIT), int(k1 * FULL))
        for length, weight, k1 in (weights.sentence, weights.section)
    )
    coverage = weights.words * min(1, FEW_WORDS / max(1, len(numbers))) ** 2
    pairs = int(weights.adjacent * UNIT), int(weights.near * UNIT), weights.window
    amounts = int(coverage * UNIT), *pairs, *sentence, *section, int(weights.infobox.weight * UNIT)
    return Rules(np.array(rows, np.int64).ravel().data, *amounts)


@routine
def _unpacked(occurrence: int) -> tuple[int, int, int]:
    """Its position, word and weight."""
    return occurrence >> POSITION_SHIFT & 0xFFFFFFFF, occurrence >> WORD_SHIFT & 0x3FF, occurrence & 0xFF


@routine
def _saturated(share: int, count: int, k1: int) -> int:
    return share * count // (count + k1) if k1 else share * min(count, FULL) // FULL


@routine
def _pairs(occurrences: Ints, rules: Rules, scratch: Ints) -> int:
    count = len(rules.words) // RULE
    last, weights = part(scratch, 0, count), part(scratch, count, 2 * count)
    adjacent, near = part(scratch, 2 * count, 3 * count), part(scratch, 3 * count, 4 * count)
    for at in range(len(occurrences)):
        position, word, weight = _unpacked(occurrences[at])
        before, after = rules.words[word * RULE + BEFORE], rules.words[word * RULE + AFTER]
        if before >= 0 and weights[before]:
            distance, both = position - last[before], min(weight, weights[before])
            adjacent[word] += both * (distance == rules.words[word * RULE + DISTANCE])
            near[word] += both * (distance <= rules.window)
        if after >= 0 and position - last[after] <= rules.window:
            near[after] += min(weight, weights[after])
        last[word], weights[word] = position, weight
    bonus = 0
    for word in range(count):
        if near[word] or adjacent[word]:
            # A pair says no more than its commoner word does.
            share = min(
                rules.words[word * RULE + SHARE],
                rules.words[rules.words[word * RULE + BEFORE] * RULE + SHARE],
            )
            bonus += (
                _saturated(share, adjacent[word], FULL) * rules.adjacent
                + _saturated(share, near[word], FULL) * rules.near
            )
        last[word] = weights[word] = adjacent[word] = near[word] = 0
    return bonus // UNIT


@routine
def _best_passage(occurrences: Ints, words: Ints, length: int, k1: int, counts: Ints) -> tuple[int, int, int]:
    """Its score, and the first and last position of the best one outside the names. `counts` stays 0."""
    score = best = best_in_text = low = 0
    first = last = -1
    for high in range(len(occurrences) + 1):
        position, word, weight = _unpacked(occurrences[high]) if high < len(occurrences) else (1 << 40, 0, 0)
        while low < high and _unpacked(occurrences[low])[0] <= position - length:
            _, gone, amount = _unpacked(occurrences[low])
            share = words[gone * RULE + SHARE]
            score += _saturated(share, counts[gone] - amount, k1) - _saturated(share, counts[gone], k1)
            counts[gone] -= amount
            low += 1
        share = words[word * RULE + SHARE]
        score += _saturated(share, counts[word] + weight, k1) - _saturated(share, counts[word], k1)
        counts[word] += weight
        best = max(best, score)
        if score > best_in_text and (position < NAMES_START or position >= INFOBOX_START):
            best_in_text, first, last = score, _unpacked(occurrences[low])[0], position
    return best, first, last


@routine
def _coverage(occurrences: Ints, rules: Rules, weights: Ints) -> int:
    for at in range(len(occurrences)):
        _, word, weight = _unpacked(occurrences[at])
        weights[word] = max(weights[word], weight)
    covered = total = 0
    for word in range(len(rules.words) // RULE):
        share = rules.words[word * RULE + SHARE]
        covered, total, weights[word] = covered + share * weights[word] // FULL, total + share, 0
    return covered * covered // total * covered // total * rules.coverage // UNIT


@routine
def _lower_infobox(occurrences: Ints, share: int) -> bool:
    """Gives a page's occurrences in infoboxes that share of their weight, and tells whether it has any."""
    at = len(occurrences)
    while at and _unpacked(occurrences[at - 1])[0] >= INFOBOX_START:
        at -= 1
        weight = _unpacked(occurrences[at])[2]
        occurrences[at] += weight * share // UNIT - weight
    return at < len(occurrences)


@routine
def _telling_value(occurrences: Ints, words: Ints, places: Ints) -> int:
    """Where the rarest word stands that only an infobox has, or -1. `places` is left all 0.

    It makes the snippet if the text has only words that name the page, and so tells the reader nothing new.
    """
    for at in range(len(occurrences)):
        position, word, _ = _unpacked(occurrences[at])
        places[word] |= IN_TEXT if position < NAMES_START else IN_NAMES if position < INFOBOX_START else 0
    found, most = -1, 0
    for at in range(len(occurrences)):
        position, word, _ = _unpacked(occurrences[at])
        if not places[word] and words[word * RULE + SHARE] > most:
            found, most = position, words[word * RULE + SHARE]
    for word in range(len(words) // RULE):
        if places[word] == IN_TEXT:
            found = -1
        places[word] = 0
    return found


@kernel
def score_nearness(occurrences: Ints, rules: Rules, scratch: Ints, out: Ints) -> int:
    """Of ascending occurrences, into a row of `out` for each page. `scratch` is all 0, and stays so."""
    start = 0
    while start < len(occurrences):
        page, end = occurrences[start] >> PAGE_SHIFT, start
        while end < len(occurrences) and occurrences[end] >> PAGE_SHIFT == page:
            end += 1
        own, row = part(occurrences, start, end), part(out, page * NEARNESS, (page + 1) * NEARNESS)
        sentence, row[FIRST], row[LAST] = _best_passage(
            own, rules.words, rules.sentence_length, rules.sentence_k1, scratch
        )
        # A value adds little to the score, but it competes for the snippet on equal terms.
        if _lower_infobox(own, rules.infobox_weight):
            sentence = _best_passage(own, rules.words, rules.sentence_length, rules.sentence_k1, scratch)[0]
            value = _telling_value(own, rules.words, scratch)
            if value >= 0 and row[FIRST] < INFOBOX_START:
                row[FIRST] = row[LAST] = value
        section = _best_passage(own, rules.words, rules.section_length, rules.section_k1, scratch)[0]
        row[PROXIMITY] = (
            _pairs(own, rules, scratch)
            + (sentence * rules.sentence_weight + section * rules.section_weight) // UNIT
        )
        row[COVERAGE] = _coverage(own, rules, scratch)
        start = end
    return 0
