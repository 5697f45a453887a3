"""Names the fields of a generic box, which is given its labels: {{Infobox|label1=Born|data1=1815}}."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from archive_scanners.mediawiki.infoboxes.fields import Fields
from archive_scanners.native.columns import Strings, from_list, to_arrow, to_numpy

_LAYOUT = re.compile(rb"(?:label|header)\d+|.*(?:class|style)\d*|child|subbox|autoheaders|decat", re.DOTALL)


def pair_labels(fields: Fields, filled: Any, render: Callable[[Any], Iterable[bytes]]) -> tuple[Strings, Any]:
    """The fields' names with labels in place, and the rows that remain. `render` gives the rows' texts."""
    count = len(fields.names.offsets) - 1
    names = to_arrow(fields.names, count).view(pa.binary())
    data = to_numpy(pc.indices_nonzero(pc.match_substring_regex(names, "^data[0-9]+$")))
    if not len(data):
        return fields.names, filled
    boxes, typed = np.asarray(fields.boxes), names.to_pylist()
    generic = filled[np.isin(boxes[filled], boxes[data])].tolist()
    row_of = {(boxes[row], typed[row]): row for row in generic}
    layout = [row for row in generic if _LAYOUT.fullmatch(typed[row])]
    label_of = {
        row: label
        for row in np.intersect1d(data.astype(np.int64), filled).tolist()
        if (label := row_of.get((boxes[row], b"label" + typed[row].removeprefix(b"data")))) is not None
    }
    for row, text in zip(label_of, render(np.array(list(label_of.values()))), strict=True):
        typed[row] = " ".join(text.decode(errors="replace").split()).strip(" :：•").encode() or typed[row]
    return from_list(typed), np.setdiff1d(filled, layout)
