"""Parquet input, packed or not."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_scanners.errors import BadInput
from archive_scanners.io import read_all
from archive_scanners.views.arrays import text, texts


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        if file.read(4) != b"PAR1":
            # Parquet is read from its end, which a compressed stream cannot offer.
            unpacked = stack.enter_context(tempfile.TemporaryFile())
            try:
                unpacked.writelines(read_all(path))
                unpacked.flush()
            except OSError as error:
                unpacked.raw.close()  # Else closing would flush, and fail without the folder's name.
                raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from error
            file = unpacked  # type: ignore[assignment]
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True)
        except (pa.ArrowInvalid, OSError, UnicodeError) as error:
            # Arrow's complaints about content have no error number; a full disk has.
            if getattr(error, "errno", None):
                raise
            cause = f"it is a cut or damaged Parquet file ({str(error).strip().rstrip('.')})"
            raise BadInput(path, cause, "Fetch or export it again.") from None


def as_text(column: pa.Array) -> pa.Array:
    """A column as a table's cells; empty where it has no plain text, as with lists."""
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp(column.type.unit)).cast(pa.date32(), safe=False)
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        # As text, 1.234 would read as 1234.
        column = pc.round(column.cast(pa.float64()), round_mode="half_up")
    try:
        return column.cast(pa.string()).fill_null(text(""))
    except pa.ArrowNotImplementedError:
        return pa.repeat(text(""), len(column))
    except pa.ArrowInvalid:
        return texts((cell or b"").decode("utf-8", "replace") for cell in column.to_pylist())


def first_rows(path: Path, limit: int) -> tuple[list[str], list[list[str]], bool]:
    """The column names, up to `limit` rows as text, and whether those are all."""
    with open_parquet(path) as file:
        batch = next(file.iter_batches(limit, use_threads=False), None)
        columns = [as_text(column).to_pylist() for column in batch.columns] if batch else []
        rows = [list(row) for row in zip(*columns, strict=True)]
        return file.schema_arrow.names, rows, len(rows) == file.metadata.num_rows
