"""Turns texts into runs, in bounded memory."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from archive_indexer.search.build import blocks as b
from archive_indexer.search.build.runs import write_run
from archive_indexer.search.tokens import LONGEST_TERM, Tokens, tokenise
from archive_scanners.native import new_bytes, new_ints, new_ints32
from archive_scanners.native.columns import Strings, from_arrow, new_strings, offsets_of, to_arrow, to_numpy

RUN_TOKENS = 8_000_000
RUN_TERMS = 500_000
#: Stands for the body, or a heading on a line that is one.
BY_LINE = -1


class RunWriter:
    """Takes texts in the order of their doc ids. All texts of one doc come in one call."""

    def __init__(self, out: Path, fields: int) -> None:
        self._out, self._fields = out, fields
        self._inverter: b.Inverter | None = None
        self._first_doc = 0

    def add(self, docs: Any, fields: Any, texts: Strings) -> Any:
        """Returns the number of tokens per text and field."""
        tokens = tokenise(texts)
        inverter = self._with_room(tokens, len(docs), int(docs[0]))
        lengths = np.zeros((len(docs), self._fields), np.int32)
        b.add_tokens(inverter, tokens, docs - self._first_doc, np.full(len(docs), fields, np.int64), lengths)
        return lengths

    def _with_room(self, tokens: Tokens, texts: int, first_doc: int) -> b.Inverter:
        count = len(tokens.hashes)
        if (held := self._inverter) and (
            held.progress[b.ITEMS] + 2 * count + texts > len(held.stream)
            or held.progress[b.TERMS] + count > len(held.hashes)
            or first_doc - self._first_doc > 1 << 28
        ):
            self.flush()
        if self._inverter is None:
            terms = max(RUN_TERMS, count)
            self._first_doc = first_doc
            self._inverter = b.Inverter(
                np.zeros(1 << (3 * terms // 2).bit_length(), np.int32).data,
                new_ints(terms),
                new_strings(terms, 2 * LONGEST_TERM * terms),
                new_ints32(max(RUN_TOKENS, 2 * count + texts)),
                np.zeros(4, np.int64).data,
            )
        return self._inverter

    def flush(self) -> None:
        inverter, self._inverter = self._inverter, None
        if inverter is None or not (count := inverter.progress[b.TERMS]):
            return
        terms, stream = to_arrow(inverter.terms, count), inverter.stream[: inverter.progress[b.ITEMS]]
        order = pc.array_sort_indices(terms)
        rows = to_numpy(order)
        states = np.zeros((count, b.STATE), np.int32)
        b.write_blocks(stream, states, new_bytes(0))
        offsets = offsets_of(states[rows, b.SIZE])
        states[:] = 0
        states[rows, b.SIZE] = offsets[:-1]
        blocks = new_bytes(offsets[-1])
        b.write_blocks(stream, states, blocks)
        path = self._out / f"{self._first_doc:012}.run"
        write_run(path, self._first_doc, from_arrow(terms.take(order)).head(count), offsets, blocks)
