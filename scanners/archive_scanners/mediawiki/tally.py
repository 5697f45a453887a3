"""What a dump's counts mean to the user."""

from collections.abc import Mapping

from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site

OTHER_NAMESPACE, NOT_WIKITEXT = "other namespace", "not wikitext"
WITHOUT_TEXT, IN_NAMESPACE = "without_text", "in_namespace_"


def why_no_pages(site: Site, counts: Mapping[str, int], skipped: Mapping[str, int]) -> str:
    """The cause and the remedy for a dump that gave no page."""
    if not counts.get("records"):
        return "it holds no pages. Give a dump of pages, such as pages-articles."
    if skipped.get(NOT_WIKITEXT):
        return "it has no wikitext in the chosen namespaces, only other content models. Give another dump."
    if not skipped.get(OTHER_NAMESPACE):
        return "it has only redirects and pages that were skipped. Give the wiki's other parts too."
    names = {each.id: each.name or "articles" for each in site.namespaces}
    present = {
        int(key.removeprefix(IN_NAMESPACE)): n for key, n in counts.items() if key.startswith(IN_NAMESPACE)
    }
    listed = ", ".join(
        f"{id} ({names.get(id, 'unnamed')}: {pages:,})" for id, pages in sorted(present.items())
    )
    return f"it has no page in the chosen namespaces. Choose with --namespaces among those present: {listed}."


def dump_warnings(site: Site, counts: Mapping[str, int]) -> list[str]:
    found = []
    if site.base_url == UNKNOWN_BASE_URL:
        found.append(
            f"it does not give its wiki's address, so URLs start with {site.base_url}. Set --base-url."
        )
    empty, pages = counts.get(WITHOUT_TEXT, 0), counts.get("candidates", 0)
    if 2 * empty > pages:
        found.append(
            f"{empty:,} of its {pages:,} pages have no text, as in a stub dump, and so no links. "
            "A pages-articles dump has the text."
        )
    return found
