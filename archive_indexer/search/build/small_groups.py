"""Writes Parquet files of many small row groups, in the form that `parquet_pages` decodes directly.

pyarrow sets up encoders and a compressor for every column of every group, which costs more than the groups'
own rows do. Here a column is encoded for all its groups at once, and each chunk is one page.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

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


@lru_cache(1 << 14)
def _int(value: int) -> bytes:
    return _varint(value << 1 ^ value >> 63)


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


class _Chunk(NamedTuple):
    dictionary: memoryview | None
    dictionary_size: int
    levels: bytes
    nulls: int
    values: memoryview
    #: The greatest and the least value.
    bounds: tuple[bytes, bytes] | None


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
        columns = [
            _chunks(array, column, field.nullable, bounds)
            for array, column, field in zip(batch.columns, self._columns, self.schema, strict=True)
        ]
        for rows, *chunks in zip(np.diff(bounds).tolist(), *columns, strict=True):
            entries, sizes = zip(*map(self._write_chunk, self._columns, chunks, repeat(rows)), strict=True)
            self._groups.append(_GROUP % (_list(STRUCT, entries), _int(sum(sizes)), _int(rows)))
        self._rows += len(batch)

    def _write_chunk(self, column: _Column, chunk: _Chunk, rows: int) -> tuple[bytes, int]:
        """Returns its entry in the footer, and its size without compression."""
        start, unpacked, optional = self._size, 0, []
        if chunk.dictionary is not None:
            header = _DICTIONARY_HEADER % (_int(chunk.dictionary_size), _int(PLAIN))
            page = self._packed(chunk.dictionary)
            unpacked = self._write_page(
                _DICTIONARY_PAGE, DICTIONARY_PAGE, header, page, len(chunk.dictionary)
            )
            optional.append(_int(start))
        data_start, levels, values = self._size, chunk.levels, chunk.values
        is_packed = len(values) >= SHORTEST_PACKED
        counts = map(_int, (rows, chunk.nulls, rows, column.encoding, len(levels), 0))
        header = _DATA_HEADERS[is_packed] % tuple(counts)
        page = levels + (self._packed(values) if is_packed else values)
        unpacked += self._write_page(_DATA_PAGE, DATA_PAGE_V2, header, page, len(levels) + len(values))
        if chunk.bounds:
            optional.append(_STATISTICS % (_int(chunk.nulls), *map(_binary, chunk.bounds)))
        sizes = map(_int, (rows, unpacked, self._size - start, data_start))
        return column.chunk % (*column.constants, *sizes, *optional), unpacked

    def _packed(self, data: memoryview) -> bytes:
        return cast(bytes, self._compressor.compress(data, self._compressor.FLUSH_FRAME))

    def _write_page(self, form: bytes, kind: int, header: bytes, page: bytes, unpacked: int) -> int:
        head = form % (_int(kind), _int(unpacked), _int(len(page)), header)
        self._size += self._file.write(head) + self._file.write(page)
        return len(head) + unpacked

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


def _chunks(array: pa.Array, column: _Column, nullable: bool, bounds: Any) -> Iterator[_Chunk]:
    rows = np.diff(bounds)
    dictionaries: Any = repeat(None)
    sizes: Any = repeat(0)
    extremes: Any = repeat(None)
    levels: Any = (_varint(count << 1) + b"\1" for count in rows.tolist()) if nullable else repeat(b"")
    if array.null_count:
        present = to_numpy(array.is_valid().cast(pa.int8()))
        levels = (_levels(present[start:end]) for start, end in pairwise(bounds.tolist()))
        array, bounds = array.drop_null(), offsets_of(present)[bounds]
    if column.encoding == PLAIN:
        pages = encodings.plain(from_arrow(array), bounds)
    elif column.encoding == DELTA_LENGTHS:
        pages = encodings.delta_lengths(from_arrow(array), bounds)
    elif column.encoding == DELTA:
        pages = encodings.deltas(values := to_numpy(array), bounds)
        most, least = (each.reduceat(values, bounds[:-1]) for each in (np.maximum, np.minimum))
        extremes = zip(map(np.int64.tobytes, most), map(np.int64.tobytes, least), strict=True)
    else:
        is_coded = isinstance(array, pa.DictionaryArray)
        pages, (used, ends) = encodings.indices(to_numpy(array.indices if is_coded else array), bounds)
        sizes = np.diff(ends).tolist()
        if is_coded:
            strings = array.dictionary.take(numbers(used, pa.int32()))
            dictionaries = _rows(encodings.plain(from_arrow(strings), np.asarray(ends)))
            listed = strings.view(pa.binary()).to_pylist()
            extremes = ((max(listed[start:end]), min(listed[start:end])) for start, end in pairwise(ends))
        else:
            dictionaries = (used[start:end].cast("B") for start, end in pairwise(ends))
    nulls = (rows - np.diff(bounds)).tolist()
    extremes = extremes if column.has_bounds else repeat(None)
    return map(_Chunk, dictionaries, sizes, levels, nulls, _rows(pages), extremes)


def _levels(present: Any) -> bytes:
    packed = np.packbits(present, bitorder="little").tobytes()
    return _varint(len(packed) << 1 | 1) + packed


def _rows(pages: Strings) -> Iterator[memoryview]:
    return (pages.data[start:end] for start, end in pairwise(pages.offsets))
