"""When a failed request is tried again, and how long its host is left alone."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

from archive_indexer.crawl.messages import Response
from archive_indexer.crawl.storage.hosts import Host
from archive_scanners.web.http.head import Headers

ATTEMPTS = 3
#: The wait before the first retry. It doubles from there.
FIRST_WAIT = 1.0
#: After this many different URLs in a row, a busy or unreachable host is left for the next run.
MAX_HOST_FAILURES = 10
#: All the tries at one robots.txt, with their waits, should fit into this many seconds.
ROBOTS_PATIENCE = 50
#: A Retry-After is cut to a year, which keeps it finite.
LONGEST_PAUSE = 365 * 86400.0
BROKE_OFF = "the transfer broke off"
_MAX_DOUBLINGS = 3
_BUSY = (429, 503)
_PASSING = (408, 429, 500, 502, 503, 504)
_SECONDS = re.compile(r"\d+(?:\.\d*)?(?=\s*(?:,|$))", re.ASCII)


def failure(response: Response, is_for_robots: bool, earlier_attempts: int) -> str | None:
    """What went wrong, if the response says nothing lasting about its URL."""
    if response.error is not None:
        return response.error
    if not is_for_robots:
        # The last try keeps as much of the page as it got.
        if (
            response.truncated == "disconnect"
            and response.status == 200
            and (earlier_attempts + 1) % ATTEMPTS
        ):
            return BROKE_OFF
        return f"status {response.status}" if response.status in _PASSING else None
    if response.status == 429 or response.status >= 500:
        return f"status {response.status}"
    return BROKE_OFF if response.truncated in ("time", "disconnect") else None


def backoff(failures: int) -> float:
    return FIRST_WAIT * (1 << min(failures - 1, _MAX_DOUBLINGS))


def host_pause(host: Host, response: Response, earlier_attempts: int) -> float:
    """Counts a response for or against its host, and gives the seconds for which to leave it alone."""
    is_busy = response.status in _BUSY
    if not is_busy and response.error is None:
        host.failures = 0
    elif not earlier_attempts and not response.is_final:
        host.failures += 1
    asked = retry_after(response) if response.status >= 300 else None
    if asked is not None:
        return asked
    # One URL that never answers is no reason to slow down. Several in a row are.
    if is_busy or (response.error is not None and host.failures >= ATTEMPTS):
        return backoff(earlier_attempts % ATTEMPTS + 1 if earlier_attempts else host.failures)
    return 0.0


def may_retry(response: Response, attempts: int, wait: float, is_for_robots: bool) -> bool:
    """`attempts` counts those of earlier runs too, each of which has its own few."""
    made = attempts % ATTEMPTS
    if response.is_final or not made:
        return False
    return not is_for_robots or (response.ended - response.started + wait) * (made + 1) < ROBOTS_PATIENCE


def retry_after(response: Response) -> float | None:
    """The seconds for which the server asks to be left alone, from the response's end."""
    headers = Headers(response.headers)
    value = headers.first("retry-after")
    if seconds := _SECONDS.match(value):
        return min(float(seconds[0]), LONGEST_PAUSE)
    if (until := _date(value)) is None:
        return None
    # The date is by the server's clock, which may differ from ours.
    now = _date(headers.first("date")) or response.ended
    return min(max(until - now, 0.0), LONGEST_PAUSE)


def _date(value: str) -> float | None:
    try:
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
