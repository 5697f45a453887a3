"""The scanner's end of the `sandbox`, which is started at the first PDF."""

import os
import pickle
import re
import subprocess
import sys
import threading
from contextlib import suppress

from archive_scanners.web.documents.page import Page, Unreadable
from archive_scanners.web.documents.pdf import sandbox
from archive_scanners.web.documents.served import as_served
from archive_scanners.web.http import Headers, is_markup

#: A PDF cannot be read in part, since its index stands at the end.
MAX_PDF_BYTES = 64 << 20
LIMITS = sandbox.Limits()

_SIGNATURE = re.compile(rb"(?:\xef\xbb\xbf)?[\s\0]*%PDF-\d")
# Viewers accept 1 KB of anything first. The binary comment tells this from a text that quotes the header.
_LATE_SIGNATURE = re.compile(rb"%PDF-\d\.\d\s+%[^\r\n]?[\x80-\xff]{4}")
_DEAD = (EOFError, BrokenPipeError, pickle.UnpicklingError)


class _Own(threading.local):
    process: "subprocess.Popen[bytes] | None" = None


_own = _Own()


def is_pdf(start: bytes) -> bool:
    return bool(_SIGNATURE.match(start) or (not is_markup(start) and _LATE_SIGNATURE.search(start, 0, 1040)))


def read_page(body: bytes, url: str, headers: Headers, want_text: bool) -> Page:
    """The text is always read: it decides the title, the links, and whether there is a page at all."""
    try:
        page = _ask(body, url)
    except _DEAD:  # The sandbox reads nothing itself, so something else has killed it.
        close()
        try:
            page = _ask(body, url)
        except _DEAD:
            close()
            raise Unreadable("crashed its reader") from None
    if isinstance(page, str):
        raise Unreadable(page)
    if not want_text:
        page.summary, page.text, page.anchors, page.links = "", "", None, dict.fromkeys(page.links, "")
    return as_served(page, url, headers)


def close() -> None:
    process, _own.process = _own.process, None
    if process:
        with suppress(BrokenPipeError), process:
            pass  # Leaving closes its pipes, at which it ends, and waits for that.


def _ask(body: bytes, url: str) -> Page | str:
    process = _own.process or _start()
    assert process.stdin
    assert process.stdout
    pickle.dump((body, url, LIMITS), process.stdin)
    process.stdin.flush()
    answer: Page | str = pickle.load(process.stdout)
    return answer


def _start() -> "subprocess.Popen[bytes]":
    process = _own.process = subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {sandbox.__name__} as sandbox; sandbox.serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    assert process.stdout
    try:
        pickle.load(process.stdout)
    except _DEAD:  # No fault of a document, so it must not be recorded as one.
        close()
        raise OSError(
            f"The PDF reader did not start. Check that {sys.executable} can import pypdfium2."
        ) from None
    return process
