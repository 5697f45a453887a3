"""What a file's name says: its URL, the other addresses at which it is served, and its media type."""

import os
import re
import unicodedata
from collections.abc import Iterator
from mimetypes import MimeTypes
from urllib.parse import quote

from archive_scanners.web.documents.html.reader import is_html
from archive_scanners.web.http import is_binary, parse_head

#: The file that a server gives for a folder. The others serve, in this order, where it is absent.
INDEX, *OTHER_INDEXES = "index.html", "index.htm", "index.xhtml", "index.php", "index.php.html"

# What browsers leave as it is in a link.
_PLAIN = "/!$&'()*+,;=:@[]"
_HTML_ENDING = re.compile(r"(?<=[^/])\.x?html?$", re.IGNORECASE)
# What wget escapes in a file's name, unless it is told to escape more.
_ESCAPED_BY_WGET = re.compile(r"%25(?=2F|[01][0-9A-F]|7F)")
_ESCAPED = re.compile(r"%25(?=[0-9A-Fa-f]{2})")
_SLASHES = re.compile("//+")
# The copies that `wget --backup-converted`, editors and precompression leave beside a page.
_COPY = re.compile(r"(?:\.orig|\.bak|~|\.x?html?\.(?:gz|br|zst))$", re.IGNORECASE)
_DOCUMENT = re.compile(rb"(?is)(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+)?html[\s>]")
_SOURCES = (".txt", ".md", ".rst")
# Python's own table, without the machine's.
_TYPES = MimeTypes().types_map[True] | {
    ".xhtml": "application/xhtml+xml",
    ".md": "text/plain",
    ".rst": "text/plain",
    ".map": "application/json",
}


def addresses(site: str, name: str) -> Iterator[tuple[int, str]]:
    """The page's own URL first. Each has its precedence over other files' claims to it."""
    path, query = _path_and_query(name)
    path = site + path
    folder, slash, file = path.rpartition("/")
    asked = f"?{_HTML_ENDING.sub('', query)}" if query else ""
    if file == INDEX:
        yield 0, f"{folder}{slash}{asked}"
        yield 2, folder + asked
    yield 0, path + asked
    if query:
        # As `wget --convert-links` writes it, and as it is if the site's own query ends in .html.
        yield from ((1, each) for each in (site + _quoted(name), f"{path}?{query}"))
        if file == INDEX:
            yield 1, f"{folder}{slash}?{query}"
    if file in OTHER_INDEXES:
        yield from ((3 + OTHER_INDEXES.index(file), folder + each + asked) for each in (slash, ""))
    # `wget --adjust-extension` added the ending, or the server adds it.
    if not query and (bare := _HTML_ENDING.sub("", path)) != path:
        yield 10, bare
    if "%" in name:
        yield 11, _ESCAPED.sub("%", path + asked)
    # A Mac may store accents apart from their letters.
    if (composed := unicodedata.normalize("NFC", name)) != name:
        yield from ((12 + precedence, url) for precedence, url in addresses(site, composed))


def served_as(address: str) -> str:
    """What a server of files makes of an address that names none of them as it stands."""
    return _SLASHES.sub("/", f"/{address.partition('?')[0]}")[1:]


def is_copy(name: str) -> bool:
    return _COPY.search(name) is not None


def media_type(name: str, start: bytes) -> str | None:
    """From a file's name and its first bytes. None leaves it to the readers."""
    script, _, query = name.rpartition("/")[2].partition("?")
    extension = os.path.splitext(script)[1].lower()
    named = _TYPES.get(extension)
    if query and _HTML_ENDING.search(query) and (not named or is_html(start)):
        return "text/html"
    # A mirror has pages such as /wiki/Node.js, but the source of a page is none.
    if named and extension not in _SOURCES and "html" not in named and _DOCUMENT.match(start):
        return "text/html"
    return named or ("application/octet-stream" if is_binary(start) and not parse_head(start) else None)


def _path_and_query(name: str) -> tuple[str, str]:
    folder, slash, file = name.rpartition("/")
    script, _, query = file.partition("?")
    # Nothing after the mark makes it a part of the name, as in "Why?.html".
    if not script or query.lower() in ("", ".html", ".htm"):
        return _quoted(name), ""
    return _quoted(folder + slash + script), _ESCAPED_BY_WGET.sub("%", _quoted(query, "?")).replace(
        "%2F", "/"
    )


def _quoted(name: str, also_plain: str = "") -> str:
    return quote(os.fsencode(name), _PLAIN + also_plain)
