"""The stored titles and URLs that something typed or pasted may stand for, the likeliest first."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_MOBILE_LABEL = re.compile(r"(?:^|(?<=\.))(?:m|www)\.")


class WikiAddress(NamedTuple):
    """What a URL asks of one of the index's wikis: a title, or else a page id."""

    base_url: str
    title: str
    page_id: int | None = None


def title_spellings(text: str) -> list[str]:
    """The text as typed, then as MediaWiki would read it."""
    spellings = [text]
    for decoded in (text, unquote(text), unquote(text.partition("#")[0])):
        spaced = " ".join(DIRECTION_MARKS.sub("", decoded).replace("_", " ").split())
        title = unicodedata.normalize("NFC", spaced)
        spellings += [title, title[:1].upper() + title[1:]]
    return _distinct(spellings)


def host_spellings(text: str) -> list[str]:
    """A host name in any case or script, or the host of a URL."""
    host = text.strip().lower()
    with suppress(ValueError):
        host = urlsplit(host if "//" in host else f"//{host}").hostname or host
    spellings = [host, host.rstrip(".")]
    with suppress(UnicodeError):
        spellings.append(host.encode("idna").decode())
    return _distinct(spellings)


def url_spellings(text: str) -> list[str]:
    """The URL under either scheme, with or without a last slash. Empty for text that is no URL."""
    # Loading the URL parser would delay every command that needs only titles or hosts.
    from archive_scanners.web.urls.normalise import host_of, normalise_url

    url = normalise_url(_with_scheme(text))
    if url is None or not ("://" in text or "." in host_of(url)):
        return []
    scheme, _, authority, rest = url.split("/", 3)
    path, mark, query = f"/{rest}".partition("?")
    bare = path.rstrip("/")
    return _distinct(
        f"{each_scheme}//{each_authority}{each_path}{mark}{query}"
        for each_authority in (authority, _MOBILE_LABEL.sub("", authority))
        for each_path in (path, f"{bare}/", bare)
        for each_scheme in (scheme, "https:", "http:")
    )


def wiki_addresses(text: str, sites: list[dict[str, Any]]) -> list[WikiAddress]:
    """Reads `/wiki/Title`, `?title=Title` and `?curid=12` on a wiki's desktop or mobile host."""
    addresses = []
    for site in sites:
        with suppress(ValueError):
            base, parts = urlsplit(site["base_url"]), urlsplit(_with_scheme(text))
            if _MOBILE_LABEL.sub("", parts.hostname or "") != _MOBILE_LABEL.sub("", base.hostname or "?"):
                continue
            query = {name: values[0] for name, values in parse_qs(parts.query).items()}
            if re.fullmatch("[0-9]{1,18}", query.get("curid", "")):
                addresses.append(WikiAddress(site["base_url"], "", int(query["curid"])))
            elif "title" in query:
                addresses.append(WikiAddress(site["base_url"], query["title"]))
            elif parts.path.startswith(base.path):
                path = parts.path.removeprefix(base.path)
                # People paste titles that hold a bare question mark.
                whole = [f"{path}?{parts.query}"] if "?" in text else []
                addresses += [WikiAddress(site["base_url"], title) for title in (*whole, path)]
    return addresses


def _with_scheme(text: str) -> str:
    text = text.strip()
    return text if re.match("https?://", text, re.IGNORECASE) else f"https://{text.removeprefix('//')}"


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]
