"""Finds a passage in a page's text, and cuts it out with its sentence."""

import re
from collections.abc import Sequence

import numpy as np

from archive_indexer.search import tokens
from archive_indexer.search.tokens import (
    COUNT,
    END,
    FIELDS,
    FIRST_OF_TEXT,
    POSITION,
    START,
    Tokens,
    read_on,
    start_text,
)
from archive_scanners.native import Ints, kernel, new_ints, part
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list

#: In characters. A snippet starts with its sentence, unless that starts more than LEAD_IN before the match.
USUAL_SNIPPET, LONGEST_SNIPPET, LEAD_IN = 220, 400, 140
_SENTENCE_END = re.compile(r"""[.!?؟।。！？\n](?:(?<=[。！？\n])|["'”)\]]*\s+)""")
_LAST_SENTENCE_END = re.compile(f"(?s:.*){_SENTENCE_END.pattern}")
_HEADING_MARK = re.compile(r"##(?<![^\n]##)#* ")


def locate(texts: list[bytes], passages: Sequence[tuple[int, int]]) -> list[list[int]]:
    """Where in each text the tokens from a first to a last position lie. A position of -1 is its start."""
    spans = np.array(passages, np.int64)
    find_spans(from_list(texts), tokens.scratch(max(map(len, texts)) + 1), new_ints(4), spans.ravel())
    return list(spans.tolist())


@kernel
def find_spans(texts: Strings, scratch: Tokens, cursor: Ints, spans: Ints) -> int:
    """Reads each text only as far as its passage."""
    for row in range(len(spans) // 2):
        text, at = part(texts.data, texts.offsets[row], texts.offsets[row + 1]), 0
        first, last, start, end = spans[2 * row], spans[2 * row + 1], -1, 0
        cursor[COUNT] = 0
        start_text(text, cursor)
        while at < len(text) and cursor[tokens.NEXT_POSITION] <= last:
            known = cursor[COUNT]
            at = at + 1 if text[at] == c.SPACE else read_on(text, at, scratch, cursor)
            for token in range(known, cursor[COUNT] if cursor[tokens.NEXT_POSITION] > first else 0):
                fields = part(scratch.fields, token * FIELDS, (token + 1) * FIELDS)
                if fields[POSITION] <= last:
                    end = max(end, fields[END])
                if start < 0 and fields[POSITION] >= first:
                    start = fields[START]
            if cursor[COUNT] > 64:
                # The tokeniser looks back at the last token alone, so the same few are written over.
                for field in range(FIELDS):
                    scratch.fields[field] = scratch.fields[(cursor[COUNT] - 1) * FIELDS + field]
                cursor[COUNT], cursor[FIRST_OF_TEXT], scratch.terms.offsets[1], scratch.spelled.offsets[1] = (
                    1,
                    0,
                    0,
                    0,
                )
        spans[2 * row], spans[2 * row + 1] = max(start, 0), max(start, end, 0)
    return 0


def snippet(text: bytes, start: int, end: int) -> str:
    """The bytes from `start` to `end` with their sentence, on one line and without the marks of headings."""
    low, high = max(0, start - 4 * LEAD_IN), end + 4 * USUAL_SNIPPET
    match, after = text[start:end].decode(errors="ignore"), text[end:high].decode(errors="ignore")
    lead, is_late = _lead(text[low:start].decode(errors="ignore"), match, low > 0) if start else ("", False)
    shown = lead + match
    room = max(USUAL_SNIPPET - len(shown), min(LEAD_IN, LONGEST_SNIPPET - len(shown)), 0)
    rest = after[:room]
    if stop := _SENTENCE_END.search(rest, max(0, USUAL_SNIPPET - LEAD_IN // 2 - len(shown))):
        rest = rest[: stop.end()]
    elif len(rest) < len(after):
        rest = rest.rpartition(" ")[0] or rest
    is_cut = high < len(text) or bool(after[len(rest) :].strip()) or len(shown) > LONGEST_SNIPPET
    words = " ".join(_HEADING_MARK.sub("", shown + rest).split())[:LONGEST_SNIPPET]
    return ("… " if is_late else "") + words + (" …" if is_cut else "")


def _lead(before: str, match: str, is_cut: bool) -> tuple[str, bool]:
    """What is shown before the match, and whether the text starts earlier."""
    lead = before[-max(20, min(LEAD_IN, LONGEST_SNIPPET - len(match))) :]
    if ended := _LAST_SENTENCE_END.match(lead):
        lead = lead[ended.end() :]
    elif is_cut or len(lead) < len(before):
        lead = lead[-LEAD_IN // 3 :].partition(" ")[2] or lead[-LEAD_IN // 8 :]
    return lead, is_cut or len(lead) < len(before)
