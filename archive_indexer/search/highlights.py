"""Where the words of a query stand in a short text, in any of the forms that a search finds them in."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from archive_indexer.search import tokens
from archive_indexer.search.query import Query, Role
from archive_indexer.search.tokens import COUNT, END, FIELDS, START, Tokens, read_on, start_text
from archive_indexer.search.vocabulary import Vocabulary
from archive_scanners.native import Ints, Text, kernel, new_ints, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list

#: The first character, and the one after the last.
Span = tuple[int, int]

#: By its length, the share of the pages above which a word such as "of" would only clutter a snippet.
_COMMON = {1: 0.1, 2: 0.25, 3: 0.5}
#: Thai, Lao, Burmese and Khmer have letters but no spaces. A pair or two of them is seldom a word.
_LETTER_RUN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_SHORTEST_RUN = 5
# How a token may match: as a whole term, by its start, or by its first character, which alone is marked.
TERM, PREFIX, CHARACTER, NO_MATCH = range(4)


class Marked(NamedTuple):
    """What to mark, each with its way of matching. Those come in ascending order."""

    terms: Strings
    ways: Text


class Highlighter:
    def __init__(self, query: Query, vocabulary: Vocabulary, pages: int) -> None:
        typed = [token for each in query.alternatives for token in each.words if not token.is_hint]
        words = [(token, vocabulary.word(token)) for token in typed]
        telling = [
            (token, word)
            for token, word in words
            if token.is_literal
            or len(token.term) not in _COMMON
            or _is_unspaced(token.term)
            or word.pages <= pages * _COMMON[len(token.term)]
        ]
        self._shortest_run = min([_SHORTEST_RUN, *map(len, _LETTER_RUN.findall(query.plain))])
        marked = set()
        for token, word in telling or words:
            of_range = PREFIX if token.role is Role.PREFIX else CHARACTER
            marked |= {(TERM if each.low == each.high else of_range, each.low) for each in word.variants}
        ordered = sorted(marked)
        self._marked = Marked(
            from_list([term.encode() for _, term in ordered]), bytes(way for way, _ in ordered)
        )

    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        """For each text: in order, and apart from one another."""
        encoded, found = [text.encode(errors="replace") for text in texts], [list[Span]() for _ in texts]
        scratch = tokens.scratch(max(map(len, encoded), default=0))
        out = new_ints(4 * sum(map(len, encoded)))
        numbers = iter(
            out[: find_marks(from_list(encoded), self._marked, scratch, new_ints(4), out)].tolist()
        )
        for row, first, last, way in zip(numbers, numbers, numbers, numbers, strict=True):
            text, data = texts[row], encoded[row]
            start = len(data[:first].decode())
            end = start + (1 if way == CHARACTER else len(data[first:last].decode()))
            while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                end += 1
            found[row].append((start, end))
        return [
            [
                (start, end)
                for start, end in _joined(spans)
                if end - start >= self._shortest_run or not _LETTER_RUN.fullmatch(text, start, end)
            ]
            for text, spans in zip(texts, found, strict=True)
        ]


@routine
def _way_of(term: Text, marked: Marked) -> int:
    for row in range(len(marked.ways)):
        wanted = part(marked.terms.data, marked.terms.offsets[row], marked.terms.offsets[row + 1])
        if (marked.ways[row] != TERM or len(wanted) == len(term)) and c.starts(term, 0, wanted):
            return marked.ways[row]
    return NO_MATCH


@kernel
def find_marks(texts: Strings, marked: Marked, scratch: Tokens, cursor: Ints, out: Ints) -> int:
    """Writes four numbers for each token that matches: its text, its first and last byte, and its way."""
    size, terms = 0, scratch.terms
    for row in range(len(texts.offsets) - 1):
        text, at = part(texts.data, texts.offsets[row], texts.offsets[row + 1]), 0
        cursor[COUNT] = 0
        start_text(text, cursor)
        while at < len(text):
            at = at + 1 if text[at] == c.SPACE else read_on(text, at, scratch, cursor)
        for token in range(cursor[COUNT]):
            way = _way_of(part(terms.data, terms.offsets[token], terms.offsets[token + 1]), marked)
            if way != NO_MATCH:
                fields = part(scratch.fields, token * FIELDS, (token + 1) * FIELDS)
                out[size], out[size + 1], out[size + 2], out[size + 3] = row, fields[START], fields[END], way
                size += 4
    return size


def _is_unspaced(term: str) -> bool:
    return unicodedata.east_asian_width(term[0]) == "W" or bool(_LETTER_RUN.match(term))


def _joined(spans: Iterable[Span]) -> list[Span]:
    """The pairs of characters in a script without spaces overlap."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
