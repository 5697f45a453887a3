"""How a URL gets into the queue: as a seed, by a link or redirect, from a sitemap or from an earlier run."""

import hashlib
from collections.abc import Sequence

from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.messages import Link
from archive_indexer.crawl.policies import make_policy
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import (
    BLOCKED,
    DONE,
    FAILED,
    IDLE,
    LATER,
    OUT_OF_SCOPE,
    PAGE,
    QUEUED,
    REVISIT_PRIORITY,
    ROBOTS,
    ROBOTS_PRIORITY,
    SITEMAP,
    WAITING,
    Corpus,
    KnownUrl,
)
from archive_indexer.crawl.storage.state import LinkDB, Outlinks, State
from archive_indexer.crawl.storage.twins import Twins

MAX_HOPS = 10
TOO_MANY_HOPS = "too many redirects"
_BATCH = 2000

_UNFINISHED = (
    f"state IN ({LATER}, {WAITING}, {FAILED}, {BLOCKED}) "
    f"OR state = {QUEUED} AND priority >= {ROBOTS_PRIORITY}"
)


class Discovery:
    def __init__(
        self, settings: Settings, corpus: Corpus, scheduler: Scheduler, links: LinkDB, twins: Twins
    ) -> None:
        self._corpus, self._scheduler, self._links, self._twins = corpus, scheduler, links, twins
        self._scope, self._limits_depth = settings.scope, settings.max_depth is not None
        self._policy = make_policy(settings.policy, settings.topic)

    def resume(self, seeds: Sequence[str]) -> None:
        """Finds where the seeds are known to redirect, and leaves one of each set of twins in the queue."""
        for seed in filter(self._scope.is_start, seeds):
            for _ in range(MAX_HOPS):
                known = self._corpus.select("url = ?", seed)
                if not known or not (target := self._redirect_of(self._twins.stand_ins(known)[0])):
                    break
                self._scope.add_redirect(seed, target)
                seed = target
            self._corpus.trim()
        for entry in self._twins.queued():
            self.admit(entry)

    def add_seeds(self, urls: Sequence[str], kind: int, hops: int = 0) -> None:
        for start in range(0, len(urls), _BATCH):
            for entry in self._twins.stand_ins(self._corpus.entries(urls[start : start + _BATCH], kind, 0)):
                if entry.state != DONE:
                    entry.credit = max(entry.credit, self._policy.seed_credit)
                self._reach(entry, 0, hops)
            self._corpus.trim()

    def add_links(self, parent: KnownUrl, links: Sequence[Link], relevance: float, is_revisit: bool) -> None:
        found = self._corpus.entries([link.url for link in links], PAGE, parent.depth + 1)
        pairs = zip(self._twins.stand_ins(found), links, strict=True)
        distinct = {target.id: (target, link) for target, link in pairs if target.id != parent.id}.values()
        targets, links = [target for target, _ in distinct], [link for _, link in distinct]
        credited = {each for row in self._links.of(parent.id) for each in row.targets} if is_revisit else ()
        self._links.add(Outlinks(parent.id, 1, [target.id for target in targets]))
        credits, depth = self._policy.credits(parent.candidate, relevance, links), parent.depth + 1
        for target, credit in zip(targets, credits, strict=True):
            if target.state == DONE and target.depth <= depth:
                continue
            if target.id not in credited:
                target.inlinks += 1
                target.credit = self._policy.merge(target.credit, credit)
            self._reach(target, depth, 0)

    def add_redirect(self, source: KnownUrl, url: str) -> None:
        """The target takes the source's place in the order."""
        self._scope.add_redirect(source.url, url)
        [named] = self._corpus.entries([url], source.kind, source.depth)
        target = self._fetched_for(named)
        self._links.add(Outlinks(source.id, 0, [target.id]))
        self._hand_over(source, target, source.hops + 1)

    def try_twin(self, source: KnownUrl) -> None:
        """After a 4xx or a refusal by robots.txt, since the site may want another of the spellings found."""
        [twin] = self._twins.stand_ins([source])
        if twin.id != source.id and twin.checked is None:
            self._hand_over(source, twin, source.hops)

    def way_from(self, source: KnownUrl) -> list[KnownUrl]:
        """The known redirects that follow a URL's own. In a loop, the last is that URL."""
        way, url = list[KnownUrl](), self._redirect_of(source)
        while url and len(way) <= MAX_HOPS and (known := self._corpus.select("url = ?", url)):
            hop = self._fetched_for(known[0])
            if hop.state != DONE or not (url := self._redirect_of(hop)):
                break
            way.append(hop)
            if hop.id == source.id:
                break
        return way

    def ask_again(self, entry: KnownUrl, is_revisit: bool) -> None:
        """Queues a URL that redirected. Unless it is a revisit, the page that it may give is a new one."""
        if entry.kind == ROBOTS:
            entry.checked = None
            self._scheduler.enqueue(entry, ROBOTS_PRIORITY)
        elif not self.refusal(entry):
            entry.checked = entry.checked if is_revisit else None
            self._scheduler.enqueue(entry, self._priority(entry))

    def refusal(self, entry: KnownUrl) -> str | None:
        if entry.hops > MAX_HOPS:
            return TOO_MANY_HOPS
        if entry.kind == SITEMAP:
            return self._scope.host_refusal(entry.url, entry.depth)
        return self._scope.refusal(entry.url, entry.depth)

    def admit(self, entry: KnownUrl) -> None:
        """Queues a URL if it is in scope. A robots.txt is left until a page needs it."""
        if entry.checked is None and (twin := self._fetched_for(entry)).id != entry.id:
            self._scheduler.move(entry, IDLE)
            if entry.depth < twin.depth:
                self._reach(twin, entry.depth, entry.hops)
            return
        reason = None if entry.kind == ROBOTS else self.refusal(entry)
        if entry.kind != ROBOTS and not reason:
            self._scheduler.assign_host(entry)
            self._scheduler.enqueue(entry, self._priority(entry))
        elif entry.checked is not None:
            self._scheduler.move(entry, DONE, entry.reason if entry.state == DONE else None)
        else:
            self._scheduler.move(entry, OUT_OF_SCOPE if reason else IDLE, reason)

    def recount_credits(self) -> None:
        """Replays the links under a new policy. Their anchors are not kept, and so count for nothing."""
        for entry in self._corpus.walk("TRUE"):
            entry.credit = 0.0 if entry.depth else self._policy.seed_credit
            self._corpus.save(entry)
        for row in self._links:
            [source], targets = self._corpus.with_ids([row.source]), self._corpus.with_ids(row.targets)
            links = [Link(target.url) for target in targets]
            shares = self._policy.credits(source.candidate, source.relevance or 0.0, links)
            for target, credit in zip(targets, shares if row.step else [source.credit], strict=True):
                target.credit = self._policy.merge(target.credit, credit)
                self._corpus.save(target)
            self._corpus.trim()

    def _redirect_of(self, entry: KnownUrl) -> str | None:
        capture = self._corpus.capture(entry.id)
        return capture.redirect if capture else None

    def _fetched_for(self, entry: KnownUrl) -> KnownUrl:
        """A twin that redirects cannot stand in, since it may be asking for this very spelling."""
        [twin] = self._twins.stand_ins([entry])
        return entry if twin.id == entry.id or self._redirect_of(twin) else twin

    def _hand_over(self, source: KnownUrl, target: KnownUrl, hops: int) -> None:
        if target.state != DONE:
            target.inlinks += source.inlinks
            target.credit = self._policy.merge(target.credit, source.credit)
        self._reach(target, source.depth, hops)

    def _priority(self, entry: KnownUrl) -> float:
        return self._policy.priority(entry.candidate) if entry.checked is None else REVISIT_PRIORITY

    def _reach(self, entry: KnownUrl, depth: int, hops: int) -> None:
        is_nearer = depth < entry.depth
        entry.depth = min(depth, entry.depth)
        entry.hops = hops if entry.state == IDLE else min(hops, entry.hops)
        self._reconsider(entry)
        if is_nearer and entry.checked is not None and self._limits_depth:
            self._bring_nearer(entry)

    def _reconsider(self, entry: KnownUrl) -> None:
        if entry.state == QUEUED:
            self._scheduler.enqueue(entry, max(entry.priority, self._priority(entry)))
        elif entry.state in (IDLE, OUT_OF_SCOPE):
            self.admit(entry)
        else:
            self._corpus.save(entry)

    def _bring_nearer(self, page: KnownUrl) -> None:
        """A shorter way to a fetched page is also one to all that it leads to, which may now be in reach."""
        sources = [(page.id, page.depth)]
        while sources:
            source, depth = sources.pop()
            for row in self._links.of(source):
                for target in self._corpus.with_ids(row.targets):
                    if depth + row.step < target.depth:
                        target.depth = depth + row.step
                        self._reconsider(target)
                        sources.append((target.id, target.depth))


def fill_queue(settings: Settings, state: State, corpus: Corpus, discovery: Discovery, now: float) -> None:
    """Starts a run from its seeds and from what earlier runs left."""
    limits = (sorted(settings.seed_hosts), settings.domains, bool(settings.topic), settings.max_depth)
    scope = repr((*limits, settings.include, settings.exclude))
    discovery.resume(settings.seeds.urls)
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
