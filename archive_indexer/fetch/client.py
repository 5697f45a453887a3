"""Requests to a mirror, one at a time: retried, resumed by range, and paused as the server asks."""

import re
import time
from collections.abc import Callable, Iterator
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, build_opener

from archive_indexer.errors import InputError
from archive_indexer.politeness import asked_pause
from archive_indexer.progress import Progress
from archive_indexer.units import duration_text
from archive_scanners.web.http import Headers

#: Seconds of silence after which a connection counts as stalled.
TIMEOUT = 30.0
#: So does one that gives fewer bytes a second, over four times as long.
SLOWEST = 1000
#: Failures in a row that bring no new byte. The pause after each doubles.
ATTEMPTS, FIRST_PAUSE = 5, 1.0
#: A server that asks for more seconds is left alone until the next run.
LONGEST_PAUSE = 900
LARGEST_LIST = 32 << 20

Result = TypeVar("Result")


class Absent(InputError):
    """The mirror has no such file."""


class Refused(InputError):
    """An answer that asking again would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Broken(Exception):
    """A failure of the network or the server, as opposed to one of our disk."""


class Client:
    def __init__(self, user_agent: str, progress: Progress) -> None:
        self._user_agent, self._progress, self._opener = user_agent, progress, build_opener()
        #: By host, the moment before which it wants no request.
        self._paused: dict[str, float] = {}

    def text(self, url: str) -> str:
        """A list or an index page. Empty if there is none."""

        def read() -> str:
            body = bytearray()
            with self._open(url) as response:
                for block in _blocks(response):
                    body += block
                    if len(body) > LARGEST_LIST:
                        raise InputError(f"{url}: it is too large for a list of files. Check the mirror.")
            return body.decode("utf-8-sig", errors="replace")

        try:
            return self._retried(url, read)
        except Absent:
            return ""

    def size(self, url: str) -> int | None:
        """None if the server does not tell."""

        def ask() -> int | None:
            with self._open(url, "HEAD") as response:
                length = response.headers.get("Content-Length", "")
                return int(length) if length.isdecimal() else None

        try:
            return self._retried(url, ask)
        except Refused as error:
            if error.status in (405, 501):
                return None
            raise

    def download(self, url: str, path: Path, size: int | None, advance: Callable[[int], None]) -> None:
        """Appends what `path` lacks. `advance` is told its length."""

        def resume() -> None:
            start = length_of(path)
            if start and start == size:
                return
            try:
                response = self._open(url, start=start if size is None or start < size else 0)
            except Refused as error:
                if error.status == 416 and start:
                    return  # Nothing follows what is here, and the caller's check will tell if it is whole.
                raise
            with response:
                given = re.match(r"bytes (\d+)-\d+/(\d*)", response.headers.get("Content-Range", ""))
                at = int(given[1]) if given and response.status == 206 else 0
                if at > start:
                    path.unlink(missing_ok=True)
                    raise _Broken("the server sent another range than was asked for")
                with path.open("ab") as file:
                    file.truncate(at)
                    for block in _blocks(response):
                        if size is not None and at + len(block) > size:
                            path.unlink()
                            raise InputError(f"{url}: it is longer than the server said. Fetch again later.")
                        file.write(block)
                        file.flush()
                        advance(at := at + len(block))
                if at < (int(given[2]) if given and given[2] else size or 0):
                    raise _Broken("the connection was cut")

        self._retried(url, resume, lambda: length_of(path))

    def _retried(self, url: str, attempt: Callable[[], Result], done: Callable[[], int] = int) -> Result:
        failures, furthest = 0, done()
        while True:
            try:
                return attempt()
            except _Broken as error:
                failures = 0 if done() > furthest else failures + 1
                furthest = max(furthest, done())
                if failures == ATTEMPTS:
                    raise InputError(
                        f"{url}: {error}, in {ATTEMPTS} attempts. Fetch again later, which resumes."
                    ) from None
                self._progress.note(f"{url}: {error}. Trying again.")
                if failures:
                    self._pause(url, FIRST_PAUSE * 2 ** (failures - 1))

    def _pause(self, url: str, seconds: float) -> None:
        host = urlsplit(url).netloc
        self._paused[host] = max(self._paused.get(host, 0), time.monotonic() + seconds)

    def _open(self, url: str, method: str = "GET", start: int = 0) -> HTTPResponse:
        host = urlsplit(url).netloc
        wait = self._paused.get(host, 0) - time.monotonic()
        if wait > LONGEST_PAUSE:
            pause = duration_text(min(wait, 1e9))
            raise InputError(f"{host}: the server asks for a pause of {pause}. Fetch again after that.")
        time.sleep(max(wait, 0))
        headers = {"User-Agent": self._user_agent} | ({"Range": f"bytes={start}-"} if start else {})
        try:
            response: HTTPResponse = self._opener.open(
                Request(url, None, headers, method=method), None, TIMEOUT
            )
        except HTTPError as error:
            error.close()
            raise self._failure(url, error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise _Broken(f"no answer came ({getattr(error, 'reason', error)})") from None
        return response

    def _failure(self, url: str, error: HTTPError) -> Exception:
        answer = f"the server answered {error.code} {error.reason}"
        if error.code in (404, 410):
            return Absent(f"{url}: {answer}. Fetch again later.")
        asked = asked_pause(Headers(error.headers.items()), time.time())
        if asked is not None:
            self._pause(url, asked)
            return _Broken(f"{answer}, and asks for a pause of {duration_text(min(asked, 1e9))}")
        if error.code in (408, 429) or (error.code >= 500 and error.code != 501):
            return _Broken(answer)
        remedy = "Check the mirror's address."
        if error.code == 403:
            remedy = "Wikimedia refuses clients that name no contact: check --contact, or use another mirror."
        return Refused(f"{url}: {answer}. {remedy}", error.code)


def length_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _blocks(response: HTTPResponse) -> Iterator[bytes]:
    since, received = time.monotonic(), 0
    try:
        while block := response.read1(1 << 20):
            yield block
            received += len(block)
            if (elapsed := time.monotonic() - since) > 4 * TIMEOUT:
                if received < SLOWEST * elapsed:
                    raise TimeoutError
                since, received = time.monotonic(), 0
    except TimeoutError:
        raise _Broken("the download stalled") from None
    except (OSError, HTTPException) as error:
        raise _Broken(f"the connection was cut ({error})") from None
    if response.length:
        raise _Broken("the connection was cut")
