"""The signs that some sites escape and others do not, as in `/A_(b)` and `/A_%28b%29`.

A normalised URL keeps them as they were written, since a server may insist on one spelling. URLs that
differ only in these are twins, and have the same plain spelling. `keys` hashes that for a column.
"""

import re

#: Not `/`, `?`, `#`, `%` and `;`, whose escapes keep them from dividing the URL.
PATH_SIGNS = b"!$&'()*+,:=@[]"
#: Here `&` and `=` divide too, and `+` is a space.
QUERY_SIGNS = b"!$'()*,:@[]"


def _escapes_of(signs: bytes) -> str:
    return "|".join(f"%{sign:02X}" for sign in signs)


def _either_form(signs: bytes) -> str:
    return f"(?:[{re.escape(signs.decode())}]|{_escapes_of(signs)})"


_IN_PATH, _IN_QUERY = (re.compile(_escapes_of(signs), re.I) for signs in (PATH_SIGNS, QUERY_SIGNS))
_ANY_IN_PATH, _ANY_IN_QUERY = (re.compile(_either_form(signs)) for signs in (PATH_SIGNS, QUERY_SIGNS))


def may_have_twins(url: str) -> bool:
    """Whether a normalised URL holds one of the signs, escaped or not."""
    path, _, query = url[url.index("/", 8) :].partition("?")
    return bool(_ANY_IN_PATH.search(path) or _ANY_IN_QUERY.search(query))


def plain_spelling(url: str) -> str:
    """A normalised URL, or its path and query, with the signs unescaped. It is compared, never requested."""
    if "%" not in url:
        return url
    path, mark, query = url.partition("?")
    return _IN_PATH.sub(_sign, path) + mark + _IN_QUERY.sub(_sign, query)


def _sign(escape: re.Match[str]) -> str:
    return chr(int(escape[0][1:], 16))
