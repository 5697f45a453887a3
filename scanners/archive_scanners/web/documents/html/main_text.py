"""Chooses a page's main text among its blocks, and looks into hidden parts if it finds little."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from selectolax.lexbor import LexborNode

from archive_scanners.web.documents.html.boxes import Hint, describe
from archive_scanners.web.documents.html.forest import fitted, predict
from archive_scanners.web.documents.html.genres import settle
from archive_scanners.web.documents.html.signals import Layout
from archive_scanners.web.documents.html.text import Reading, read_blocks
from archive_scanners.web.documents.page import Block, one_line

#: A page with more blocks keeps them all. This bounds the memory that their signals take.
MAX_BLOCKS = 20_000
#: With less prose than this, a page may hold its content unseen.
THIN_CHARACTERS = 500
#: The least text for which an unseen element is shown.
MIN_UNSEEN_CHARACTERS = 80

_NOTICES = frozenset((Hint.CONSENT, Hint.DIALOG, Hint.MENU, Hint.FOOTER, Hint.OFFER, Hint.FORM))


def read_main_text(body: LexborNode, is_forum: bool, title: str, description: str) -> list[Block]:
    reading = read_blocks(body)
    chosen = _choose(reading, is_forum, title, description)
    prose = _prose(chosen)
    least = max(MIN_UNSEEN_CHARACTERS, 2 * prose)
    if prose < THIN_CHARACTERS and (
        shown := {node.mem_id for node in reading.unseen if _may_be_content(node, least)}
    ):
        revealed = _choose(read_blocks(body, shown), is_forum, title, description)
        if _prose(revealed) > 2 * prose:
            return revealed
    return chosen


def _prose(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) - block.linked for block in blocks if not block.level)


def _may_be_content(node: LexborNode, least: int) -> bool:
    text = one_line(node.text())
    if len(text) < least or not _NOTICES.isdisjoint(describe(node.tag or "", node.attributes)[1]):
        return False
    return len(text) > THIN_CHARACTERS or "javascript" not in text.lower()


def _choose(reading: Reading, is_forum: bool, title: str, description: str) -> list[Block]:
    blocks = reading.blocks
    if not 1 < len(blocks) <= MAX_BLOCKS:
        return blocks
    layout = Layout(blocks, reading.boxes, title, description)
    first, second = fitted()
    signals = layout.signals()
    chances = predict(second, np.vstack((signals, layout.context(predict(first, signals)))))
    return list(compress(blocks, settle(layout, chances, is_forum)))
