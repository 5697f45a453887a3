"""Reads a query. Any text is one: what is no operator is words, and what has no word is left out."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from archive_indexer.search import tokens
from archive_indexer.search.characters import is_han

#: Tokens beyond these are left out. A question in Thai has about one for each character.
MOST_TOKENS = 1000
LONGEST_QUERY = 10_000
#: A shorter start would stand for much of the index, and is taken for a word.
SHORTEST_PREFIX = 2
#: Roots have this many letters. They help with sentences, whose wording is seldom a page's own, and so
#: are added from this many words on.
ROOT_LETTERS, ROOTS_FROM = 5, 4

_CLAUSE = re.compile(
    r"""(?P<bar>\|)
    | (?P<sign>(?<!")[+-](?![+-]))?  # After a quote it is a hyphen, as in "Model C"-Schulen.
    (?: site:"?(?P<site>[^\s|"]+)"? | "(?P<phrase>[^"]*)" | (?P<word>[^\s|"]+) )""",
    re.VERBOSE | re.IGNORECASE,
)
_CURLY_QUOTES = str.maketrans("“”„«»", '"""""')


class Role(Enum):
    WORD = auto()
    #: The start of a word, as in aardv*.
    PREFIX = auto()
    #: Several words without the signs between them, as wifi for Wi-Fi.
    JOINED = auto()
    #: One Han character of a longer run, with or without another beside it.
    CHARACTER = auto()
    LONE_CHARACTER = auto()
    #: The first letters of a longer word, which it shares with derivations and compounds that no stem finds.
    ROOT = auto()


class Token(NamedTuple):
    term: str
    position: int
    #: In lower case, with its accents and symbols, and their number as in the postings.
    spelled: str
    spelling: int = tokens.PLAIN
    role: Role = Role.WORD
    #: Whether only the term itself matches, and none of its relatives.
    is_literal: bool = False
    #: Of a JOINED token: how many words it stands for, if they are initials or digits that say little alone.
    fragments: int = 0

    @property
    def is_hint(self) -> bool:
        """Whether it only adds to the score of pages that other tokens have found."""
        return self.role in (Role.CHARACTER, Role.ROOT)


class Phrase(NamedTuple):
    #: They must stand at these distances. Mostly there is only one.
    tokens: tuple[Token, ...]
    #: A word that does as well.
    joined: Token | None = None


@dataclass
class Alternative:
    #: What is looked for, in the order typed, whether required or not.
    words: list[Token] = field(default_factory=list)
    required: list[Phrase] = field(default_factory=list)
    excluded: list[Phrase] = field(default_factory=list)
    #: Without hosts of its own, it takes all of the query's.
    sites: list[str] = field(default_factory=list)
    #: The position of a word that would follow.
    end: int = 0


@dataclass
class Query:
    alternatives: list[Alternative]
    #: Hosts to keep and to leave out, wherever in the query they are named.
    sites: list[str] = field(default_factory=list)
    other_sites: list[str] = field(default_factory=list)
    #: The words that are looked for, without operators, as they might be a title.
    plain: str = ""
    #: As typed: the clauses that keep pages out, and all words with neither signs nor quotes.
    operators: list[str] = field(default_factory=list)
    without_operators: str = ""
    #: Whether it has no clause but `site:`.
    lists_sites: bool = False


def parse_query(text: str, require_all: bool = False, exact: bool = False) -> Query:
    query, room, plain, bare = Query([Alternative()]), MOST_TOKENS, [], list[str]()
    clauses = _clauses(text)
    for clause in clauses:
        current, is_excluded = query.alternatives[-1], clause["sign"] == "-"
        typed, has_operator = (
            clause["word"] or clause["phrase"] or "",
            bool(clause["sign"] or clause["phrase"]),
        )
        found, length = _tokens_of(typed, exact or has_operator, may_be_prefix=bool(clause["word"]))
        found, room = found[:room], max(0, room - len(found))
        if clause["site"] or (has_operator and found):
            query.operators.append(text[clause.start() : clause.end()])
        bare += (word.lstrip("+-") for word in typed.replace("|", " ").split())
        if clause["bar"]:
            query.alternatives.append(Alternative())
            plain.append("|")
        elif clause["site"] and is_excluded:
            query.other_sites.append(clause["site"])
        elif clause["site"]:
            query.sites.append(clause["site"])
            current.sites.append(clause["site"])
        elif is_excluded and found:
            current.excluded.append(_phrase(found))
        else:
            plain.append(typed)
            current.words += [token._replace(position=current.end + token.position) for token in found]
            current.end += length
            if found and (require_all or has_operator):
                current.required.append(_phrase(found))
    query.alternatives = [each for each in query.alternatives if each.words]
    for each in query.alternatives:
        roots = _roots(each.words)[:room]
        each.words += roots
        room -= len(roots)
    query.plain, query.without_operators = " ".join(plain), " ".join(filter(None, bare))
    query.lists_sites = bool(query.sites) and all(clause["site"] for clause in clauses)
    return query


def with_words_replaced(text: str, replacements: Mapping[str, str]) -> str:
    """By their spelled forms, but not after a sign or within quotes, where words count as typed."""
    pieces, done = list[str](), 0
    for clause in _clauses(text):
        if clause["word"] and not clause["sign"]:
            pieces += text[done : clause.start()], _replaced_in(tokens.typed(clause["word"]), replacements)
            done = clause.end()
    return "".join([*pieces, text[done:]]).encode(errors="replace").decode()


def _replaced_in(clause: bytes, replacements: Mapping[str, str]) -> str:
    for each in reversed(tokens.listed_as_written(clause)):
        if (word := replacements.get(each.spelled or each.term)) and clause[each.end :] != b"*":
            clause = clause[: each.start] + word.encode() + clause[each.end :]
    return clause.decode()


def _clauses(text: str) -> list[re.Match[str]]:
    return list(_CLAUSE.finditer(text[:LONGEST_QUERY].translate(_CURLY_QUOTES)))


def _phrase(found: list[Token]) -> Phrase:
    words = tuple(token for token in found if token.role in (Role.WORD, Role.PREFIX))
    is_whole = found[-1].role is Role.JOINED and found[-1].term == "".join(word.term for word in words)
    return Phrase(words, found[-1] if is_whole else None)


def _tokens_of(text: str, is_literal: bool, may_be_prefix: bool) -> tuple[list[Token], int]:
    """The tokens of one clause, and the positions that they take."""
    if text.isascii() and text.isalnum() and len(text) <= tokens.LONGEST_TERM:
        return [Token(text.lower(), 0, text.lower(), is_literal=is_literal)], 1
    # The word after it tells where the next one would stand, and the sign keeps it apart.
    *read, following = tokens.listed(f"{text} ! a")
    words = [each for each in read if not each.is_extra]
    # Such a character adds nothing, and a page has it only beside a word of another script.
    within_pairs = {
        one if one.start == other.start else other
        for one, other in pairwise(words)
        if one.start == other.start or one.end == other.end
    }
    found = []
    for each in read:
        if not each.is_extra and each not in within_pairs:
            found.append(
                Token(
                    each.term, each.position, each.spelled or each.term, each.spelling, is_literal=is_literal
                )
            )
        elif each.is_extra and not is_literal and not is_han(ord(each.term[0])):
            parts, term = [word.term for word in words if each.start <= word.start < each.end], each.term[:-1]
            fragments = len(parts) * all(len(part) == 1 or part.isdigit() for part in parts)
            found.append(Token(term, each.position, term, role=Role.JOINED, fragments=fragments))
    if may_be_prefix and (last := _as_prefix(text, found)):
        found = [token for token in found if token.position < last.position] + [last]
    return found + ([] if is_literal else _characters(found)), following.position


def _as_prefix(text: str, found: list[Token]) -> Token | None:
    words = [token for token in found if token.role is Role.WORD]
    if (
        words
        and len(words[-1].term) >= SHORTEST_PREFIX
        and text.endswith("*")
        and unicodedata.category(text[-2])[0] in "LMN"
    ):
        return words[-1]._replace(role=Role.PREFIX)
    return None


def _roots(found: list[Token]) -> list[Token]:
    words = [token for token in found if token.role is Role.WORD]
    return [
        Token(root := token.term[:ROOT_LETTERS], token.position, root, role=Role.ROOT)
        for token in (words if len(words) >= ROOTS_FROM else ())
        if len(token.term) >= ROOT_LETTERS and not (token.is_literal or token.term[0].isdigit())
    ]


def _characters(found: list[Token]) -> list[Token]:
    """The Han characters of the pairs, any of which may be a word."""
    at = {
        token.position + offset: character
        for token in found
        if len(token.term) == 2 and token.role is Role.WORD
        for offset, character in enumerate(token.term)
        if is_han(ord(character))
    }
    return [
        Token(
            each,
            position,
            each,
            role=Role.CHARACTER if at.keys() & {position - 1, position + 1} else Role.LONE_CHARACTER,
        )
        for position, each in at.items()
    ]
