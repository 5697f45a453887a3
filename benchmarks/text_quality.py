"""How much of an article's prose an extractor keeps, and how much markup it leaves.

All measures take a mapping of title to text, so they judge any extractor alike.
"""

import gzip
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

WORD = re.compile(r"\w+")
TOKEN = re.compile(r"[^\W\d_]+|\d")
#: TeX is text, and uses braces and quotes. A formula has no space just inside its dollars.
FORMULA = re.compile(r"\$(?=[^\s$])[^$\n]*(?<=\S)\$(?!\d)")
TAGS = (
    "b|big|blockquote|br|center|chem|code|div|font|gallery|h[1-6]|hr|i|imagemap|includeonly|li|math|noinclude|"
    "nowiki|ol|p|poem|pre|ref|references|s|small|source|span|sub|sup|syntaxhighlight|table|td|templatestyles|"
    "th|timeline|tr|u|ul"
)
MARKUP = {
    "template": r"\{\{|\}\}",
    "link": r"\[\[|\]\]|\[(?:https?:)?//",
    "table": r"\{\||\|\}|\|\||^(?! \| )[^\S\n]*[|!]-?\s|"
    r"\b(?:align|bgcolor|class|colspan|rowspan|style|width)=",
    "argument": r"\|\s*\w+\s*=",
    "quotes": r"''",
    "heading": r"^==|==$",
    "list": r"^[*:;]|^#(?!#{1,5} |\w)",
    "rule": r"^----",
    "tag": rf"(?i:</?(?:{TAGS})(?:\s[^<>\n]*)?/?>|<ref\b)|<!--",
    "entity": r"&(?:[A-Za-z][A-Za-z0-9]+|#\d+|#[xX][0-9A-Fa-f]+);",
    "magic word": r"__[A-Z]+__",
    "image": r"\b(?:thumb|thumbnail|upright|\d+px)\||\|(?:thumb|\d+px)\b|"
    r"\b(?:File|Image):\S.*\.(?:jpe?g|png|svg)",
    "variant": r"-\{|\}-",
    "control": r"[\x00-\x08\x0b-\x1f]",
}
_DETECTORS = {kind: re.compile(pattern, re.MULTILINE) for kind, pattern in MARKUP.items()}


class Rendered(NamedTuple):
    #: Those of its paragraphs, lists and quotations.
    sentences: list[str]
    #: All its text outside navigation boxes, notices, infoboxes, images and references.
    shown: str
    links: list[str]
    categories: list[str]


def read_paragraphs(path: Path) -> dict[str, list[str]]:
    """The paragraphs that MediaWiki shows, from gzipped JSON lines with `title` and `paragraphs`."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return {row["title"]: row["paragraphs"] for row in map(json.loads, lines)}


def words_kept(texts: Mapping[str, str], paragraphs: Mapping[str, list[str]]) -> float:
    """The share of the paragraphs' words, repeats included, that the text of the same title has."""
    kept = total = 0
    for title, shown in paragraphs.items():
        wanted = Counter(WORD.findall(" ".join(shown)))
        kept += (wanted & Counter(WORD.findall(texts.get(title, "")))).total()
        total += wanted.total()
    return kept / total if total else 1.0


def leftovers(text: str) -> dict[str, str]:
    """The first piece of each kind of markup in a text, with some of what surrounds it."""
    text = FORMULA.sub("x", text)
    found = {kind: detector.search(text) for kind, detector in _DETECTORS.items()}
    return {kind: text[max(0, at.start() - 40) : at.end() + 40] for kind, at in found.items() if at}


def leftover_share(texts: Mapping[str, str]) -> float:
    """The share of texts with any markup, even where the article shows it on purpose, as in code."""
    return sum(bool(leftovers(text)) for text in texts.values()) / max(1, len(texts))


def read_rendered(path: Path) -> dict[str, Rendered]:
    """By title, from gzipped JSON lines of what MediaWiki makes of each article."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return {
            row["title"]: Rendered(*(row[field] for field in Rendered._fields))
            for row in map(json.loads, lines)
        }


def tokens(text: str) -> list[str]:
    """Runs of letters, and single digits, so that the grouping of a number does not count."""
    return TOKEN.findall(unicodedata.normalize("NFKC", text).lower())


def sentences_whole(texts: Mapping[str, str], rendered: Mapping[str, Rendered]) -> float:
    """The share of the rendered sentences whose tokens stand in a row in the text of the same title."""
    whole = total = 0
    for title, page in rendered.items():
        text = _in_a_row(texts.get(title, ""))
        whole += sum(_in_a_row(sentence) in text for sentence in page.sentences)
        total += len(page.sentences)
    return whole / total if total else 1.0


def _in_a_row(text: str) -> str:
    return " ".join(["", *tokens(text), ""])


def without_repeats(text: str) -> str:
    """Empties each cell that equals the one above it, as a cell that spans rows is shown only once."""
    lines, above = [], [""]
    for line in text.split("\n"):
        cells = line.split(" | ")
        if len(cells) == len(above) > 1:
            line = " | ".join("" if cell == upper else cell for cell, upper in zip(cells, above, strict=True))
        lines.append(line)
        above = cells
    return "\n".join(lines)


def words_shown_once(texts: Mapping[str, str], rendered: Mapping[str, Rendered]) -> float:
    """As `words_shown`, without the cells that are repeated down their rows."""
    return words_shown({title: without_repeats(text) for title, text in texts.items()}, rendered)


def words_shown(texts: Mapping[str, str], rendered: Mapping[str, Rendered]) -> float:
    """The share of the texts' tokens that MediaWiki shows as often in the article of the same title."""
    shown = total = 0
    for title, page in rendered.items():
        ours = Counter(tokens(texts.get(title, "")))
        shown += (ours & Counter(tokens(page.shown))).total()
        total += ours.total()
    return shown / total if total else 1.0
