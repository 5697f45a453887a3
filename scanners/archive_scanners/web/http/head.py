"""Reads a response's status line and headers as leniently as a browser."""

import re
from collections.abc import Iterable
from typing import NamedTuple

#: A head that has not ended within this many bytes is not read.
MAX_HEAD_BYTES = 256 << 10
HTML_TYPES = ("text/html", "application/xhtml+xml")

_STATUS = re.compile(rb"\s*HTTP(?:/[\d.]*)?[ \t]+(\d{3})(?!\d)[^\r\n]*", re.IGNORECASE)
# The empty line, or markup where a server forgot it.
_END = re.compile(rb"\n(?:\r{0,2}\n|(?=<))")
_FOLD = re.compile(r"\r?\n[ \t]+")
_MEDIA_TYPE = re.compile(r"""[\s"']*([\w.+-]+/[\w.+-]+)""")
_CHARSET = re.compile(r"""charset\s*=[\s"']*([\w.:-]+)""", re.IGNORECASE)
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown")


class Headers:
    """Header values by lower-case name."""

    def __init__(self, fields: Iterable[tuple[str, str]] = ()) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in fields:
            self._values.setdefault(name.strip().lower(), []).append(value.strip())

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    def first(self, name: str) -> str:
        return self._values.get(name, ("",))[0]

    @property
    def media_type(self) -> str | None:
        """The last valid Content-Type without its parameters. None where a browser would sniff."""
        for value in reversed(self.all("content-type")):
            if (found := _MEDIA_TYPE.match(value.lower())) and found[1] not in _UNKNOWN_TYPES:
                return found[1]
        return None

    @property
    def charset(self) -> str | None:
        labels = _CHARSET.findall(";".join(self.all("content-type")))
        return labels[-1] if labels else None


class Head(NamedTuple):
    status: int
    headers: Headers
    #: Where the body starts.
    size: int


def parse_head(block: bytes) -> Head | None:
    """The final head at the start of a block, past any `100 Continue`. None without a status line."""
    head = _head_at(block, 0)
    while head and head.status < 200 and (following := _head_at(block, head.size)):
        head = following
    return head


def _head_at(block: bytes, start: int) -> Head | None:
    if not (status := _STATUS.match(block, start)):
        return None
    end = _END.search(block, status.end())
    size = end.end() if end else len(block)
    lines = _FOLD.sub(" ", _decode(block[status.end() : size])).split("\n")
    fields = (line.partition(":") for line in lines)
    return Head(int(status[1]), Headers((name, value) for name, colon, value in fields if colon), size)


def _decode(fields: bytes) -> str:
    try:
        return fields.decode()
    except UnicodeDecodeError:
        return fields.decode("latin-1")
