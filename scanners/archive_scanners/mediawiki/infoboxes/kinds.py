"""Tells an infobox from other templates: by what it renders, or by its name where it cannot be tried."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from archive_scanners.mediawiki.site import TEMPLATE, Site
from archive_scanners.mediawiki.titles import normalise
from archive_scanners.native.columns import from_list

NAMES_HELD = 1 << 16
#: A table without an infobox's class is one if it floats and has this many rows of a label and a value.
LABELLED_ROWS = 2

_BLOCK = re.compile(r"(?:<(?:table|div)\b|\{\|)([^\n<>]*)", re.IGNORECASE)
_CLASSES = re.compile(r"""\b(?:class|id)\s*=\s*("[^"]*|'[^']*|\S*)""", re.IGNORECASE)
_INFOBOX = re.compile(r"infobo(?:x|ks)|taxobox")
_NAVIGATION = re.compile(r"navbox|sidebar|navigation(?!-not)")
_NOTICE = re.compile(r"mbox|messagebox|sisterproject|side-box|hatnote|dablink|metadata|quote|thumb")
_ASIDE = re.compile(r"""(?:float\s*[:-]?|\balign\s*=)[\s"']*right""", re.IGNORECASE)
_ROW = re.compile(r"\n\s*\|-|<tr\b", re.IGNORECASE)
_CELL = re.compile(r"\n\s*[|!](?!\})|\|\||!!|<t[dh]\b", re.IGNORECASE)
_FIRST_CALL = re.compile(r"(?:\{\{|\[\[:[^\[\]:]+:)([^{}\[\]|]+)")


@cache
def _name_patterns() -> tuple[re.Pattern[str], ...]:
    names = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
    return tuple(re.compile("|".join(names[kind])) for kind in ("infoboxes", "others"))


def has_infobox_name(name: str) -> bool:
    infoboxes, others = _name_patterns()
    name = name.lower().replace("_", " ")
    return bool(infoboxes.search(name)) and not others.search(name)


@lru_cache(NAMES_HELD)
def infobox_by_name(site: Site, typed: bytes) -> str:
    """The template's name if a call that is typed so is of an infobox, else nothing."""
    if not has_infobox_name(typed.decode(errors="replace").rpartition(":")[2]) or typed.startswith(b"#"):
        return ""
    title = normalise(from_list([typed]), site, TEMPLATE)
    return title.names.row(0).decode() if title.valid[0] and title.namespaces[0] == TEMPLATE else ""


def renders_infobox(name: str, rendered: str, word: str, failed: Iterable[str]) -> bool:
    """`rendered` is the template with `word` for every parameter, and `failed` names what failed in it."""
    stands_aside = has_block = False
    for block in _BLOCK.finditer(rendered):
        classes = " ".join(_CLASSES.findall(block[1])).lower()
        if _NAVIGATION.search(classes) and not _INFOBOX.search(classes):
            return False
        if _NOTICE.search(classes) or _NAVIGATION.search(classes):
            continue
        if _INFOBOX.search(classes):
            return True
        has_block = True
        stands_aside = stands_aside or bool(_ASIDE.search(block[1]))
    if stands_aside and _labelled_rows(rendered, word) >= LABELLED_ROWS:
        return True
    # A wrapper's own box may be missing or broken.
    inner = [*failed, *(call[1] for call in [_FIRST_CALL.search(rendered)] if call)]
    if any(has_infobox_name(each.rpartition(":")[2].strip()) for each in inner):
        return True
    # A module may show nothing for made-up values, and a part of a box gives only rows.
    is_prose = word in rendered and not (has_block or inner or _ROW.search(f"\n{rendered}"))
    return has_infobox_name(name) and not is_prose


def _labelled_rows(table: str, word: str) -> int:
    rows = (_CELL.split(row)[1:] for row in _ROW.split(table))
    return sum(len(cells) == 2 and word not in cells[0] and word in cells[1] for cells in rows)
