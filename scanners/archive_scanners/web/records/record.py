"""One record of a web archive, as a scanner sees it."""

from collections.abc import Callable

from archive_scanners.web.records.buffer import Buffer
from archive_scanners.web.records.dates import parse_date
from archive_scanners.web.records.head import Head, field_text


class Record:
    """A header and a streamed block. Nothing read of it may be used unless `finish()` returns True."""

    def __init__(
        self, head: Head, buffer: Buffer, position: int, offset: int | None, close: Callable[["Record"], bool]
    ) -> None:
        self._field, self._buffer, self._close = head.field, buffer, close
        self._end = buffer.position + head.length
        self._is_whole: bool | None = None
        #: In lower case. An ARC record is a "response", a "resource" if it is not HTTP, or "warcinfo".
        self.type = (self.header("WARC-Type") or "").lower()
        #: The stated size of the block.
        self.length = head.length
        #: A byte of the stored file at or near the record, for messages.
        self.position = position
        #: Where warcio can seek to and read this record. `finish()` may yet withdraw it.
        self.offset = offset

    @property
    def uri(self) -> str | None:
        uri = self.header("WARC-Target-URI")
        return uri[1:-1].strip() if uri and uri.startswith("<") and uri.endswith(">") else uri

    @property
    def timestamp(self) -> int | None:
        """Microseconds since 1970, or None if the date is invalid."""
        return parse_date(self.header("WARC-Date"))

    def header(self, name: str) -> str | None:
        """The first WARC field of a caseless name."""
        value = self._field(name.encode())
        return None if value is None else field_text(value)

    def read(self, size: int = -1) -> bytes:
        """The next `size` bytes of the block as stored, and fewer only at its end."""
        if self._is_whole is not None:
            return b""
        left = self._end - self._buffer.position
        return self._buffer.read(left if size < 0 else min(size, left))

    def finish(self) -> bool:
        """Passes over the rest, and says whether the record was whole. A loss is reported and counted."""
        if self._is_whole is None:
            self._is_whole = False  # Stands if the report raises.
            self._is_whole = self._close(self)
        return self._is_whole
