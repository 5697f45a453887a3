"""The ranking rules in plain Python, as the reference for the SQL."""

import hashlib
import math
import statistics
from collections import Counter, defaultdict
from fractions import Fraction


def current_entries(entries):
    """The entries of one wiki that are the newest of their page id, and then of their title."""
    oldest_first = sorted(entries, key=lambda entry: (entry.year or 0, entry.revision_id or 0))
    newest_of_id = {entry.page_id: entry for entry in oldest_first}
    return {e.title: e for e in oldest_first if e.page_id is None or newest_of_id[e.page_id] is e}


def follow(current, title):
    """The title of the page that `title` leads to and None, or None and the reason."""
    seen = set()
    while title in current and current[title].to is not None:
        if title in seen:
            return None, "redirect loop"
        seen.add(title)
        title = current[title].to
    if title not in current:
        return None, "broken redirect"
    return (title, None) if current[title].namespace == 0 else (None, "redirect to an unindexed page")


def page_of(current, title):
    """Only a title in the chosen namespace leads to a page, though its chain may pass through others."""
    return follow(current, title)[0] if title in current and current[title].namespace == 0 else None


def links(current):
    pages = [entry for entry in current.values() if entry.to is None and entry.namespace == 0]
    pairs = {(page.title, page_of(current, target)) for page in pages for target in page.links}
    return {(src, dst) for src, dst in pairs if dst not in (None, src)}


def daily_views(current, rows):
    title_of_id = {entry.page_id: title for title, entry in current.items() if entry.page_id is not None}
    days = defaultdict(Counter)
    for row in rows:
        page = page_of(current, title_of_id.get(row["page_id"])) or page_of(current, row["name"])
        days[page][row["day"]] += row["views"]
    return days


def median(views, days):
    return statistics.median(views[day] for day in days)


def offsets(pages):
    """url -> rank_offset."""

    def order(page):
        digest = int.from_bytes(hashlib.md5(page["url"].encode()).digest(), "little")
        return -(page["popularity"] or 0), -page["pagerank"], -page["length"], digest

    placed = []
    for uncovered in (False, True):
        group = sorted((page for page in pages if (page["views"] is None) == uncovered), key=order)
        placed += [(Fraction(place, len(group)), uncovered, page["url"]) for place, page in enumerate(group)]
    return {url: offset for offset, (_, _, url) in enumerate(sorted(placed))}


def default_score(page, pages):
    s = (page["pagerank"] * pages) ** 0.6
    doc_rank = 10 - math.log10(page["rank_offset"] + 1)
    return doc_rank + 0.5 * s / (1 + s) + 0.5 / (1 + page["slash_depth"]) + 0.25 * page["is_wiki"]
