"""Writes Parquet files of many small row groups, in the form that `parquet_pages` decodes directly.

pyarrow sets up encoders and a compressor for every column of every group, which costs more than the groups'
own rows do. Here a column is encoded for all its groups at once, and each chunk is one page.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from archive_indexer.search.build import encodings
from archive_indexer.search.parquet_pages import (
    BINARY,
    DATA_PAGE_V2,
    DELTA,
    DELTA_LENGTHS,
    DICTIONARY,
    DICTIONARY_PAGE,
    FALSE,
    PLAIN,
    STRUCT,
)
from archive_scanners.io.decompression import zstd_module
from archive_scanners.native.columns import Strings, from_arrow, numbers, offsets_of, to_numpy

MAGIC = b"PAR1"
# Parquet's numbers for types, a codec and an encoding, and Thrift's for types of fields.
INT32, INT64, BYTE_ARRAY, ZSTD, RLE = 1, 2, 6, 6, 3
TRUE, I32, I64, LIST = 1, 5, 6, 9
#: A shorter page is stored as it is.
SHORTEST_PACKED = 64


def _varint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out) + bytes([value])


def _int(value: int) -> bytes:
    return _varint(value << 1 ^ value >> 63)


def _ints(values: Any) -> list[bytes]:
    """As `_int`, for many from 0 to 2**55."""
    sevens = np.asarray(values, np.int64)[:, None] << 1 >> np.arange(0, 56, 7)
    # NumPy drops the zeros that end a string.
    varints = (sevens & 0x7F | (sevens > 0x7F) << 7).astype(np.uint8).view("S8").ravel().tolist()
    return [varint or b"\0" for varint in varints]


def _filled(form: bytes, *fields: bytes | Iterable[bytes]) -> list[bytes]:
    """A struct for each row. A field is the same in all, or has a value for each."""
    columns = (repeat(field) if isinstance(field, bytes) else field for field in fields)
    return list(map(form.__mod__, zip(*columns, strict=False)))


def _lengths(rows: Sequence[bytes | memoryview]) -> Any:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def _binary(value: bytes) -> bytes:
    return _varint(len(value)) + value


def _list(kind: int, items: Sequence[bytes]) -> bytes:
    return bytes([0xF0 | kind]) + _varint(len(items)) + b"".join(items)


def _struct(*fields: tuple[int, int] | None) -> bytes:
    """A format for `%`, given each field's id and type, in the order of the ids. None stands for no field."""
    pieces, last = [], 0
    for number, kind in filter(None, fields):
        pieces.append(bytes([number - last << 4 | kind]).replace(b"%", b"%%") + b"%b" * (kind > FALSE))
        last = number
    return b"".join(pieces) + b"\0"


# The structs of parquet.thrift, in Thrift's compact form. Above each stand the names of its fields.
# type, uncompressed_page_size, compressed_page_size, and the header of that type
_DICTIONARY_PAGE, _DATA_PAGE = (_struct((1, I32), (2, I32), (3, I32), (own, STRUCT)) for own in (7, 8))
# num_values, encoding
_DICTIONARY_HEADER = _struct((1, I32), (2, I32))
# num_values, num_nulls, num_rows, encoding, the bytes of definition and of repetition levels, is_compressed
_DATA_HEADERS = [_struct(*((each, I32) for each in range(1, 7)), (7, packed)) for packed in (FALSE, TRUE)]
# null_count, max_value, min_value
_STATISTICS = _struct((3, I64), (5, BINARY), (6, BINARY))
# type, encodings, path_in_schema, codec, num_values, total_uncompressed_size, total_compressed_size,
# data_page_offset, and then maybe dictionary_page_offset and statistics
_CHUNK_FIELDS = (1, I32), (2, LIST), (3, LIST), (4, I32), (5, I64), (6, I64), (7, I64), (9, I64)
# file_offset, meta_data
_CHUNK = _struct((2, I64), (3, STRUCT))
# columns, total_byte_size, num_rows
_GROUP = _struct((1, LIST), (2, I64), (3, I64))
# name, num_children
_ROOT = _struct((4, BINARY), (5, I32))
# type, repetition_type, name, and for a string its converted_type
_COLUMN, _STRING_COLUMN = (_struct((1, I32), (3, I32), (4, BINARY), last) for last in (None, (6, I32)))
# version, schema, num_rows, row_groups, created_by, column_orders
_FILE = _struct((1, I32), (2, LIST), (3, I64), (4, LIST), (6, BINARY), (7, LIST))
_ORDER_OF_TYPE = _struct((1, STRUCT)) % _struct()


