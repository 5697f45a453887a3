"""Writes the table `infoboxes` for a batch of pages. Values are rendered in bulk, each as a small page."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from archive_scanners.mediawiki.entries import ClassifiedPages
from archive_scanners.mediawiki.expansion.calls import (
    END,
    HAS_ARGUMENTS,
    IN_ASIDE,
    NAME,
    ROW,
    START,
    CallTable,
)
from archive_scanners.mediawiki.infoboxes.fields import list_fields
from archive_scanners.mediawiki.infoboxes.labels import pair_labels
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.templates.expand import expand_pages
from archive_scanners.mediawiki.templates.rules import Rules
from archive_scanners.mediawiki.text.render import render_pages
from archive_scanners.native.columns import Strings, from_list, numbers, to_arrow
from archive_scanners.parquet import TableWriter

#: Expansion sets aside some kilobytes for each value.
VALUES_AT_ONCE = 8192

#: Takes values and the title of each one's page, and gives them with the wiki's own templates run.
RunTemplates = Callable[[Strings, Strings], Strings]


def write_infoboxes(
    pages: ClassifiedPages,
    calls: CallTable,
    infobox_of: Callable[[bytes], str],
    site: Site,
    rules: Rules,
    out: TableWriter,
    run: RunTemplates | None = None,
) -> None:
    """`infobox_of` gives the template's name for the typed name of an infobox, and nothing for another."""
    may_be_box = (calls.fields[:, HAS_ARGUMENTS] != 0) & (calls.fields[:, IN_ASIDE] == 0)
    calls = calls.where(may_be_box)
    names = from_list([infobox_of(name).encode() for name in calls.names])
    chosen = np.flatnonzero(np.diff(names.offsets)[calls.fields[:, NAME]])
    if not len(chosen):
        return
    templates, page_of_box = names.take(calls.fields[chosen, NAME]), calls.fields[chosen, ROW]
    bases = np.asarray(pages.texts.offsets)[page_of_box]
    fields, filled = list_fields(
        pages.texts.data, bases + calls.fields[chosen, START], bases + calls.fields[chosen, END]
    )

    def render(rows: Any) -> Strings:
        titles = pages.titles.take(page_of_box[np.asarray(fields.boxes)[rows]])
        values = run(fields.values.take(rows), titles) if run else fields.values.take(rows)
        return render_pages(expand_pages(values, np.arange(len(rows)), titles, site, rules)[0], site)[1]

    def render_each(rows: Any) -> Iterator[bytes]:
        for first in range(0, len(rows), VALUES_AT_ONCE):
            some = rows[first : first + VALUES_AT_ONCE]
            yield from map(render(some).row, range(len(some)))

    field_names, filled = pair_labels(fields, filled, render_each)
    last_doc, written = -1, 0
    for first in range(0, len(filled), VALUES_AT_ONCE):
        rows = filled[first : first + VALUES_AT_ONCE]
        boxes, texts = np.asarray(fields.boxes)[rows], render(rows)
        if not len(shown := np.flatnonzero(np.diff(texts.offsets))):
            continue
        docs = pages.docs[page_of_box[boxes[shown]]]
        positions = _places_among_equals(docs) + written * (docs == last_doc)
        last_doc, written = docs[-1], positions[-1] + 1
        # The rows that are left out are empty, so the others lie end to end.
        texts = Strings(texts.data, np.append(0, np.asarray(texts.offsets)[shown + 1]).data)
        out.write(
            doc=numbers(docs, pa.int32()),
            template=to_arrow(templates.take(boxes[shown]), len(shown)),
            position=numbers(positions, pa.int32()),
            field=to_arrow(field_names.take(rows[shown]), len(shown)),
            value=to_arrow(texts, len(shown)),
        )


def _places_among_equals(ascending: Any) -> Any:
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)
