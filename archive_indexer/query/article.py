"""A page's text as blocks, with the anchors that search gives its sections."""

from dataclasses import replace
from typing import Any

from archive_indexer.blocks import Block, blocks
from archive_indexer.query.search import Search
from archive_indexer.search.sections import heading_anchors


def read_article(search: Search, page: dict[str, Any]) -> list[Block]:
    """`page` is a row of `pages`."""
    text, stored = search.text(page["doc_id"])
    found = list(blocks(text))
    places = [place for place, block in enumerate(found) if block.kind == "heading"]
    names = [found[place].lines[0].encode() for place in places]
    for place, anchor in zip(
        places, heading_anchors(names, page["source"] == "mediawiki", stored), strict=True
    ):
        found[place] = replace(found[place], anchor=anchor.decode() or None)
    return found
