"""Where `-o` sends rows: a file, or stdout."""

import sys

from archive_indexer.cli.terminal import OutputClosed, clean, write
from archive_indexer.errors import UsageError


class Stdout:
    """Takes bytes, since an export is UTF-8 in any locale. A terminal gets its controls escaped."""

    def write(self, data: bytes) -> None:
        if sys.stdout.isatty():
            write("\n".join(map(clean, data.decode().split("\n"))))
            return
        # Past the buffer, which Python would try to flush again at exit.
        stream = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[stream.write(rest) :]
        except BrokenPipeError:
            raise OutputClosed from None


def output_for(name: str, format: str | None, as_json: bool) -> str | Stdout:
    if name not in ("-", "/dev/stdout"):
        return name
    if as_json:
        raise UsageError("The rows and the --json summary cannot share stdout. Name a file with -o.")
    if format == "parquet" and sys.stdout.isatty():
        raise UsageError("Parquet is not for a terminal. Redirect the output, or name a file with -o.")
    return Stdout()
