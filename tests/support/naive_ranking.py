"""The ranking rules in plain Python, as the reference for the SQL."""

import hashlib
import math
import statistics
from collections import Counter, defaultdict
from fractions import Fraction

from support.ranking_tables import Offer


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


def indexed(current):
    return [entry for entry in current.values() if entry.to is None and entry.namespace == 0]


def offer_of(current, title):
    """What including `title` brings in, through redirects of any namespace."""
    seen = set()
    while title in current and current[title].to is not None and title not in seen:
        seen.add(title)
        title = current[title].to
    entry = current.get(title)
    if entry is None or entry.to is not None:
        return Offer()
    own = Offer(links=entry.links, uses=entry.uses, if_uses=entry.if_uses, labels=entry.labels)
    return entry.offer or (own if entry.namespace == 0 else Offer())


def expand(current, page, branches, depth):
    """The offers of all that `page` includes, one level at a time."""
    level = [page]
    for _ in range(depth):
        titles = {title for user in level for title in user.uses + (user.if_uses if branches else ())}
        level = [offer_of(current, title) for title in titles]
        yield from level


def links(current, depth=100):
    """(src, dst) -> via_template."""
    found = {}
    for page in indexed(current):
        included = {to for offer in expand(current, page, True, depth) for to in offer.links + offer.if_links}
        for via_template, targets in ((True, included), (False, page.links)):
            found |= {(page.title, page_of(current, target)): via_template for target in targets}
    return {(src, dst): via for (src, dst), via in found.items() if dst not in (None, src)}


def labels(current, depth=100):
    """Pairs of a title and a category, or None for a disambiguation page."""
    found = set()
    for page in indexed(current):
        found |= {(page.title, label) for label in page.labels}
        for offer in expand(current, page, False, depth):
            found |= {(page.title, label) for label in offer.labels}
            found |= {(page.title, None) for label in offer.if_labels if label is None}
    return found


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
