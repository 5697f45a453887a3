"""What decides the course of one run."""

from dataclasses import dataclass
from functools import cached_property

from archive_indexer.crawl.messages import FetchRules
from archive_indexer.crawl.scope import Scope
from archive_indexer.crawl.seeds import Seeds
from archive_scanners.web.urls.normalise import host_of


@dataclass(frozen=True, kw_only=True)
class Settings:
    seeds: Seeds
    domains: tuple[str, ...]
    topic: tuple[str, ...]
    policy: str
    clients: int
    bundle_size: int
    delay: float
    max_rate: float | None
    max_pages: int | None
    max_depth: int | None
    max_time: float | None
    max_pages_per_host: int
    revisit: float | None
    timeout: float
    max_bytes: int
    warc_size: int
    user_agent: str
    allow_private: bool

    @cached_property
    def seed_hosts(self) -> frozenset[str]:
        return frozenset(map(host_of, self.seeds.urls + self.seeds.sitemaps))

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.seeds.urls + self.seeds.sitemaps, self.domains, bool(self.topic), self.max_depth)

    @cached_property
    def rules(self) -> FetchRules:
        private_hosts = None if self.allow_private else self.seed_hosts
        return FetchRules(self.user_agent, self.timeout, self.max_bytes, private_hosts, self.topic)
