"""`-{...}-`, which steers the conversion between scripts on wikis that are written in several."""

import re

from archive_scanners.mediawiki.site import Site
from archive_scanners.native.columns import Strings, from_list

LANGUAGES = (
    "ban",
    "crh",
    "gan",
    "iu",
    "kk",
    "ku",
    "mni",
    "sh",
    "shi",
    "sr",
    "tg",
    "tly",
    "uz",
    "wuu",
    "zgh",
    "zh",
)
DEEPEST_NESTING = 3
_RULE = re.compile(rb"-\{(?:([A-Za-z; -]{0,40})\|)?([^{}]*+)\}-")
_CODE = rb"\s{0,9}(?:%b)(?:-[A-Za-z]{2,8})?\s{0,9}:" % "|".join(LANGUAGES).encode()
_FIRST_VARIANT = re.compile(
    rb"(?:[^;=]*+=>)?%b(.*?)(?:;%b|;[^;=]*+=>|;\s*+\Z|\Z)" % (_CODE, _CODE), re.DOTALL
)
_STRAY = re.compile(rb"-\{(?![{|])|(?<![}|])\}-")


def choose_variants(pages: Strings, site: Site) -> Strings:
    """Leaves of each rule its text, or that of its first variant."""
    if (site.language or "").partition("-")[0] not in LANGUAGES:
        return pages
    return from_list([_choose(pages.row(row)) for row in range(len(pages.offsets) - 1)])


def _choose(page: bytes) -> bytes:
    for _ in range(DEEPEST_NESTING):
        if b"}-" in page:
            page = _RULE.sub(_shown, page)
    return _STRAY.sub(b"", page) if b"-{" in page or b"}-" in page else page


def _shown(rule: re.Match[bytes]) -> bytes:
    flags = {flag.strip() for flag in (rule[1] or b"").split(b";")}
    if flags & {b"H", b"T", b"-"}:
        return b""
    variant = None if b"R" in flags else _FIRST_VARIANT.match(rule[2])
    return variant[1].strip() if variant else rule[2]
