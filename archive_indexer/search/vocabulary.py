"""What each token of a query stands for in one index: its spellings and its relatives."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from archive_indexer.search import tokens
from archive_indexer.search.parquet_pages import Column
from archive_indexer.search.posting_rows import Postings
from archive_indexer.search.postings import ANY_LANGUAGE, FULL, Variant, Weighting, Word
from archive_indexer.search.query import Role, Token
from archive_indexer.search.tables import FIELDS, WORDS
from archive_indexer.search.tokens import DOTTED, LAST_CHARACTER, PLAIN, SYMBOLS
from archive_indexer.search.weights import Likeness
from archive_indexer.search.words import LANGUAGES, characters_like, keys_of, stems
from archive_scanners.native.columns import from_list

KEPT_WORDS = 8192
#: Kana, Han and Hangul, in which one character can be a word, start here.
_CJK = "\u3005"


class Entry(NamedTuple):
    """A row of the table `search_words`."""

    word: str
    is_stem: bool
    texts: int
    names: int
    infoboxes: int

    @property
    def pages(self) -> int:
        return max(self.texts, self.names, self.infoboxes)


class Form(NamedTuple):
    """A word of the index that a token stands for."""

    entry: Entry
    term: str
    spelling: int
    weight: float
    languages: int


class Vocabulary:
    """In an index of the first release, which has no such table, a token stands for its term alone."""

    def __init__(self, postings: Postings, likeness: Likeness) -> None:
        self._postings, self._collection, self._likeness = postings, postings.collection, likeness
        self.table = self._collection.tables.get(WORDS)
        self._word = lru_cache(KEPT_WORDS)(self._look_up)

    def word(self, token: Token) -> Word:
        return self._word(Token(token.term, 0, token.spelled, token.spelling, token.role, token.is_literal))

    def _look_up(self, token: Token) -> Word:
        if self.table is None:
            terms = [token.term] if token.role in (Role.WORD, Role.PREFIX) else []
            tables = self._collection.postings
            return Word(self._postings, [Variant(table, term, term) for term in terms for table in tables])
        if token.role in (Role.PREFIX, Role.ROOT):
            return self._starting({token.term: 1})
        if len(token.term) == 1 and token.term >= _CJK:
            # Any character is the start of a pair, or else a term of its own.
            others = () if token.is_literal else characters_like(token.term)
            return self._starting(dict.fromkeys(others, self._likeness.variant) | {token.term: 1})
        return self._group(token, list(self._forms(token)))

    def _starting(self, starts: dict[str, float]) -> Word:
        variants = [
            Variant(table, start, start + LAST_CHARACTER, Weighting(round(weight * FULL)))
            for start, weight in starts.items()
            for table in self._collection.postings
        ]
        return Word(self._postings, variants)

    def _forms(self, token: Token) -> Iterator[Form]:
        is_inflected = not token.is_literal and token.spelling not in SYMBOLS
        languages = self._languages if is_inflected else []
        own_stems = [stems([token.spelled.encode()], language)[0] for language in languages]
        key, *stem_keys = keys_for([token.term, *(stem.decode() for stem in own_stems)])
        rows = {each: self._rows(each) for each in {key, *stem_keys}}
        alike = {entry.word for entry in rows[key] if not entry.is_stem}
        words = {entry.word: entry for found in rows.values() for entry in found}
        related = dict.fromkeys(words, 0)
        for language, stem, stem_key in zip(languages, own_stems, stem_keys, strict=True):
            candidates = [entry.word for entry in rows[stem_key]]
            found = [each.decode() for each in stems([word.encode() for word in candidates], language)]
            # Who types accents means them, and who does not may mean any.
            wanted, found = (stem.decode(), found) if token.spelling else (stem_key, keys_for(found))
            for word, other in zip(candidates, found, strict=True):
                related[word] |= (other == wanted) << language
        for entry, (term, spelling) in zip(words.values(), _analysed(list(words), token), strict=True):
            if term == token.term or not token.is_literal:
                weight = self._weight(token, entry.word, term, spelling) if entry.word in alike else 0
                if related[entry.word] and spelling not in SYMBOLS:
                    is_everywhere = weight or len(self._all_languages) == 1
                    yield Form(
                        entry,
                        term,
                        spelling,
                        max(weight, self._likeness.relative),
                        ANY_LANGUAGE if is_everywhere else related[entry.word],
                    )
                else:
                    yield Form(entry, term, spelling, weight, ANY_LANGUAGE)

    def _weight(self, token: Token, word: str, term: str, spelling: int) -> float:
        """Of a word that has the token's key."""
        likeness = self._likeness
        if unicodedata.normalize("NFC", word) == token.spelled:
            return 1
        if symbols := {token.spelling, spelling} & set(SYMBOLS):
            # A letter with a symbol is another name altogether.
            if symbols != {DOTTED} and len(token.term) == 1:
                return 0
            if token.spelling in symbols:
                return 0 if token.is_literal else likeness.without_symbol
            return likeness.with_symbol
        if term != token.term and (spelling == PLAIN) == (token.spelling == PLAIN):
            return likeness.variant
        if _with_marks_unplaced(word) == _with_marks_unplaced(token.spelled):
            return likeness.variant
        return likeness.misaccented if token.spelling else likeness.accented

    def _group(self, token: Token, forms: Sequence[Form]) -> Word:
        if not (best := max((form.weight for form in forms), default=0)):
            return Word(self._postings, [], 0)
        by_term: dict[str, list[Form]] = {}
        for form in forms:
            by_term.setdefault(form.term, []).append(form)
        variants = []
        for term, own in by_term.items():
            # The best form that the index has counts in full, even if it is not the one that was typed.
            weights = [(form.spelling, round(form.weight / best * FULL)) for form in own]
            languages = reduce(or_, (form.languages for form in own if form.weight), 0)
            weighting = Weighting(max(weight for _, weight in weights), languages)
            if term == token.term and len({weight for _, weight in weights}) > 1:
                by_spelling = bytearray(256)
                for spelling, weight in weights:
                    by_spelling[spelling] = max(weight, by_spelling[spelling])
                weighting = weighting._replace(by_spelling=bytes(by_spelling))
            present = (
                any(form.entry.texts for form in own),
                any(form.entry.names for form in own),
                any(form.entry.infoboxes for form in own),
            )
            variants += [
                Variant(table, term, term, weighting)
                for table, is_present in zip(FIELDS, present, strict=True)
                if is_present and weighting.weight
            ]
        total = self._collection.pages
        commonest, *others = sorted(
            (min(total, form.entry.pages) * form.weight / best for form in forms),
            reverse=True,
        )
        without = total - commonest
        for pages in others:
            without *= 1 - self._likeness.other_pages * pages / total
        return Word(self._postings, variants, total - without)

    @cached_property
    def _all_languages(self) -> list[int]:
        numbers = self._collection.languages[self._collection.order.doc_ids]
        return list(np.flatnonzero(np.bincount(numbers)).tolist())

    @cached_property
    def _languages(self) -> list[int]:
        return [number for number in self._all_languages if number < len(LANGUAGES)]

    def _rows(self, key: str) -> list[Entry]:
        assert self.table
        found, low = [], key.encode()
        for group in self.table.groups(key, key):
            columns = self.table.read(group, "key", *Entry._fields)
            found += [entry_at(columns, row) for row in columns[0].rows_from(low, low + b"\0")]
        return found


