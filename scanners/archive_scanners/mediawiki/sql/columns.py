"""Turns the columns that the reader gives into keys and Arrow arrays."""

from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.sql.values import NULL, hash_titles
from archive_scanners.native.chars import hash_word
from archive_scanners.native.columns import Strings, from_list, numbers, to_arrow


def keys_of(titles: Strings, namespaces: Any, site: Site) -> Any:
    """Also turns the titles' underscores into spaces."""
    keys = np.empty(len(namespaces), np.int64)
    hash_titles(titles, namespaces.data, hash_word(site.id), keys.data)
    return keys


def ids(values: Any, wanted: Any = True) -> pa.Array:
    """A copy, since the reader fills its columns again."""
    valid = values != NULL if wanted is True else (values != NULL) & wanted
    return numbers(values.copy(), pa.int64(), None if valid.all() else valid)


def is_filled(strings: Strings) -> Any:
    return np.diff(strings.offsets) > 0


def equals(strings: Strings, word: bytes) -> Any:
    found = np.diff(strings.offsets) == len(word)
    starts = np.asarray(strings.offsets)[:-1][found]
    letters = np.asarray(strings.data)[starts[:, None] + np.arange(len(word))]
    found[found] = (letters == np.frombuffer(word, np.uint8)).all(axis=1)
    return found


def texts(strings: Strings, valid: Any = None) -> pa.Array:
    """The database holds bytes, and those that are no UTF-8 become U+FFFD."""
    rows = len(strings.offsets) - 1
    array = to_arrow(strings, rows, valid)
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        mended = [strings.row(row).decode(errors="replace").encode() for row in range(rows)]
        return to_arrow(from_list(mended), rows, valid)
    return array
