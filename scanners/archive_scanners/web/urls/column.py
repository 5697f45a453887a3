"""Normalises a column of URLs. A kernel spots those in normal form, as most are, and the rest are parsed."""

from typing import Any

import numpy as np

from archive_scanners.native import Bytes, Text, copy, find_byte, kernel, part, routine, table
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list, new_strings
from archive_scanners.web.urls.normalise import normalise_url
from archive_scanners.web.urls.parameters import NOISE, NOISE_PREFIXES, SHORT_SESSION

LONGEST_PLAIN = 2000
#: Parameters are told apart by this many letters, which is enough to send every noisy one to the parser.
COMPARED = 3

NOISE_STARTS = table(
    lambda: np.unique([c.hash_word(name[:COMPARED]) for name in (*NOISE, *NOISE_PREFIXES, SHORT_SESSION)])
)


@routine
def _is_plain_host(host: Text) -> bool:
    label = 0
    for at in range(len(host)):
        byte = host[at]
        if byte == c.DOT and at > label:
            label = at + 1
        elif not (
            97 <= byte <= 122 or c.is_digit(byte) or (byte == c.HYPHEN and c.peek(host, at + 1) != byte)
        ):
            return False
    # A last label that starts with a digit may be an address.
    return c.is_letter(c.peek(host, label))


@routine
def _is_plain_escape(url: Text, at: int) -> bool:
    high, low = c.peek(url, at + 1), c.peek(url, at + 2)
    if not (high in b"0123456789ABCDEF" and low in b"0123456789ABCDEF"):
        return False
    byte = c.hex_value(high) << 4 | c.hex_value(low)
    return not (c.is_letter(byte) or c.is_digit(byte) or byte in b"-._~")


@routine
def _may_be_noise(url: Text, at: int) -> bool:
    state = 1
    for offset in range(COMPARED):
        state = c.mix(state, c.lower_code(max(0, c.peek(url, at + offset))))
    return at == len(url) or url[at] == c.AMPERSAND or c.search_sorted(NOISE_STARTS, state) >= 0


@routine
def _is_plain(url: Text) -> bool:
    host = 8 if c.starts(url, 0, b"https://") else 7
    if len(url) > LONGEST_PLAIN or not (host == 8 or c.starts(url, 0, b"http://")):
        return False
    path = find_byte(url, c.SLASH, host, len(url))
    query = find_byte(url, c.QUESTION, path, len(url))
    for at in range(path, len(url)):
        byte = url[at]
        if c.is_letter(byte) or c.is_digit(byte):
            continue
        if at == query or (at > query and byte == c.AMPERSAND):
            plain = not _may_be_noise(url, at + 1)
        elif byte == c.PERCENT:
            plain = _is_plain_escape(url, at)
        else:
            plain = byte in b"-._~/=&+,:@!$*()?" and not (byte in b".(" and url[at - 1] == c.SLASH)
        if not plain:
            return False
    return path < len(url) and _is_plain_host(part(url, host, path))


@kernel
def mark_plain(urls: Strings, is_plain: Bytes) -> int:
    for row in range(len(is_plain)):
        is_plain[row] = _is_plain(part(urls.data, urls.offsets[row], urls.offsets[row + 1]))
    return 0


@kernel
def interleave(first: Strings, from_first: Bytes, second: Strings, out: Strings) -> int:
    size = taken = 0
    for row in range(len(from_first)):
        if from_first[row]:
            size = copy(out.data, size, first.data, first.offsets[row], first.offsets[row + 1])
        else:
            size = copy(out.data, size, second.data, second.offsets[taken], second.offsets[taken + 1])
            taken += 1
        out.offsets[row + 1] = size
    return size


def normalise_urls(urls: Strings) -> tuple[Strings, Any]:
    """`normalise_url` for a column, with a mask of the valid rows. The others come out empty."""
    rows = len(urls.offsets) - 1
    is_plain = np.empty(rows, np.uint8)
    mark_plain(urls, is_plain)
    others = (urls.row(row).decode(errors="replace") for row in np.flatnonzero(is_plain == 0).tolist())
    parsed = from_list([(normalise_url(url) or "").encode() for url in others])
    merged = new_strings(rows, len(urls.data) + len(parsed.data))
    interleave(urls, is_plain, parsed, merged)
    return merged.head(rows), np.diff(merged.offsets) > 0
