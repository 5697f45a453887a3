"""Lists Wikisource's <pages> tags among the calls, since they bring other pages' text as a template does."""

import re
from typing import Any

import numpy as np

from archive_scanners.mediawiki.expansion.calls import END, FIELDS, HAS_ARGUMENTS, NAME, ROW, START, CallTable
from archive_scanners.native import Bytes, kernel
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: The group is set for a <pages> tag that stands outside those which hold no wikitext.
_PAGES_TAG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(?:nowiki|pre)>.*?(?:</(?:nowiki|pre)>|\Z)|(<pages\s[^<>]*>(?:\s*</pages\s*>)?)",
    re.IGNORECASE | re.DOTALL,
)


def with_proofread_pages(texts: Strings, calls: CallTable, wanted: Any) -> CallTable:
    """`wanted` has an item per row."""
    may_have = wanted.astype(np.uint8)
    keep_rows_with_tag(texts, may_have)
    tags = [
        (row, *found.span())
        for row in np.flatnonzero(may_have).tolist()
        for found in _PAGES_TAG.finditer(texts.row(row))
        if found[1]
    ]
    if not tags:
        return calls
    fields = np.zeros((len(tags), FIELDS), np.int64)
    fields[:, [ROW, START, END]], fields[:, [HAS_ARGUMENTS, NAME]] = tags, (1, len(calls.names))
    fields = np.concatenate([calls.fields, fields])
    return CallTable([*calls.names, b""], fields[np.lexsort((fields[:, START], fields[:, ROW]))])


@kernel
def keep_rows_with_tag(texts: Strings, wanted: Bytes) -> int:
    for row in range(len(wanted)):
        end = texts.offsets[row + 1]
        if wanted[row] and c.find(texts.data, b"<pages", texts.offsets[row], end) == end:
            wanted[row] = 0
    return 0
