"""Links such as `/Chapter 1` and `../Index`, which are relative where a wiki has subpages."""

from archive_scanners.mediawiki.prefixes import wikimedia_project
from archive_scanners.mediawiki.site import CATEGORY, FILE, Site

FLAT_PROJECTS = ("wikipedia", "wiktionary", "wikinews", "wikiquote", "wikidata")


def may_have_subpages(site: Site, namespace: int) -> bool:
    """No dump says. In doubt a link gets both readings, of which only one should find a page."""
    return namespace not in (FILE, CATEGORY) and (
        namespace != 0 or wikimedia_project(site) not in FLAT_PROJECTS
    )


def absolute_title(title: bytes, target: bytes) -> bytes | None:
    """What a target means on the page of that title, or None if it is not relative or climbs too far."""
    target = target.partition(b"#")[0].strip()
    if target.startswith(b"/"):
        return b"%s/%s" % (title, target[1:].rstrip(b"/").strip())
    levels = 0
    while target.startswith(b"../", 3 * levels):
        levels += 1
    parents = title.split(b"/")
    if not 0 < levels < len(parents):
        return None
    return b"/".join([*parents[:-levels], *filter(None, [target[3 * levels :].rstrip(b"/").strip()])])
