"""The address of a wiki's page, written as MediaWiki writes it."""

from archive_scanners.native import Bytes, Text, kernel, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings, new_strings


def page_urls(titles: Strings, base_url: str) -> Strings:
    rows = len(titles.offsets) - 1
    urls = new_strings(rows, 3 * titles.offsets[-1] + rows * len(base_url))
    write_urls(titles, base_url.encode(), urls)
    return urls


@routine
def _put_escaped(byte: int, out: Bytes, size: int) -> int:
    if byte == c.SPACE:
        return c.put(out, size, c.UNDERSCORE)
    if c.is_letter(byte) or c.is_digit(byte) or byte in b"-._~;@$!*(),/:":
        return c.put(out, size, byte)
    return c.put_escape(out, size, byte)


@kernel
def write_urls(titles: Strings, base_url: Text, urls: Strings) -> int:
    size = 0
    for row in range(len(titles.offsets) - 1):
        size = c.put_all(urls.data, size, base_url)
        for at in range(titles.offsets[row], titles.offsets[row + 1]):
            size = _put_escaped(titles.data[at], urls.data, size)
        urls.offsets[row + 1] = size
    return size
