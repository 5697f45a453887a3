"""Names the fields of a generic box, which is given its labels: {{Infobox|label1=Born|data1=1815}}."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.mediawiki.infoboxes.fields import Fields
from archive_scanners.native.columns import Strings, from_list, to_arrow, to_numpy

_LAYOUT = r"(?s)^(?:(?:label|header)\d+|.*(?:class|style)\d*|child|subbox|autoheaders|decat)$"


def pair_labels(fields: Fields, filled: Any, render: Callable[[Any], Iterable[bytes]]) -> tuple[Strings, Any]:
    """The fields' names with labels in place, and the rows that remain. `render` gives the rows' texts."""
    count, boxes = len(fields.names.offsets) - 1, np.asarray(fields.boxes)
    # A batch has few distinct names, so each is judged once.
    coded = to_arrow(fields.names, count).view(pa.binary()).dictionary_encode()
    codes = to_numpy(coded.indices)
    is_data = _matches(coded.dictionary, r"^data\d+$")
    if not is_data.any():
        return fields.names, filled
    is_generic = np.isin(boxes[filled], boxes[:count][is_data[codes]])
    is_layout = is_generic & _matches(coded.dictionary, _LAYOUT)[codes[filled]]
    names, layout, data = coded.dictionary.to_pylist(), filled[is_layout], filled[is_data[codes[filled]]]

    def places(rows: Any) -> Iterable[tuple[int, int, bytes]]:
        typed = [names[code] for code in codes[rows].tolist()]
        return zip(rows.tolist(), boxes[rows].tolist(), typed, strict=True)

    row_of = {(box, name): row for row, box, name in places(layout)}
    label_of = {
        row: label
        for row, box, name in places(data)
        if (label := row_of.get((box, b"label" + name.removeprefix(b"data")))) is not None
    }
    codes = codes.copy()
    for row, text in zip(label_of, render(np.array(list(label_of.values()))), strict=True):
        if shown := " ".join(text.decode(errors="replace").split()).strip(" :：•").encode():
            codes[row] = len(names)
            names.append(shown)
    return from_list(names).take(codes), filled[~is_layout]


def _matches(names: pa.Array, pattern: str) -> Any:
    return to_numpy(pc.match_substring_regex(names, pattern).cast(pa.int8())) != 0
