"""Turns a column of URLs into their normal forms, their hosts, and the keys that `web.tables` describes.

Most URLs are in normal form but for a fragment or an empty path. A kernel spots those, and only the rest
are parsed.
"""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import (
    Bytes,
    Ints,
    Text,
    copy,
    find_byte,
    kernel,
    new_bytes,
    part,
    routine,
    table,
)
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, from_list, new_strings
from archive_scanners.web.urls.escapes import PATH_SIGNS, QUERY_SIGNS
from archive_scanners.web.urls.normalise import normalise_url
from archive_scanners.web.urls.parameters import NOISE, NOISE_PREFIXES, SHORT_SESSION

# Seeds, which keep the kinds of key apart from each other and from title keys.
EXACT, LOOSE, PATH, ARTICLE, TWIN = 101, 102, 103, 104, 105

LONGEST_PLAIN = 2000
#: Parameters are told apart by this many letters, which is enough to send every noisy one to the parser.
COMPARED = 3

MAY_BE_SIGN = c.byte_set(b"%" + PATH_SIGNS + QUERY_SIGNS)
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
def _without_fragment(urls: Strings, row: int) -> Text:
    start = urls.offsets[row]
    return part(urls.data, start, find_byte(urls.data, c.HASH, start, urls.offsets[row + 1]))


@routine
def _is_plain(url: Text) -> bool:
    host = 8 if c.starts(url, 0, b"https://") else 7
    if not (host == 8 or c.starts(url, 0, b"http://")):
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
    return _is_plain_host(part(url, host, path))


@kernel
def mark_plain(urls: Strings, is_plain: Bytes) -> int:
    for row in range(len(is_plain)):
        is_short = urls.offsets[row + 1] - urls.offsets[row] <= LONGEST_PLAIN
        is_plain[row] = is_short and _is_plain(_without_fragment(urls, row))
    return 0


@kernel
def write_normal_forms(urls: Strings, is_plain: Bytes, parsed: Strings, out: Strings) -> int:
    """`parsed` has a row for each URL that is not plain."""
    size = taken = 0
    for row in range(len(is_plain)):
        if is_plain[row]:
            url = _without_fragment(urls, row)
            size = c.put_all(out.data, size, url)
            if find_byte(url, c.SLASH, len(b"https://"), len(url)) == len(url):
                size = c.put(out.data, size, c.SLASH)
        else:
            size = copy(out.data, size, parsed.data, parsed.offsets[taken], parsed.offsets[taken + 1])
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
    merged = new_strings(rows, len(urls.data) + rows + len(parsed.data))
    write_normal_forms(urls, is_plain, parsed, merged)
    return merged.head(rows), np.diff(merged.offsets) > 0


class UrlKeys(NamedTuple):
    exact: Any
    loose: Any
    path: Any
    #: 0 for a URL that can have no twin.
    twin: Any
    hosts: Strings


def url_keys(urls: Strings) -> UrlKeys:
    """An empty row gets keys that match nothing."""
    rows = len(urls.offsets) - 1
    keys, hosts = np.empty((rows, 4), np.int64), new_strings(rows, len(urls.data))
    write_keys(urls, keys, hosts)
    return UrlKeys(keys[:, 0], keys[:, 1], keys[:, 2], keys[:, 3], hosts.head(rows))


def near_keys(urls: Strings) -> Any:
    """For each URL, the keys of those that a table of views may mean by it.

    They are the loose keys with the final slash, with `www.`, and with both added or taken away, and then
    the path's key with the slash so changed.
    """
    keys = np.empty((len(urls.offsets) - 1, 4), np.int64)
    write_near_keys(urls, new_bytes(int(np.diff(urls.offsets).max(initial=0)) + len("www./")), keys)
    return keys


@routine
def _hash_decoded(state: int, url: Text, at: int, is_title: bool) -> int:
    while at < len(url):
        byte = url[at]
        if byte == c.PERCENT and at + 2 < len(url):
            byte = c.hex_value(url[at + 1]) << 4 | c.hex_value(url[at + 2])
            at += 2
        state = c.mix(state, c.UNDERSCORE if is_title and byte == c.SPACE else byte)
        at += 1
    return state


