"""What the headers of WARC and ARC records have in common."""

import codecs
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from archive_scanners.web.records.buffer import Buffer

LONGEST_HEAD = 1 << 20


class Head(NamedTuple):
    #: Bytes of the header, and of the block after it.
    size: int
    length: int
    #: A WARC field's value by its caseless name.
    field: Callable[[bytes], bytes | None]
    #: A WARC header with LF alone, as a tool leaves it that converts line ends.
    lacks_returns: bool = False


class Grammar(NamedTuple):
    name: Literal["warc", "arc"]
    #: Whether data has the start of a record at an index.
    starts: Callable[[bytes, int], bool]
    #: The valid header at a buffer's position, if it is within a size. The position stays.
    head: Callable[[Buffer, int], Head | None]
    #: Where to try for a header after damage.
    marker: re.Pattern[bytes]
    #: The line ends that are due after a block.
    separator_lines: int


def field_text(value: bytes) -> str:
    """Bytes that are not UTF-8 become percent escapes, which is what they mean in a URL."""
    return value.decode("utf-8", _ESCAPE)


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(f"%{byte:02X}" for byte in error.object[error.start : error.end]), error.end


_ESCAPE = "archive_scanners.percent"
codecs.register_error(_ESCAPE, _escape)
