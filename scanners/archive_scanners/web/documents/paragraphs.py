"""Makes paragraphs of lines that were broken to fit a page or a screen."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from archive_scanners.web.documents.page import Block, Form, one_line, summarise

#: Text is not wrapped to fewer columns than this, so shorter lines were ended on purpose.
NARROWEST = 28
#: What stands before the first sentence is no longer than this.
FRONT_BLOCKS = 20

_HYPHENS = "-\u2010"
_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙➢►\uf0a7\uf0b7]\s*(?=\S)|[-*+–·]\s+(?=\S)")
_NUMBERED = re.compile(r"(?:\d{1,3}[.)]|[a-z]\)|[(\[]\w{1,3}[)\]])\s")
_SENTENCE_END = re.compile(r"""[.!?:。！？।؟…]["'”’»)\]」]*\d{0,2}$""")
_LEADERS = re.compile(r"(?: ?\.){5,}+ ?")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+){0,9}")
_LETTERS = re.compile(r"[^\W\d_]*")
_CUT_ADDRESS = re.compile(r"^\W?\d*https?:(?:\S*[/._=?&])?$")
_REST_OF_ADDRESS = re.compile(r"(?!https?:)(?:[\w~%.-]{0,99}/|[\w~%-]{1,99}\.[a-z]{2})")
# Thai, Lao, Burmese, Khmer, Chinese and Japanese.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]")


class Line(NamedTuple):
    #: Not empty, and without white space around it.
    text: str
    #: Where it starts and ends, in any unit.
    left: float
    right: float


def columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None


def summarise_document(blocks: Sequence[Block]) -> str:
    """Passes over the authors and addresses that stand before the first sentence."""
    sentences = (
        at
        for at, block in enumerate(blocks[:FRONT_BLOCKS])
        if block.form is Form.PARAGRAPH and ends_sentence(block.text)
    )
    return summarise(blocks[next(sentences, 0) :])


def runs_on(text: str, following: str) -> bool:
    """Whether the words alone show that a sentence goes on."""
    if not following[0].islower() or _NUMBERED.match(following):
        return False
    return text[-1] in f"{_HYPHENS}\xad" or (" " in text and (text[-1].isalpha() or text[-1] == ","))


def split_paragraphs(lines: Sequence[Line]) -> Iterator[list[str]]:
    """Takes lines with no gap between them, and gives those of each paragraph."""
    paragraph = [lines[0].text]
    for at, (line, following) in enumerate(pairwise(lines)):
        # Only nearby lines count, and not the longest of many: it may be an address that overflows.
        nearby = sorted(each.right for each in lines[max(0, at - 4) : at + 6])
        if not _is_wrapped(line, following, nearby[-2 if len(nearby) > 5 else -1], len(paragraph) == 1):
            yield paragraph
            paragraph = []
        paragraph.append(following.text)
    yield paragraph


def _is_wrapped(line: Line, following: Line, margin: float, is_first: bool) -> bool:
    text, width = line.text, columns(line.text)
    if _BULLET.match(following.text) or _LEADERS.search(text):
        return False
    if runs_on(text, following.text) or (text[-1] in _HYPHENS and text[-2:-1].isalpha()):
        return True
    column, has_ended = (line.right - line.left) / width, ends_sentence(text)
    is_indented = following.left > line.left + 1.5 * column
    hangs = is_first and (_BULLET.match(text) or _NUMBERED.match(text))
    if has_ended and is_indented and not hangs:
        return False
    if _NUMBERED.match(following.text) and (has_ended or hangs or following.left < line.left - column):
        return False
    word = 2 if _UNSPACED.match(following.text) else len(following.text.partition(" ")[0])
    # A line was wrapped if the next word would not have fitted. Ragged margins leave some slack.
    return width >= NARROWEST and line.right + (word + (2 if has_ended else 8)) * column > margin


class Mender:
    """Joins lines. The document's own words tell a hyphen of spelling from one of typesetting."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        is_broken = False
        for line in lines:
            words, ends_broken = _WORD.findall(line.lower()), line.endswith(tuple(_HYPHENS))
            self._words.update(words[is_broken : len(words) - ends_broken])
            is_broken = ends_broken
        compounds = [word.split("-") for word in self._words if "-" in word]
        self._heads = {part for parts in compounds for part in parts[:-1]}
        self._tails = {part for parts in compounds for part in parts[1:]}

    def block(self, lines: Sequence[str]) -> Block:
        text = self.join(lines)
        if bullet := _BULLET.match(text):
            return Block(Form.ITEM, f"- {text[bullet.end() :]}")
        if _LEADERS.search(text):
            return Block(Form.ROW, _LEADERS.sub(" … ", text))
        return Block(Form.PARAGRAPH, text)

    def join(self, lines: Sequence[str]) -> str:
        return one_line("".join([*(self._ended(*pair) for pair in pairwise(lines)), lines[-1]]))

    def _ended(self, line: str, following: str) -> str:
        if line[-1] == "\xad" or (_UNSPACED.match(line[-1]) and _UNSPACED.match(following)):
            return line
        if _CUT_ADDRESS.search(line.rpartition(" ")[2]) and _REST_OF_ADDRESS.match(following):
            return line
        if line[-1] not in _HYPHENS or not line[-2:-1].isalnum():
            return f"{line} "
        return line if self._is_spelled(line.rpartition(" ")[2][:-1], following) else line[:-1]

    def _is_spelled(self, start: str, following: str) -> bool:
        head, tail = _letters(start[::-1])[::-1], _letters(following)
        if not head or not tail or "/" in start:
            return True
        if (head + tail).lower() in self._words:
            return False
        if f"{head}-{tail}".lower() in self._words or head[-1].isupper() != tail[0].isupper():
            return True
        head, tail = head.lower(), tail.lower()
        is_like_others = (head in self._heads and tail in self._words) or (
            tail in self._tails and head in self._words
        )
        return len(head) == 1 or (is_like_others and min(len(head), len(tail)) > 3)


def _letters(text: str) -> str:
    return found[0] if (found := _LETTERS.match(text)) else ""