class _Column(NamedTuple):
    encoding: int
    has_bounds: bool
    #: Its entry in the schema, the format of its chunks' entries, and the values that start each of those.
    element: bytes
    chunk: bytes
    constants: tuple[bytes, ...]


class _Chunks(NamedTuple):
    """Of one column, with a row for each group."""

    #: Empty if the column has none.
    dictionaries: list[memoryview]
    dictionary_sizes: Any
    levels: list[bytes]
    nulls: Any
    values: list[memoryview]
    #: The greatest and the least values, if they are wanted.
    bounds: tuple[Iterable[bytes], ...]


class _Stored(NamedTuple):
    """The same, as they lie in the file."""

    #: Lists, of which a chunk takes one piece each.
    pieces: list[Sequence[bytes | memoryview]]
    sizes: Any
    unpacked_sizes: Any
    dictionary_bytes: Any


class GroupWriter:
    """Each column has one of these encodings.

    PLAIN: strings, which may be NULL. DELTA_LENGTHS: strings. DELTA: 64-bit numbers, which may have bounds.
    DICTIONARY: 32-bit numbers, or a dictionary of strings, which may have bounds.
    """

    def __init__(
        self, path: Path, schema: pa.Schema, encoded_as: Sequence[int], with_bounds: Collection[str]
    ) -> None:
        self.schema = schema
        self._columns = [
            _column(field, encoding, field.name in with_bounds)
            for field, encoding in zip(schema, encoded_as, strict=True)
        ]
        self._compressor = zstd_module().ZstdCompressor(1)
        self._groups: list[bytes] = []
        self._rows = 0
        self._file = path.open("wb", buffering=1 << 20)
        self._size = self._file.write(MAGIC)

    def write(self, batch: pa.RecordBatch, starts: Any = (0,)) -> None:
        """`starts` has the first row of each group, ascending from 0."""
        if not len(batch):
            return
        bounds = np.append(starts, len(batch)).astype(np.int64)
        rows = _ints(np.diff(bounds))
        chunks = [
            _chunks(array, column, field.nullable, bounds)
            for array, column, field in zip(batch.columns, self._columns, self.schema, strict=True)
        ]
        stored = list(map(self._stored, self._columns, chunks, repeat(rows)))
        starts = self._size + offsets_of(np.column_stack([each.sizes for each in stored]))
        pieces = [pieces for each in stored for pieces in each.pieces]
        self._file.writelines(chain.from_iterable(zip(*pieces, strict=True)))
        self._size, self._rows = int(starts[-1]), self._rows + len(batch)
        by_column = starts[:-1].reshape(len(rows), -1).T
        entries = zip(*map(_entries, self._columns, chunks, stored, by_column, repeat(rows)), strict=True)
        unpacked = _ints(sum(each.unpacked_sizes for each in stored))
        self._groups += _filled(_GROUP, map(_list, repeat(STRUCT), entries), unpacked, rows)

    def _stored(self, column: _Column, chunks: _Chunks, rows: list[bytes]) -> _Stored:
        is_packed, levels = _lengths(chunks.values) >= SHORTEST_PACKED, _lengths(chunks.levels)
        counts = zip(
            rows, _ints(chunks.nulls), rows, repeat(_int(column.encoding)), _ints(levels), repeat(_int(0))
        )
        headers = (
            _DATA_HEADERS[packed] % each for packed, each in zip(is_packed.tolist(), counts, strict=True)
        )
        values = self._packed(chunks.values, SHORTEST_PACKED)
        unpacked, sizes = levels + _lengths(chunks.values), levels + _lengths(values)
        heads = _filled(_DATA_PAGE, _int(DATA_PAGE_V2), _ints(unpacked), _ints(sizes), headers)
        pieces: list[Sequence[bytes | memoryview]] = [heads, chunks.levels, values]
        unpacked, sizes, before = unpacked + _lengths(heads), sizes + _lengths(heads), 0
        if chunks.dictionaries:
            values, plain = self._packed(chunks.dictionaries, 0), _lengths(chunks.dictionaries)
            own = _filled(_DICTIONARY_HEADER, _ints(chunks.dictionary_sizes), _int(PLAIN))
            heads = _filled(
                _DICTIONARY_PAGE, _int(DICTIONARY_PAGE), _ints(plain), _ints(_lengths(values)), own
            )
            pieces, before = [heads, values, *pieces], _lengths(heads) + _lengths(values)
            unpacked += _lengths(heads) + plain
        return _Stored(pieces, sizes + before, unpacked, before)

    def _packed(self, pages: list[memoryview], shortest: int) -> list[bytes | memoryview]:
        compress, mode = self._compressor.compress, self._compressor.FLUSH_FRAME
        return [compress(page, mode) if len(page) >= shortest else page for page in pages]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._file:
            if kind is None:
                footer = self._footer()
                self._file.writelines([footer, len(footer).to_bytes(4, "little"), MAGIC])

    def _footer(self) -> bytes:
        root = _ROOT % (_binary(b"schema"), _int(len(self._columns)))
        return _FILE % (
            _int(2),
            _list(STRUCT, [root, *(column.element for column in self._columns)]),
            _int(self._rows),
            _list(STRUCT, self._groups),
            _binary(b"archive-indexer"),
            _list(STRUCT, [_ORDER_OF_TYPE] * len(self._columns)),
        )


