"""What the crawler and `fetch` owe a server: their name, and the pause that it asks for."""

import re

from archive_indexer.errors import UsageError
from archive_indexer.version import __version__
from archive_scanners.web.http import PRODUCT_TOKEN, Headers, parse_http_date

_SECONDS = re.compile(r"\d+(?:\.\d*)?(?=\s*(?:,|$))", re.ASCII)


def user_agent(contact: str | None) -> str:
    product = f"{PRODUCT_TOKEN}/{__version__}"
    if contact is None:
        return product
    if not re.fullmatch(r"[ -~]{1,200}", contact.strip()):
        raise UsageError(f"--contact takes a URL or an email address in plain ASCII, not {contact!r}.")
    comment = re.sub(r"[()\\]", r"\\\g<0>", contact.strip())
    return f"{product} (+{comment})"


def asked_pause(headers: Headers, now: float) -> float | None:
    """The seconds of a response's Retry-After."""
    value = headers.first("retry-after")
    if seconds := _SECONDS.match(value):
        return float(seconds[0])
    if (until := parse_http_date(value)) is None:
        return None
    # The date is by the server's clock, which may differ from ours.
    return max(until - (parse_http_date(headers.first("date")) or now), 0.0)
