"""Strip markers, which stand for tags and for calls left to the rules, and the way back to wikitext.

A marker's number is a hash of what it stands for, so a cached result means the same on every page.
"""

from __future__ import annotations

import re
from hashlib import blake2b
from typing import TYPE_CHECKING

from archive_scanners.mediawiki.expansion.placeholders import SIGN
from archive_scanners.mediawiki.expansion.preprocessor import TAG_KINDS
from archive_scanners.mediawiki.wikitext.preprocessor import CODE, FORMULA, LITERAL, PREFORMATTED

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.frames import Budget, Frame

#: In place of a tag's name, in the marker of a call that is left as a call.
CALL = "call"
DEEPEST_MARKER = 20

MARKER = re.compile("(\x7f'\"`UNIQ--([a-z]+)-[0-9A-F]+-QINU`\"'\x7f)")
# A lone brace at the edge of a text could pair with one beyond it. That of a table or of "-{" stays.
# A pattern that starts with a literal is searched for many times as fast as one with alternatives.
_OPENING = re.compile(r"\{(?:\{+|(?=\x7f|\Z))")
_CLOSING = re.compile(r"\}(?:(?<=\|\}\})\}*|(?<!\|\})\}+)")
_UNCLOSED = re.compile(r"<(?:!--(?:.*?-->|(?P<open>.*))|(?=(?i:includeonly)))", re.DOTALL)
_SEPARATORS = re.compile(r"\[\[[^\[\]{}]*\]\]|(?<!\|)\}|\{(?!\|)|[|=]")
_SEPARATOR_ESCAPES = {"|": "{{!}}", "=": "{{=}}", "{": "&#123;", "}": "&#125;"}
_CONTROLS = bytes({*range(32), 127} - set(b"\t\n\r"))


def strip(frame: Frame, name: str, wikitext: str) -> str:
    """The marker that stands for the wikitext of a tag with this name."""
    wiki = frame.engine.wiki
    frame.engine.budget.spend(3 + len(wikitext) // 16)
    # A module can read the number, so it must not depend on this process's placeholders.
    hashed = wikitext.replace(SIGN, "\0").encode(errors="replace")
    number = blake2b(hashed, digest_size=8).hexdigest().upper()
    marker = f"\x7f'\"`UNIQ--{name}-{number}-QINU`\"'\x7f"
    wiki.markers[marker] = wiki.reads.markers[marker] = wikitext
    return marker


def strip_tag(frame: Frame, name: str, attributes: str, content: str) -> str:
    """As `strip`, for a tag whose content has been expanded."""
    if TAG_KINDS[name] in (LITERAL, PREFORMATTED, CODE, FORMULA):
        content = frame.unstrip_nowiki(content)
    else:
        content = escape_braces(content)
    content = re.sub(rf"(?i)<(?=/{name}\s*>)", "&lt;", content)
    return strip(frame, name, f"<{name}{attributes}>{content}</{name}>")


def kill(text: str) -> str:
    return MARKER.sub("", text) if "\x7f" in text else text


def unstrip_nowiki(text: str, stripped: dict[str, str], budget: Budget) -> str:
    def content(match: re.Match[str]) -> str:
        if match[2] != "nowiki":
            return match[0]
        tag = stripped.get(match[0], "")
        budget.spend(1 + len(tag) // 16)
        return tag[tag.find(">") + 1 : tag.rfind("<")]

    return MARKER.sub(content, text)


def escape_braces(text: str) -> str:
    """So that no later pass takes braces that are only text for a call."""
    if "{" in text:
        text = _OPENING.sub(lambda run: "&#123;" * len(run[0]), text)
    return _CLOSING.sub(lambda run: "&#125;" * len(run[0]), text) if "}" in text else text


def escape_argument(text: str, is_named: bool) -> str:
    """So that expanded text is one argument again. Links need no escape, as they shield their pipes."""

    if not _SEPARATORS.search(text):
        return text

    def escaped(match: re.Match[str]) -> str:
        return "=" if is_named and match[0] == "=" else _SEPARATOR_ESCAPES.get(match[0], match[0])

    text = _SEPARATORS.sub(escaped, text)
    # The brace that ends a table must not join those that end the call.
    return text + "\n" if text.endswith("{{!}}}") else text


def to_wikitext(text: str, stripped: dict[str, str], budget: Budget) -> str:
    """Expanded text as the later passes take it."""
    if "<" in text:
        text = _UNCLOSED.sub(_without_comment, text)
    # Modules can write any character, but later passes use the controls as their own marks.
    text = _unstrip(escape_braces(text), stripped, budget, ())
    return text.encode(errors="ignore").translate(None, _CONTROLS).decode()


def _without_comment(match: re.Match[str]) -> str:
    """What is left open would otherwise hide the rest of the page."""
    return "" if len(match[0]) > 1 and match["open"] is None else match[0].replace("<", "&lt;")


def _unstrip(text: str, stripped: dict[str, str], budget: Budget, around: tuple[str, ...]) -> str:
    def wikitext(match: re.Match[str]) -> str:
        name, tag = match[2], stripped.get(match[0], "")
        budget.spend(1 + len(tag) // 4)
        if name != CALL and name in around:
            # The end of a <ref> in a <ref> would end the outer one too.
            tag = tag[tag.find(">") + 1 : tag.rfind("<")]
        return _unstrip(tag, stripped, budget, (*around, name)) if len(around) < DEEPEST_MARKER else ""

    return MARKER.sub(wikitext, text) if "\x7f" in text else text