def _column(field: pa.Field, encoding: int, has_bounds: bool) -> _Column:
    kind = _int({pa.int32(): INT32, pa.int64(): INT64}.get(field.type, BYTE_ARRAY))
    name, has_dictionary = _binary(field.name.encode()), encoding == DICTIONARY
    element = kind, _int(field.nullable), name
    is_string = field.type == pa.string() or pa.types.is_dictionary(field.type)
    described = _struct(
        *_CHUNK_FIELDS, (11, I64) if has_dictionary else None, (12, STRUCT) if has_bounds else None
    )
    used = _list(I32, [_int(each) for each in (RLE, encoding, *[PLAIN] * has_dictionary)])
    return _Column(
        encoding,
        has_bounds,
        _STRING_COLUMN % (*element, _int(0)) if is_string else _COLUMN % element,
        _CHUNK % (_int(0), described),
        (kind, used, _list(BINARY, [name]), _int(ZSTD)),
    )


def _entries(
    column: _Column, chunks: _Chunks, stored: _Stored, starts: Any, rows: list[bytes]
) -> list[bytes]:
    """Those of a column's chunks in the footer."""
    fields = [rows, *map(_ints, (stored.unpacked_sizes, stored.sizes, starts + stored.dictionary_bytes))]
    if chunks.dictionaries:
        fields.append(_ints(starts))
    if column.has_bounds:
        fields.append(
            _filled(_STATISTICS, _ints(chunks.nulls), *(map(_binary, each) for each in chunks.bounds))
        )
    return _filled(column.chunk, *column.constants, *fields)


def _chunks(array: pa.Array, column: _Column, nullable: bool, bounds: Any) -> _Chunks:
    rows, sizes = np.diff(bounds), None
    dictionaries: list[memoryview] = []
    extremes: tuple[Iterable[bytes], ...] = ()
    if 0 < array.null_count < len(array):
        present = to_numpy(array.is_valid().cast(pa.int8()))
        levels = [_levels(present[start:end]) for start, end in pairwise(bounds.tolist())]
        array, bounds = array.drop_null(), offsets_of(present)[bounds]
    elif array.null_count:
        levels, array, bounds = _filled(b"%b\0", _ints(rows)), array[:0], np.zeros_like(bounds)
    else:
        # A run's head is its length doubled, as Thrift writes a number.
        levels = _filled(b"%b\1", _ints(rows)) if nullable else [b""] * len(rows)
    if column.encoding == PLAIN:
        pages = encodings.plain(from_arrow(array), bounds)
    elif column.encoding == DELTA_LENGTHS:
        pages = encodings.delta_lengths(from_arrow(array), bounds)
    elif column.encoding == DELTA:
        pages = encodings.deltas(values := to_numpy(array), bounds)
        extremes = tuple(
            each.reduceat(values, bounds[:-1]).view("V8").tolist() for each in (np.maximum, np.minimum)
        )
    else:
        is_coded = isinstance(array, pa.DictionaryArray)
        pages, (used, ends) = encodings.indices(to_numpy(array.indices if is_coded else array), bounds)
        sizes = np.diff(ends)
        if is_coded:
            strings = array.dictionary.take(numbers(used, pa.int32()))
            dictionaries = _rows(encodings.plain(from_arrow(strings), np.asarray(ends)))
            listed = strings.view(pa.binary()).to_pylist()
            extremes = tuple(
                [each(listed[start:end]) for start, end in pairwise(ends)] for each in (max, min)
            )
        else:
            dictionaries = [used[start:end].cast("B") for start, end in pairwise(ends)]
    return _Chunks(dictionaries, sizes, levels, rows - np.diff(bounds), _rows(pages), extremes)


def _levels(present: Any) -> bytes:
    packed = np.packbits(present, bitorder="little").tobytes()
    return _varint(len(packed) << 1 | 1) + packed


def _rows(pages: Strings) -> list[memoryview]:
    return [pages.data[start:end] for start, end in pairwise(pages.offsets)]
