"""Why records of a web archive are skipped, and what its counts mean to the user."""

from collections.abc import Mapping

REQUEST = "request record"
METADATA = "metadata record"
CONTINUATION = "continuation segment"
OTHER_RECORD = "other record type"
NOT_HTTP = "not http(s)"
NOT_HTML = "not HTML"
EMPTY = "empty body"
UNDECODABLE = "undecodable body"
PASSING_ERROR = "status 5xx or 429"
OTHER_STATUS = "other status"
SELF_REDIRECT = "redirect to itself"

#: Names in a job's counts, of the captures that are written but are no page by themselves.
REVISITS, REDIRECTS, GONE, NOINDEX = "web_revisits", "web_redirects", "web_gone", "web_noindex"

_CAPTURES = {REDIRECTS: "redirect", GONE: "status 404 or 410", NOINDEX: "noindex"}
_BOOKKEEPING = {REQUEST, METADATA, OTHER_RECORD}


def why_no_pages(counts: Mapping[str, int], skipped: Mapping[str, int]) -> str:
    """The cause and the remedy for a web archive that gave no page."""
    if counts.get(REVISITS):
        return "it has revisit records, but not the pages that they repeat. Add the original crawl."
    met = {reason: n for reason, n in skipped.items() if n and reason not in _BOOKKEEPING}
    met |= {label: counts[name] for name, label in _CAPTURES.items() if counts.get(name)}
    if met:
        listed = ", ".join(f"{reason}: {n:,}" for reason, n in sorted(met.items()))
        return f"it has no HTML page to index ({listed}). Give a crawl with pages that answered 200."
    if skipped.get(METADATA):
        return "it holds only metadata, as a WAT file does. Scan the crawl's WARC or WET files."
    return "it holds no responses. Give the crawl's other files too."
