"""Kernels that turn a stream of tokens into a block of postings per term, and blocks into columns.

A block is a series of varints, each a step in the position, a step in the doc id, or a new field.
"""

from typing import NamedTuple

from archive_indexer.search import tokens as t
from archive_indexer.search.varints import put_varint, read_varint, varint_size
from archive_scanners.native import Bytes, Ints, Ints32, Text, copy, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

DOC_STEP, NEW_FIELD = 1, 3
# The stream holds a term's number and a field for each token. Negative items are these, with an amount.
SKIP_POSITIONS, SKIP_DOCS = 0, 1
# The fields of the progress.
TERMS, ITEMS, DOC, POSITION = range(4)
# The fields of a term's state.
SIZE, LAST_DOC, LAST_POSITION, LAST_FIELD, STATE = range(5)


class Inverter(NamedTuple):
    #: A hash table: 0, or a term's number plus 1.
    slots: Ints32
    hashes: Ints
    terms: Strings
    stream: Ints32
    progress: Ints


class Columns(NamedTuple):
    #: Per posting: the number of the block that it came from.
    blocks: Ints32
    docs: Ints
    #: A count per field and posting.
    counts: Ints32
    positions: Strings


@routine
def _term_number(inverter: Inverter, tokens: t.Tokens, token: int) -> int:
    """Terms are told apart by their 64-bit hashes."""
    hashed, mask = tokens.hashes[token], len(inverter.slots) - 1
    slot = hashed & mask
    while inverter.slots[slot]:
        if inverter.hashes[inverter.slots[slot] - 1] == hashed:
            return inverter.slots[slot] - 1
        slot = slot + 1 & mask
    term, source, kept = inverter.progress[TERMS], tokens.terms, inverter.terms
    kept.offsets[term + 1] = copy(
        kept.data, kept.offsets[term], source.data, source.offsets[token], source.offsets[token + 1]
    )
    inverter.slots[slot] = inverter.progress[TERMS] = term + 1
    inverter.hashes[term] = hashed
    return term


@kernel
def add_tokens(inverter: Inverter, tokens: t.Tokens, docs: Ints, fields: Ints, lengths: Ints32) -> int:
    """Adds texts with ascending docs. A field below 0 is told by each line. Counts each text's fields."""
    stream, progress = inverter.stream, inverter.progress
    items, token, width = progress[ITEMS], 0, len(lengths) // len(docs)
    for row in range(len(docs)):
        if docs[row] != progress[DOC]:
            stream[items] = ~((docs[row] - progress[DOC]) << 1 | SKIP_DOCS)
            items, progress[DOC], progress[POSITION] = items + 1, docs[row], 0
        following = progress[POSITION]
        base = following + t.LINE_GAP if following else 0
        while token < tokens.ends[row]:
            position = base + tokens.fields[token * t.FIELDS + t.POSITION]
            if position != following:
                stream[items] = ~((position - following) << 1 | SKIP_POSITIONS)
                items += 1
            field = fields[row] if fields[row] >= 0 else tokens.fields[token * t.FIELDS + t.IN_HEADING]
            stream[items] = _term_number(inverter, tokens, token) << 2 | field
            lengths[row * width + field] += 1
            items, token, following = items + 1, token + 1, position + 1
        progress[POSITION] = following
    progress[ITEMS] = items
    return items


@routine
def _append(out: Bytes, state: Ints32, value: int) -> None:
    state[SIZE] = put_varint(out, state[SIZE], value) if len(out) else state[SIZE] + varint_size(value)


@kernel
def write_blocks(stream: Ints32, states: Ints32, out: Bytes) -> int:
    """Appends to each term's block at its SIZE. With no `out`, only the sizes grow."""
    doc = position = 0
    for at in range(len(stream)):
        item = stream[at]
        if item < 0:
            amount = ~item >> 1
            doc, position = (doc + amount, 0) if ~item & 1 == SKIP_DOCS else (doc, position + amount)
            continue
        state = part(states, (item >> 2) * STATE, ((item >> 2) + 1) * STATE)
        # Stored docs count from 1, so that a cleared state has seen none.
        if state[LAST_DOC] != doc + 1:
            _append(out, state, (doc + 1 - state[LAST_DOC]) << 2 | DOC_STEP)
            state[LAST_DOC], state[LAST_POSITION], state[LAST_FIELD] = doc + 1, 0, 0
        if state[LAST_FIELD] != item & 3:
            _append(out, state, (item & 3) << 2 | NEW_FIELD)
            state[LAST_FIELD] = item & 3
        _append(out, state, (position - state[LAST_POSITION]) << 1)
        state[LAST_POSITION] = position
        position += 1
    return 0


@kernel
def read_blocks(data: Text, starts: Ints, sizes: Ints, first_docs: Ints, width: int, out: Columns) -> int:
    """Writes a row per posting of the given blocks, and returns their number."""
    row, size = -1, 0
    for block in range(len(starts)):
        at, end, doc, field = starts[block], starts[block] + sizes[block], first_docs[block] - 1, 0
        while at < end:
            value, at = read_varint(data, at)
            if not value & 1:
                size = out.positions.offsets[row + 1] = put_varint(out.positions.data, size, value >> 1)
                out.counts[row * width + field] += 1
            elif value & 3 == NEW_FIELD:
                field = value >> 2
            else:
                row, doc, field = row + 1, doc + (value >> 2), 0
                out.blocks[row], out.docs[row] = block, doc
    return row + 1


@kernel
def mark_changes(terms: Strings, changes: Bytes) -> int:
    """Flags each row that differs from the one before."""
    for row in range(len(changes)):
        term = part(terms.data, terms.offsets[row], terms.offsets[row + 1])
        changes[row] = row == 0 or not c.equals(terms.data, terms.offsets[row - 1], terms.offsets[row], term)
    return 0
