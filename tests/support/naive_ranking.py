"""The ranking rules in plain Python, as the reference for the SQL."""

import hashlib
import math
import statistics
from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple

from archive_scanners.web import tables as web
from support.ranking_tables import CANDIDATES, Capture, Transcluded, hash_of, host_of, loose, moment, path_of


def current_entries(entries):
    """The entries of one wiki that are the newest of their page id, and then of their title."""
    oldest_first = sorted(entries, key=lambda entry: (entry.year or 0, entry.revision_id or 0))
    newest_of_id = {entry.page_id: entry for entry in oldest_first}
    # Where a version lacks a page id, as a ZIM file's does, revision ids decide if all have one.
    by_revision = {e.title for e in entries if e.page_id is None}
    by_revision -= {e.title for e in entries if e.revision_id is None}
    oldest_first.sort(key=lambda e: (e.revision_id, e.page_id is not None) if e.title in by_revision else ())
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


def transcluded_by(current, title):
    """What including `title` brings in, through redirects of any namespace."""
    seen = set()
    while title in current and current[title].to is not None and title not in seen:
        seen.add(title)
        title = current[title].to
    entry = current.get(title)
    if entry is None or entry.to is not None:
        return Transcluded()
    own = Transcluded(links=entry.links, uses=entry.uses, if_uses=entry.if_uses, labels=entry.labels)
    return entry.transcluded or (own if entry.namespace == 0 else Transcluded())


def expand(current, page, branches, depth):
    """What is transcluded from all that `page` includes, one level at a time."""
    level = [page]
    for _ in range(depth):
        titles = {title for user in level for title in user.uses + (user.if_uses if branches else ())}
        level = [transcluded_by(current, title) for title in titles]
        yield from level


def links(current, depth=100):
    """(src, dst) -> via_template."""
    found = {}
    for page in indexed(current):
        included = {
            to
            for transcluded in expand(current, page, True, depth)
            for to in transcluded.links + transcluded.if_links
        }
        for via_template, targets in ((True, included), (False, page.links)):
            found |= {(page.title, page_of(current, target)): via_template for target in targets}
    return {(src, dst): via for (src, dst), via in found.items() if dst not in (None, src)}


def labels(current, depth=100):
    """Pairs of a title and a category, or None for a disambiguation page."""
    found = set()
    for page in indexed(current):
        found |= {(page.title, label) for label in page.labels}
        for transcluded in expand(current, page, False, depth):
            found |= {(page.title, label) for label in transcluded.labels}
            found |= {(page.title, None) for label in transcluded.if_labels if label is None}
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


GOOD = (web.PAGE, web.TEXT)
SHOWN = (web.NOINDEX, *GOOD)
PRECEDENCE = (*SHOWN, web.REDIRECT, web.GONE)


def _time(capture):
    return -1e9 if capture.time is None else capture.time


def _tie(capture):
    digest = capture.body if capture.outcome in CANDIDATES else None
    content = (digest, hash_of(capture.to), hash_of(capture.record))
    return [(value is None, value) for value in content], capture.filename, capture.offset


class Event(NamedTuple):
    """A record, and the one whose content it has."""

    own: Capture
    source: Capture

    def newest_first(self):
        own, source = self
        return -_time(own), PRECEDENCE.index(source.outcome), own is not source, _tie(own)


def _original(revisit, records):
    url, time, body = revisit.refers_to_url or revisit.url, revisit.refers_to_time, revisit.body
    ways = (
        lambda one: revisit.refers_to and one.record == revisit.refers_to,
        lambda one: time is not None and (one.url, _time(one)) == (url, time),
        lambda one: time is not None and (one.url, int(_time(one))) == (url, int(time)),
        lambda one: body and (one.url, one.body) == (revisit.url, body),
        lambda one: body and one.body == body,
    )

    def order(one):
        return one.outcome != web.PAGE, PRECEDENCE.index(one.outcome), _time(one), _tie(one)

    for way in ways:
        found = min(filter(way, records), key=order, default=None)
        if found and (found.url == revisit.url or found.outcome in SHOWN):
            return found
    return None


