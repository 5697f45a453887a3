"""Where the words of a query stand in a short text, in any of the forms that a search finds them in."""

import re
import unicodedata
from collections.abc import Iterable

from archive_indexer.search import tokens
from archive_indexer.search.query import Query, Role
from archive_indexer.search.vocabulary import Vocabulary

#: The first character, and the one after the last.
Span = tuple[int, int]

#: By its length, the share of the pages above which a word such as "of" would only clutter a snippet.
_COMMON = {1: 0.1, 2: 0.25, 3: 0.5}
#: Thai, Lao, Burmese and Khmer have letters but no spaces. A pair or two of them is seldom a word.
_LETTER_RUN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+")
_SHORTEST_RUN = 5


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
        self._terms: set[bytes] = set()
        self._starts: set[bytes] = set()
        self._characters: set[bytes] = set()
        for token, word in telling or words:
            of_ranges = self._starts if token.role is Role.PREFIX else self._characters
            for variant in word.variants:
                (self._terms if variant.low == variant.high else of_ranges).add(variant.low.encode())

    def spans(self, text: str) -> list[Span]:
        """In order, and apart from one another."""
        data, found = text.encode(errors="replace"), []
        starts, characters = tuple(self._starts), tuple(self._characters)
        for term, first, last in tokens.terms_with_places(data):
            is_whole = term in self._terms or term.startswith(starts)
            if is_whole or term.startswith(characters):
                start = len(data[:first].decode())
                end = start + (len(data[first:last].decode()) if is_whole else 1)
                while end < len(text) and unicodedata.category(text[end]).startswith("M"):
                    end += 1
                found.append((start, end))
        return [
            (start, end)
            for start, end in _joined(found)
            if end - start >= self._shortest_run or not _LETTER_RUN.fullmatch(text, start, end)
        ]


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
