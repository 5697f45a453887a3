"""Fills the queue at the start of a run, from its seeds and from what earlier runs left."""

import hashlib

from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import Corpus
from archive_indexer.crawl.storage.entries import (
    BARRED,
    DONE,
    FAILED,
    LATER,
    PAGE,
    QUEUED,
    ROBOTS,
    ROBOTS_PRIORITY,
    SITEMAP,
    WAITING,
)
from archive_indexer.crawl.storage.state import State

_UNFINISHED = (
    f"state IN ({LATER}, {WAITING}, {FAILED}, {BARRED}) OR state = {QUEUED} AND priority >= {ROBOTS_PRIORITY}"
)


def fill_queue(settings: Settings, state: State, corpus: Corpus, discovery: Discovery, now: float) -> None:
    scope = repr((sorted(settings.seed_hosts), settings.domains, bool(settings.topic), settings.max_depth))
    has_new_scope = state.has_changed("scope", hashlib.sha256(scope.encode()).hexdigest())
    has_new_topic = state.has_changed("topic", " ".join(settings.topic))
    has_new_order = state.has_changed("policy", settings.policy) or has_new_topic
    if has_new_topic:
        for entry in corpus.walk("relevance IS NOT NULL"):
            entry.relevance = None
            corpus.save(entry)
    if state.fact("found_nothing", False):
        _forget_answers(state, corpus, discovery)
    if has_new_order:
        discovery.recount_credits()
    for entry in corpus.walk(f"state != {DONE}" if has_new_scope or has_new_order else _UNFINISHED):
        discovery.admit(entry)
    if settings.revisit is not None:
        due = f"state = {DONE} AND kind != {ROBOTS} AND checked + ? * pace <= ?"
        for entry in corpus.walk(due, settings.revisit, now):
            discovery.admit(entry)
    discovery.add_seeds(settings.seeds.urls, PAGE)
    discovery.add_seeds(settings.seeds.sitemaps, SITEMAP)


def _forget_answers(state: State, corpus: Corpus, discovery: Discovery) -> None:
    """After a run that led to no page, the user may have mended the site or its robots.txt."""
    for entry in corpus.walk("checked IS NOT NULL"):
        entry.checked = None
        discovery.admit(entry)
    state.note(found_nothing=False)
