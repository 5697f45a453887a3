"""`--media`: which types of document a scan reads, and what their readers need."""

import re
from collections.abc import Iterable
from importlib import import_module

from archive_indexer.errors import UsageError
from archive_scanners.web.media import MEDIA

#: The manifest's note of the documents that were not asked for.
UNREAD_MEDIA = "documents_passed_over"

#: The name and version of each.
Libraries = tuple[tuple[str, str], ...]


def chosen_media(media: str | Iterable[str] | None) -> tuple[str, ...]:
    """In one order, so that the way they were typed changes no cache key."""
    listed = media if isinstance(media, str) else ",".join(map(str, media or ()))
    names = set(re.findall(r"[^\s,]+", listed.lower())) - {"html"}
    if unknown := sorted(names - MEDIA.keys()):
        raise UsageError(f"--media takes {', '.join(MEDIA)} or {','.join(MEDIA)}, not {unknown[0]!r}.")
    return tuple(sorted(names))


def require_libraries(media: Iterable[str]) -> Libraries:
    found = []
    for name in media:
        if library := MEDIA[name].library:
            if not (version := installed_version(library)):
                raise UsageError(
                    f"--media {name} needs {library}, which the extra archive-indexer[{name}] brings. "
                    f"To add it now: pip install {library}"
                )
            found.append((library, version))
    return tuple(found)


def installed_version(library: str) -> str | None:
    """None unless it can be imported."""
    from importlib.metadata import version

    try:
        import_module(library)
        return version(library)
    except (ImportError, OSError):
        return None


def helper_bytes(media: Iterable[str]) -> int:
    return sum(MEDIA[name].memory_bytes for name in media)