def _events(captures):
    records = [one for one in captures if one.outcome in PRECEDENCE]
    revisits = [one for one in captures if one.outcome == web.REVISIT]
    events = [Event(one, one) for one in records]
    events += [Event(one, found) for one in revisits if (found := _original(one, records))]
    shown = sorted((event for event in events if event.source.outcome in SHOWN), key=Event.newest_first)
    for one in revisits:
        if (one.refers_to, one.refers_to_time, one.body) == (None, None, None):
            url = one.refers_to_url or one.url
            earlier = [source for own, source in shown if own.url == url and _time(own) <= _time(one)]
            events += [Event(one, source) for source in earlier[:1]]
    return events


def _is_outranked(event, events):
    outcome = event.source.outcome
    return outcome in (web.TEXT, web.REDIRECT) and any(
        (own.url, int(_time(own))) == (event.own.url, int(_time(event.own)))
        and PRECEDENCE.index(source.outcome) < PRECEDENCE.index(outcome)
        for own, source in events
    )


class Web:
    """What a set of captures comes to. `dump` maps the loose form of a dump's URLs to their page's URL."""

    def __init__(self, captures, dump, live_only):
        self.captures, self.dump = captures, dump
        self.events = _events(captures)
        self.history = defaultdict(list)
        for event in sorted(self.events, key=Event.newest_first):
            if not _is_outranked(event, self.events):
                self.history[event.own.url].append(event)
        self.latest = {url: events[0].source for url, events in self.history.items()}
        self.last_good = {}
        for url, events in self.history.items():
            shown = next((event for event in events if event.source.outcome in SHOWN), None)
            if shown and shown.source.outcome in GOOD and loose(url) not in dump:
                self.last_good[url] = shown
        self.eligible = {url for url in self.last_good if self.latest[url].outcome in GOOD or not live_only}
        self.pages = {url for url in self.eligible if self._is_page(url)}

    def _path(self, url):
        """The URLs that redirects lead through from `url`, until one repeats."""
        path = []
        while url in self.latest and self.latest[url].outcome == web.REDIRECT and loose(url) not in self.dump:
            url = self.latest[url].to
            if url is None or url in path:
                break
            path.append(url)
        return path

    def _is_page(self, url):
        path = self._path(url)
        return url in path or not any(step in self.eligible or loose(step) in self.dump for step in path)

    def page_of(self, url):
        for step in [url, *self._path(url)] if url else []:
            if step in self.pages or loose(step) in self.dump:
                return self.dump.get(loose(step), step)
        return None

    def aliases(self):
        return {
            url: page
            for url, latest in self.latest.items()
            if latest.outcome == web.REDIRECT and (page := self.page_of(url)) and page != url
            if loose(url) not in self.dump or self.dump.get(loose(latest.to or "")) == page
        }

    def _rendering(self, capture):
        times = sorted({_time(own) for own, _ in self.history[capture.url]})
        owned = [
            one
            for one in self.captures
            if one.url == capture.url and one.outcome in (web.RENDERED, web.RENDERED_FINAL)
            if min(times, key=lambda time: abs(time - _time(one))) == _time(capture)
        ]
        owned.sort(key=lambda one: (-one.outcome, abs(_time(one) - _time(capture)), _tie(one)))
        return owned[0] if owned else None

    def text_of(self, url):
        own, source = self.last_good[url]
        return self._rendering(own) or self._rendering(source) or source

    def columns(self, url):
        own, source = self.last_good[url]
        events = self.history[url]
        good = [event for event in events if event.source.outcome in GOOD]
        distinct = {(one.time, of.outcome, one is of, one is of and one.body) for one, of in good}
        departures = [
            one.time
            for one, of in events[: events.index((own, source))]
            if self.page_of(of.to) in (None, url) or of.to == self.latest[url].to
        ]
        return {
            "timestamp": moment(own.time),
            "captures": len(distinct),
            "first_seen": moment(min((one.time for one, _ in good if one.time is not None), default=None)),
            "gone_at": moment(min(departures, default=None)),
            "content_digest": source.body,
            "warc_filename": source.filename,
            "warc_record_offset": source.offset,
        }

    def viewed(self, name, path_host):
        """The page that a URL or a path in a table of views counts for."""

        def preference(url):
            is_page = url in self.pages
            is_gone = is_page and self.latest[url].outcome not in GOOD
            return not is_page, is_gone, not url.startswith("https"), hash_of(url)

        known = sorted(filter(self.page_of, self.latest), key=preference)
        if name.startswith("/"):
            found = [url for url in known if (host_of(url), path_of(url)) == (path_host, name)]
        else:
            found = [name] if self.page_of(name) else [url for url in known if loose(url) == loose(name)]
        return self.page_of(found[0]) if found else None
