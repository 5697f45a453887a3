"""Unicode's composed form (NFC) for many short lines, of which few can need any work."""

import unicodedata

import numpy as np

from archive_scanners.native import Bytes, Ints, Text, find_byte, kernel, new_ints, routine, table
from archive_scanners.native import chars as c

_PLANE = 0x10000
_HANGUL_JAMO, _SURROGATES = slice(0x1100, 0x1200), slice(0xD800, 0xE000)
#: Lines that need work and lie closer than this many bytes are composed in one call.
_NEAR = 64


def _stable_characters() -> np.ndarray:
    """Those that stay as they are, keep their place, and never join the one before them."""
    characters = list(map(chr, range(_PLANE)))
    stable = np.array(
        [not unicodedata.combining(each) and unicodedata.is_normalized("NFC", each) for each in characters],
        np.uint8,
    )
    for parts in map(unicodedata.decomposition, characters):
        if " " in parts and not parts.startswith("<"):
            stable[int(parts.split()[1], 16)] = False
    stable[_HANGUL_JAMO] = stable[_SURROGATES] = stable[c.REPLACEMENT] = False
    return stable


BEYOND_ASCII = c.byte_set(bytes(range(0x80, 0x100)))
IS_STABLE = table(_stable_characters)


def composed(text: Bytes) -> bytes:
    """Bytes that are not UTF-8 become U+FFFD."""
    return unicodedata.normalize("NFC", str(text, "utf-8", "replace")).encode()


def composed_lines(lines: Bytes) -> Text:
    """The same as `composed`, which goes slowly through all of a text that has one combining mark."""
    bounds = new_ints(2 * (len(lines) // _NEAR + 1))
    count = find_unstable_lines(lines, bounds)
    if not count:
        return lines
    parts: list[Text] = []
    done = 0
    for start, end in zip(bounds[:count:2], bounds[1:count:2], strict=True):
        parts += lines[done:start], composed(lines[start:end])
        done = end
    return b"".join([*parts, lines[done:]])


@routine
def _stable_size(text: Text, at: int) -> int:
    """The bytes of the character beyond ASCII at a position, if it is well-formed and stable, else 0."""
    code, after = c.read_code(text, at)
    for position in range(at + 1, after):
        if text[position] & 0xC0 != 0x80:
            return 0
    size = after - at
    least = 0x80 if size == 2 else 0x800
    return size if size < 4 and code >= least and IS_STABLE[code] else 0


@routine
def _next_unstable(text: Text, at: int) -> int:
    while at < len(text):
        if text[at] < 0x80:
            at = c.skip_to(text, at, BEYOND_ASCII)
            continue
        size = _stable_size(text, at)
        if not size:
            break
        at += size
    return at


@routine
def _line_start(text: Text, at: int) -> int:
    while at > 0 and text[at - 1] != c.NEWLINE:
        at -= 1
    return at


@kernel
def find_unstable_lines(lines: Text, bounds: Ints) -> int:
    """Writes the start and end of each run of such lines, and returns how many numbers that is."""
    count, at = 0, _next_unstable(lines, 0)
    while at < len(lines):
        start = _line_start(lines, at)
        if count == 0 or start - bounds[count - 1] >= _NEAR:
            bounds[count] = start
            count += 2
        bounds[count - 1] = find_byte(lines, c.NEWLINE, at, len(lines))
        at = _next_unstable(lines, bounds[count - 1])
    return count
