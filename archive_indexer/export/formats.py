"""Turns tables into the bytes of a file. A stream that fails part way never gets its trailer."""

import codecs
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import pyarrow as pa

from archive_indexer.destination import Stream
from archive_indexer.errors import UsageError
from archive_indexer.query.database import Database

_EXTENSIONS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
    ".txt": "titles",
    ".titles": "titles",
}
_NAMES = tuple(dict.fromkeys(_EXTENSIONS.values()))
_OTHER_COMPRESSION = {".bz2", ".xz", ".zst", ".zip", ".7z", ".lz4"}
_GZIP_LEVEL, _GZIP_WRAPPER = 3, 31
#: What a spreadsheet would compute. Apostrophes before it are guarded too, so that the guard can be undone.
FORMULA = r"'*[=+\-@\t\r\n]"
#: JSON allows these in a string, but some readers end a line there.
_LINE_ENDS = {character.encode(): b"\\u%04x" % ord(character) for character in "\x85\u2028\u2029"}


@dataclass(frozen=True)
class Format:
    name: str
    gzip: bool
    bom: bool

    @classmethod
    def choose(cls, path: Path | None, name: str | None, bom: bool, offered: Sequence[str] = _NAMES) -> Self:
        file = Path(path.name.lower() if path else "stream.jsonl")
        gzip = file.suffix == ".gz"
        if file.suffix in _OTHER_COMPRESSION:
            raise UsageError(
                f"This command cannot write {file.suffix}. Use .gz, or pipe `-o -` to a compressor."
            )
        if name and name not in offered:
            raise UsageError(f"--format takes {_any_of(offered)}, not {name!r}.")
        name = name or _EXTENSIONS.get(Path(file.stem).suffix if gzip else file.suffix, "")
        if name not in offered:
            endings = [next(end for end, its in _EXTENSIONS.items() if its == each) for each in offered]
            raise UsageError(
                f"The name {path} does not tell the format. End it in {_any_of(endings)}, "
                f"or give --format {_any_of(offered)}."
            )
        if gzip and name == "parquet":
            raise UsageError("Parquet is compressed already, and unreadable inside gzip. Leave out the .gz.")
        if bom and name not in ("csv", "titles"):
            raise UsageError(f"--bom is for CSV and title lists, not for {name}.")
        return cls(name, gzip, bom)

    def encode(self, database: Database, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
        encoder = {"jsonl": _jsonl, "csv": _csv, "parquet": _parquet, "titles": _titles}[self.name]
        return self.framed(encoder(database, schema, tables))

    def framed(self, content: Iterable[bytes]) -> Iterator[bytes]:
        pieces = chain([codecs.BOM_UTF8] if self.bom else [], content)
        return _gzipped(pieces) if self.gzip else pieces


def write_all(pieces: Iterable[bytes], stream: Stream) -> int:
    size = 0
    for piece in pieces:
        stream.write(piece)
        size += len(piece)
    return size


def quoted(name: str) -> str:
    """As both SQL and CSV quote a name."""
    return '"' + name.replace('"', '""') + '"'


def _any_of(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


def _jsonl(database: Database, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    members = ", ".join(f'"{field.name}" := {_json_value(field)}' for field in schema)
    for table in tables:
        lines = _joined(_select(database, f"to_json(struct_pack({members})) || chr(10)", table))
        for character, escape in _LINE_ENDS.items():
            lines = lines.replace(character, escape)
        yield lines


def _csv(database: Database, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    from pyarrow import csv

    yield (",".join(map(_csv_heading, schema.names)) + "\n").encode()
    cells = ", ".join(f"{_csv_value(field)} AS {quoted(field.name)}" for field in schema)
    for table in tables:
        sink = io.BytesIO()
        csv.write_csv(_select(database, cells, table), sink, csv.WriteOptions(include_header=False))
        yield sink.getvalue()


def _titles(database: Database, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    line = r"regexp_replace(coalesce(nullif(title, ''), url), '[\n-\r\x85\x{2028}\x{2029}]', ' ', 'g')"
    for table in tables:
        yield _joined(_select(database, f"{line} || chr(10)", table))


def _parquet(database: Database, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    sink = io.BytesIO()
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for table in tables:
            writer.write_table(table)
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _json_value(field: pa.Field) -> str:
    column = f'"{field.name}"'
    if pa.types.is_timestamp(field.type):
        return f"replace({column}::VARCHAR, ' ', 'T')"
    return f"if(isfinite({column}), {column}, NULL)" if pa.types.is_floating(field.type) else column


def _csv_heading(name: str) -> str:
    return name if name.isidentifier() else quoted("'" + name if re.match(FORMULA, name) else name)


def _csv_value(field: pa.Field) -> str:
    column = quoted(field.name)
    if pa.types.is_list(field.type):
        return f"to_json({column})::VARCHAR"
    if pa.types.is_string(field.type):
        return f"if(regexp_matches({column}, $$^{FORMULA}$$), '''' || {column}, {column})"
    return f"{column}::VARCHAR" if pa.types.is_timestamp(field.type) else column


def _select(database: Database, expressions: str, table: pa.Table) -> pa.Table:
    return database.arrow_over(f"SELECT {expressions} FROM batch", batch=table)


def _joined(lines: pa.Table) -> bytes:
    """A column of strings, which Arrow already stores end to end."""
    chunks = (chunk.cast(pa.large_binary()) for chunk in lines.column(0).chunks if len(chunk))
    return b"".join(chunk.buffers()[2][: chunk.total_values_length] for chunk in chunks)


def gzip_compressor() -> "zlib._Compress":
    return zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_WRAPPER)


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = gzip_compressor()
    yield from map(compressor.compress, pieces)
    yield compressor.flush()
