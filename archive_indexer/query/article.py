"""A page's text as blocks, with the anchors that search gives its sections."""

from dataclasses import replace
from typing import Any

from archive_indexer.blocks import Block, blocks
from archive_indexer.query.database import Database
from archive_indexer.query.page import text_row
from archive_indexer.search.sections import heading_anchors


def read_article(database: Database, page: dict[str, Any]) -> list[Block] | None:
    """`page` is a row of `pages`. None if the index has no text."""
    if not database.has("texts"):
        return None
    row = text_row(database, page["doc_id"])
    found = list(blocks(row["text"] or ""))
    places = [place for place, block in enumerate(found) if block.kind == "heading"]
    names = [found[place].lines[0].encode() for place in places]
    stored = row["anchors"].encode() if row.get("anchors") else None
    for place, anchor in zip(
        places, heading_anchors(names, page["source"] == "mediawiki", stored), strict=True
    ):
        found[place] = replace(found[place], anchor=anchor.decode() or None)
    return found