@routine
def _article(url: Text, path: int) -> tuple[int, int]:
    """For a wiki article's address: the end of the folder that names the wiki, and the title's start."""
    if c.starts(url, path, b"/wiki/") and not c.starts(url, path, b"/wiki/index.php"):
        return path, path + 6
    script = c.find(url, b"/index.php", path, len(url))
    is_usual = c.equals(url, path, script, b"/w") or c.equals(url, path, script, b"/wiki")
    folder = path if is_usual else script
    if c.starts(url, script, b"/index.php/"):
        return folder, script + 11
    if c.starts(url, script, b"/index.php?title=") and find_byte(url, c.AMPERSAND, script, len(url)) == len(
        url
    ):
        return folder, script + 17
    return -1, -1


@routine
def _loose_key(url: Text, host: int, path: int) -> int:
    mobile = c.find(url, b".m.wik", host, path)
    state = c.hash_bytes(c.hash_bytes(LOOSE, url, host, mobile), url, mobile + 2, path)
    folder, title = _article(url, path)
    if title < 0 or title == len(url):
        return _hash_decoded(state, url, path, False)
    state = c.mix(c.hash_bytes(state, url, path, folder), ARTICLE)
    if c.is_letter(url[title]) and c.starts(url, max(0, path - 14), b".wikipedia.org/"):
        state, title = c.mix(state, url[title] & ~32), title + 1
    return _hash_decoded(state, url, title, True)


@routine
def _twin_key(url: Text, at: int) -> int:
    """A hash of `escapes.plain_spelling`. `at` is where the path starts."""
    if c.skip_to(url, at, MAY_BE_SIGN) == len(url):
        return 0
    state, query, has_sign = c.hash_bytes(TWIN, url, 0, at), find_byte(url, c.QUESTION, at, len(url)), False
    while at < len(url):
        byte, size = url[at], 1
        if byte == c.PERCENT and at + 2 < len(url):
            byte, size = c.hex_value(url[at + 1]) << 4 | c.hex_value(url[at + 2]), 3
        if byte < 97 and (byte in PATH_SIGNS if at < query else byte in QUERY_SIGNS):
            state, has_sign = c.mix(state, byte), True
        else:
            state = c.hash_bytes(state, url, at, at + size)
        at += size
    return state if has_sign else 0


@kernel
def write_near_keys(urls: Strings, scratch: Bytes, keys: Ints) -> int:
    for row in range(len(urls.offsets) - 1):
        url = part(urls.data, urls.offsets[row], urls.offsets[row + 1])
        host = min(len(url), find_byte(url, c.COLON, 0, len(url)) + 3)
        path = find_byte(url, c.SLASH, host, len(url))
        query = find_byte(url, c.QUESTION, path, len(url))
        has_www, has_slash = c.starts(url, host, b"www."), query > path and url[query - 1] == c.SLASH
        for changes in range(1, 4):
            size = c.put_all(scratch, 0, b"www." if changes & 2 and not has_www else b"")
            own_path = copy(scratch, size, url, host + 4 if changes & 2 and has_www else host, path)
            size = copy(scratch, own_path, url, path, query - 1 if changes & 1 and has_slash else query)
            size = c.put_all(scratch, size, b"/" if changes & 1 and not has_slash else b"")
            near = part(scratch, 0, copy(scratch, size, url, query, len(url)))
            keys[4 * row + changes - 1] = _loose_key(near, 0, own_path)
            if changes == 1:
                keys[4 * row + 3] = _hash_decoded(PATH, near, own_path, False)
    return 0


@kernel
def write_keys(urls: Strings, keys: Ints, hosts: Strings) -> int:
    size = 0
    for row in range(len(urls.offsets) - 1):
        url = part(urls.data, urls.offsets[row], urls.offsets[row + 1])
        host = min(len(url), find_byte(url, c.COLON, 0, len(url)) + 3)
        path = find_byte(url, c.SLASH, host, len(url))
        keys[4 * row] = c.hash_bytes(EXACT, url, 0, len(url))
        keys[4 * row + 1] = _loose_key(url, host, path)
        keys[4 * row + 2] = _hash_decoded(PATH, url, path, False)
        keys[4 * row + 3] = _twin_key(url, path)
        after_address = (
            find_byte(url, c.CLOSE_BRACKET, host, path) if c.peek(url, host) == c.OPEN_BRACKET else host
        )
        size = hosts.offsets[row + 1] = copy(
            hosts.data, size, url, host, find_byte(url, c.COLON, after_address, path)
        )
    return size
