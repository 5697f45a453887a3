"""Asks PDFium for a document's lines, links and title. Only the `sandbox` runs this."""

import ctypes
import math
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from archive_scanners.web.documents.addresses import written_links
from archive_scanners.web.documents.page import (
    MAX_ANCHOR_CHARACTERS,
    MAX_TITLE_CHARACTERS,
    Form,
    Page,
    Unreadable,
    join_blocks,
    one_line,
    shorten,
    with_anchor,
)
from archive_scanners.web.documents.paragraphs import summarise_document
from archive_scanners.web.documents.pdf.layout import Placed, read_blocks
from archive_scanners.web.urls.normalise import normalise_url

MAX_CHARACTERS = 8_000_000

# Where a hyphen ends a line, PDFium gives a mark in place of both.
_LINE = re.compile("[^\r\n\x02\ufffe]+[\x02\ufffe]?")
_LIGATURES = dict(zip(range(0xFB00, 0xFB07), ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True))
_PLAIN = {0x02: "-", 0xFFFE: "-", **_LIGATURES}
_UNMAPPED = re.compile("[\0\1\3-\b\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
# What programs fill in when the author gives no title.
_NO_TITLE = re.compile(
    r"\W*|\(?(?:untitled|unknown|unspecified|anonymous|no title|title|document|slide)[\s\d)-]*(?:document)?"
    r"|powerpoint presentation|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pdf|dvi|tex|indd|qxd|rtf|odt|pptx?|xlsx?|e?ps)",
    re.IGNORECASE,
)


def read_content(body: bytes, url: str) -> Page:
    document, page = _open(body), Page()
    lines: list[Placed] = []
    characters = unmapped = lost = 0
    for number in range(1, len(document) + 1):
        if characters > MAX_CHARACTERS:
            page.loss = f"is cut at the limit of {MAX_CHARACTERS:,} characters"
            break
        try:
            with closing(document[number - 1]) as sheet, closing(sheet.get_textpage()) as letters:
                text = letters.get_text_range(errors="replace")
                lines += _lines(letters, text, number)
                _add_links(page.links, document, sheet, letters, url)
        except pypdfium2.PdfiumError:
            lost += 1
            page.loss = f"is broken: {lost:,} of its {len(document):,} pages cannot be read"
        else:
            characters, unmapped = characters + len(text), unmapped + len(_UNMAPPED.findall(text))
    if b"%%EOF" not in body.rstrip(b"\0")[-4096:]:
        page.loss = page.loss or "is broken: its end is missing, so text may be too"
    if 3 * unmapped > characters:
        raise Unreadable("has no text: its fonts do not say which letters they draw")
    blocks, prominent = read_blocks(lines) if lines else ([], "")
    if not any(each.isalnum() for block in blocks for each in block.text):
        raise Unreadable(page.loss or "has no text: it is probably scanned, and needs OCR")
    title = one_line(_utf16(partial(raw.FPDF_GetMetaText, document, b"Title")))
    page.title = shorten(prominent if _NO_TITLE.fullmatch(title) else title, MAX_TITLE_CHARACTERS) or None
    page.language = _utf16(partial(raw.FPDFCatalog_GetLanguage, document)) or None
    page.summary, page.text = summarise_document(blocks), join_blocks(blocks)
    page.anchors = (
        "\n".join(f"page={block.element}" for block in blocks if block.form is Form.HEADING) or None
    )
    # Where an address is itself a link, what is written may be only its first line.
    linked = {*page.links, *written_links("\n".join(page.links.values()))}
    page.links |= {link: "" for link in written_links(page.text) if link not in linked}
    return page


def _open(body: bytes) -> Any:
    try:
        return pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("is encrypted" if is_locked else "is broken or cut short") from None


def _lines(letters: Any, text: str, page: int) -> Iterator[Placed]:
    """PDFium also ends a line after a raised or lowered letter, so pieces on one baseline are joined."""
    line = None
    for piece in _pieces(letters, text, page):
        if line and abs(piece.baseline - line.baseline) < line.size / 2 and piece.left > line.left:
            longer = max(line, piece, key=lambda each: len(each.text))
            line = longer._replace(text=f"{line.text} {piece.text}", left=line.left, right=piece.right)
        else:
            yield from [line] if line else []
            line = piece
    yield from [line] if line else []


def _pieces(letters: Any, text: str, page: int) -> Iterator[Placed]:
    # PDFium counts in UTF-16.
    offset, counted = 0, 0
    for found in _LINE.finditer(text):
        if not (words := one_line(found[0].translate(_PLAIN))):
            continue
        shown = found[0].strip()
        start = found.start() + found[0].index(shown)
        offset, counted = offset + _units(text[counted:start]), start
        places = (0, len(shown) // 3, 2 * len(shown) // 3, len(shown) - 1)
        spots = [_spot(letters, offset + _units(shown[: at + 1].rstrip()) - 1) for at in places]
        along, baselines, sizes = (sorted(each) for each in zip(*spots, strict=True))
        words += "\xad" if shown.endswith("\xad") else ""
        yield Placed(words, along[0], along[-1] + sizes[2] / 2, baselines[1], sizes[2], page)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _spot(letters: Any, offset: int) -> tuple[float, float, float]:
    """A letter's place along and across its line, and its size."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(letters, offset)
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(1, 0, 0, 1, 0, 0)
    raw.FPDFText_GetCharOrigin(letters, index, x, y)
    raw.FPDFText_GetMatrix(letters, index, matrix)
    angle = math.atan2(matrix.b, matrix.a)
    cos, sin = math.cos(angle), math.sin(angle)
    size = abs(raw.FPDFText_GetFontSize(letters, index) * (matrix.d * cos - matrix.c * sin))
    return x.value * cos + y.value * sin, y.value * cos - x.value * sin, round(size, 1) or 1.0


def _add_links(links: dict[str, str], document: Any, sheet: Any, letters: Any, url: str) -> None:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(sheet, position, ctypes.byref(link)):
        if not (address := _address(document, link)) or not (target := normalise_url(address, url)):
            continue
        known = links.setdefault(target, "")
        if len(known) < MAX_ANCHOR_CHARACTERS and raw.FPDFLink_GetAnnotRect(link, box):
            (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
            anchor = one_line(letters.get_text_bounded(left, bottom, right, top).translate(_PLAIN))
            links[target] = with_anchor(known, anchor)


def _address(document: Any, link: Any) -> str:
    """Of a web page or of another file. Empty for a link within the document."""
    if not (action := raw.FPDFLink_GetAction(link)):
        return ""
    path = _filled(partial(raw.FPDFAction_GetURIPath, document, action))
    path = path or _filled(partial(raw.FPDFAction_GetFilePath, action))
    address = path.rstrip(b"\0").decode(errors="replace").strip()
    return f"http://{address}" if address.startswith("www.") else address


def _filled(call: Callable[[Any, int], int], unit: Any = ctypes.c_char) -> bytes:
    """PDFium first says how many bytes a string needs."""
    size = call(None, 0)
    buffer = (unit * size)()
    call(buffer, size)
    return bytes(buffer)[:size]


def _utf16(call: Callable[[Any, int], int]) -> str:
    return _filled(call, ctypes.c_ushort).decode("utf-16-le", "ignore").rstrip("\0")
