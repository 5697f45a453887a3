"""Finds the web addresses that are written out in text."""

import re
from collections.abc import Iterator

from archive_scanners.web.urls.normalise import normalise_url

_ADDRESS = re.compile(r"""https?://[^\s<>"`|\\\u2013-\u2027«»\u3000-\u303f\uff00-\uff65]+""", re.IGNORECASE)
_BRACKETS = re.compile(r"[()\[\]{}]")


def written_links(text: str) -> Iterator[str]:
    """Normalised, and without the punctuation of the sentence around them."""
    for found in _ADDRESS.finditer(text):
        if url := normalise_url(_up_to_outer_bracket(found[0]).rstrip(".,;:!?'*")):
            yield url


def _up_to_outer_bracket(address: str) -> str:
    depth = 0
    for bracket in _BRACKETS.finditer(address):
        depth += 1 if bracket[0] in "([{" else -1
        if depth < 0:
            return address[: bracket.start()]
    return address
