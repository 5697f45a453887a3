"""The hashes of normalised URLs that `web.tables` describes, and their hosts."""

from typing import Any, NamedTuple

import numpy as np

from archive_scanners.native import Ints, Text, copy, find_byte, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings

# Seeds, which keep the kinds of key apart from each other and from title keys.
EXACT, LOOSE, PATH, ARTICLE = 101, 102, 103, 104


class UrlKeys(NamedTuple):
    exact: Any
    loose: Any
    path: Any
    hosts: Strings


def url_keys(urls: Strings) -> UrlKeys:
    """An empty row gets keys that match nothing."""
    rows = len(urls.offsets) - 1
    keys, hosts = np.empty((rows, 3), np.int64), new_strings(rows, len(urls.data))
    write_keys(urls, keys, hosts)
    return UrlKeys(keys[:, 0], keys[:, 1], keys[:, 2], hosts.head(rows))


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


@kernel
def write_keys(urls: Strings, keys: Ints, hosts: Strings) -> int:
    size = 0
    for row in range(len(urls.offsets) - 1):
        url = part(urls.data, urls.offsets[row], urls.offsets[row + 1])
        host = min(len(url), find_byte(url, c.COLON, 0, len(url)) + 3)
        path = find_byte(url, c.SLASH, host, len(url))
        keys[3 * row] = c.hash_bytes(EXACT, url, 0, len(url))
        keys[3 * row + 1] = _loose_key(url, host, path)
        keys[3 * row + 2] = _hash_decoded(PATH, url, path, False)
        after_address = (
            find_byte(url, c.CLOSE_BRACKET, host, path) if c.peek(url, host) == c.OPEN_BRACKET else host
        )
        size = hosts.offsets[row + 1] = copy(
            hosts.data, size, url, host, find_byte(url, c.COLON, after_address, path)
        )
    return size
