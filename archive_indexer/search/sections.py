"""The section of a page's text that holds a position, and the address that leads to it."""

import re
from functools import lru_cache
from urllib.parse import quote

from archive_indexer.spellings import DIRECTION_MARKS

#: MediaWiki cuts an id after this many characters.
MAX_ID_CHARACTERS = 1024

_HEADING = re.compile(rb"\n##+ ?(.*)")
_FIRST_HEADING = re.compile(rb"##+ ?(.*)")
_SPACES = re.compile(r"[\s_\u180e]+")
#: What RFC 3986 lets a fragment hold, besides letters, digits and "_.-~".
_IN_FRAGMENT = "!$&'()*+,;=:@/?"
#: Most headings are among a wiki's few common ones.
_REMEMBERED = 1024


def section_at(
    text: bytes, offset: int, url: str, is_wiki: bool, anchors: bytes | None
) -> tuple[str | None, str]:
    """The heading of the innermost section that holds byte `offset`, and the URL with its anchor.

    `text` and `anchors` are a row of `texts`. Without `anchors`, those of a wiki's page are derived from
    its headings; `is_wiki` is for a page whose `source` is `mediawiki`. The lead has no heading, and a
    section without an anchor has the plain URL.
    """
    headings = _headings_up_to(text, offset)
    if not headings:
        return None, url
    if is_wiki and anchors is None:
        anchor = _last_wiki_id(headings)
    else:
        anchor = heading_anchors(headings, is_wiki, anchors)[-1]
    return headings[-1].decode(), url + _fragment(anchor)


def fragments(headings: list[bytes], is_wiki: bool, anchors: bytes | None) -> list[str]:
    """For all headings of a page, what leads to each when added to its URL. See `section_at`."""
    return [*map(_fragment, heading_anchors(headings, is_wiki, anchors))]


def heading_anchors(headings: list[bytes], is_wiki: bool, anchors: bytes | None) -> list[bytes]:
    """The id of each heading in the original page, or nothing."""
    if anchors is None:
        found = _wiki_ids(headings) if is_wiki else []
    else:
        found = anchors.split(b"\n", len(headings))[: len(headings)]
    return found + [b""] * (len(headings) - len(found))


@lru_cache(_REMEMBERED)
def _fragment(anchor: bytes) -> str:
    return "#" + quote(anchor, _IN_FRAGMENT) if anchor else ""


def _headings_up_to(text: bytes, offset: int) -> list[bytes]:
    line_end = text.find(b"\n", offset)
    headings = _HEADING.findall(text, 0, len(text) if line_end < 0 else line_end)
    first = _FIRST_HEADING.match(text)
    return [first[1], *headings] if first else headings


def _last_wiki_id(headings: list[bytes]) -> bytes:
    anchor = _wiki_id(headings[-1])
    # Only ids that share their first word can meet.
    if b"\n".join(headings).lower().count(anchor.partition(b"_")[0].lower()) == 1:
        return anchor
    return _wiki_ids(headings)[-1]


def _wiki_ids(headings: list[bytes]) -> list[bytes]:
    """An id that is taken, in any case of its ASCII letters, gets the first free number from 2."""
    taken: dict[bytes, int] = {}
    ids = []
    for heading in headings:
        anchor = name = _wiki_id(heading)
        key = name.lower()
        while anchor.lower() in taken:
            taken[key] += 1
            anchor = b"%b_%d" % (name, taken[key])
        taken[anchor.lower()] = 1
        ids.append(anchor)
    return ids


@lru_cache(_REMEMBERED)
def _wiki_id(heading: bytes) -> bytes:
    name = _SPACES.sub("_", DIRECTION_MARKS.sub("", heading.decode())).strip("_")
    return name[:MAX_ID_CHARACTERS].encode()