def entry_at(columns: Sequence[Column], row: int) -> Entry:
    keys, words, is_stem, *counts = columns
    word = words.strings.row(row)
    word = keys.strings.row(row) + word[1:] if word.startswith(b"~") else word
    return Entry(word.decode(), is_stem.array[row].as_py(), *[each.numbers[row] for each in counts])


def _with_marks_unplaced(word: str) -> list[str]:
    """Writers of Vietnamese differ on the vowel that bears the tone: hòa or hoà."""
    return sorted(unicodedata.normalize("NFD", word))


def _is_plain(words: Sequence[str]) -> bool:
    """Such words are their own terms and keys, which spares most queries the kernels."""
    return all(word.isascii() and word.isalnum() for word in words)


def keys_for(words: Sequence[str]) -> list[str]:
    if _is_plain(words):
        return list(words)
    keys = keys_of(from_list([word.encode() for word in words]))
    return [keys.row(row).decode() for row in range(len(words))]


def _analysed(words: Sequence[str], token: Token) -> list[tuple[str, int]]:
    """The term and the spelling of each listed word."""
    spelled = {token.spelled: (token.term, token.spelling)}
    if others := [
        word for word in words if word != token.spelled and not _is_plain([word.removesuffix("-")])
    ]:
        spelled |= {
            each.spelled: (each.term, each.spelling)
            for each in tokens.listed_as_written(" ".join(others).encode())
        }
    return [spelled.get(word, (word, PLAIN)) for word in words]
