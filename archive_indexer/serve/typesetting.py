"""Arranges an article's blocks for the reader's template. Nothing here makes HTML."""

import re
from dataclasses import dataclass, replace
from itertools import count, groupby

from archive_indexer.blocks import Block

_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_LETTER = re.compile(r"[^\W\d_]")
_FORMULA = re.compile(
    r"""
    (?<![A-Za-z0-9$\\]) \$ (?!\s)       # not as in US$5
    (?! \d [^$\\^_={]{0,2000} \$ )      # nor a price, which has no sign of TeX up to the next
    ( (?: \\. | [^$\\] ){1,2000} )
    (?<![\s/(]) \$ (?![A-Za-z0-9$_{])   # nor the start of a second price or shell variable
    """,
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[^\W\d_].{80,}[.:。]")
#: So many characters decide a text's direction.
_SAMPLE = 4000


@dataclass(frozen=True)
class Layout:
    #: The blocks before the first heading, and the rest. Each heading has an anchor of its own.
    lead: list[Block]
    body: list[Block]
    #: The anchor of a first heading that only repeats the title, and so is left out.
    title_anchor: str | None
    direction: str

    @property
    def contents(self) -> list[Block]:
        return [block for block in self.body if block.kind == "heading" and block.level <= 3]


def lay_out(title: str | None, blocks: list[Block]) -> Layout:
    blocks, title_anchor = _with_whole_listings(blocks), None
    if blocks and blocks[0].kind == "heading" and blocks[0].lines[0].split() == (title or "").split():
        title_anchor, blocks = blocks[0].anchor, blocks[1:]
    blocks = _with_outline(blocks, title_anchor)
    first = next((at for at, block in enumerate(blocks) if block.kind == "heading"), len(blocks))
    sample = " ".join([title or "", *(block.lines[0][:200] for block in blocks[:20])])
    return Layout(blocks[:first], blocks[first:], title_anchor, direction_of(sample))


def direction_of(text: str, otherwise: str = "ltr") -> str:
    """By counting letters. A browser's `auto` goes by the first, which may be that of a foreign name."""
    sample = text[:_SAMPLE]
    if not _RIGHT_TO_LEFT.search(sample):
        return "ltr" if _LETTER.search(sample) else otherwise
    share = len(_RIGHT_TO_LEFT.findall(sample)) / max(len(_LETTER.findall(sample)), 1)
    return "rtl" if share > (0.2 if otherwise == "rtl" else 0.5) else "ltr"


def with_formulas(line: str) -> list[str]:
    """Plain text and the TeX between dollar signs, by turns."""
    return _FORMULA.split(line)


def _with_whole_listings(blocks: list[Block]) -> list[Block]:
    """An empty line in code starts a new block."""
    joined: list[Block] = []
    for block in (part for each in blocks for part in _apart_from_prose(each)):
        if block.kind == "code" and joined and joined[-1].kind == "code":
            joined[-1].lines.extend(["", *block.lines])
        else:
            joined.append(replace(block, lines=list(block.lines)))
    return joined


def _apart_from_prose(block: Block) -> list[Block]:
    """Wikitext needs no empty line beside code, and a paragraph set as code would not wrap."""
    if block.kind != "code":
        return [block]
    runs = groupby(block.lines, lambda line: bool(_SENTENCE.fullmatch(line)))
    return [Block("paragraph" if is_prose else "code", list(lines)) for is_prose, lines in runs]


def _with_outline(blocks: list[Block], title_anchor: str | None) -> list[Block]:
    """Levels skip no step, and a heading whose anchor is missing or taken gets a number for one."""
    known = {title_anchor, *(block.anchor for block in blocks)}
    spare = (name for number in count(1) if (name := f"section-{number}") not in known)
    taken, outlined = {None, title_anchor}, []
    above: list[int] = []
    for block in blocks:
        if block.kind != "heading":
            outlined.append(block)
            continue
        above = [level for level in above if level < block.level] + [block.level]
        anchor = next(spare) if block.anchor in taken else block.anchor
        taken.add(anchor)
        outlined.append(replace(block, level=len(above) + 1, anchor=anchor))
    return outlined
