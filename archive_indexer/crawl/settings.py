"""What decides the course of one run, read from its options. A wrong one is refused before any request."""

import math
import os
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from archive_indexer.crawl.messages import FetchRules
from archive_indexer.crawl.policies import DEFAULT_POLICY, make_policy
from archive_indexer.crawl.scope import Scope, read_domain, read_pattern
from archive_indexer.crawl.seeds import Seeds, read_seeds
from archive_indexer.errors import UsageError
from archive_indexer.path_names import PathNames, listed
from archive_indexer.politeness import user_agent
from archive_indexer.units import parse_seconds, parse_size
from archive_scanners.web.urls.normalise import host_of

Duration = float | str | timedelta


@dataclass(frozen=True, kw_only=True)
class Settings:
    seeds: Seeds
    #: The seeds that only a local sitemap gave.
    listed: frozenset[str]
    domains: tuple[str, ...]
    include: tuple[str, ...]
    exclude: tuple[str, ...]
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
        seeds = self.seeds.urls + self.seeds.sitemaps
        return Scope(
            seeds, self.domains, bool(self.topic), self.max_depth, self.include, self.exclude, self.listed
        )

    @cached_property
    def rules(self) -> FetchRules:
        private_hosts = None if self.allow_private else self.seed_hosts
        return FetchRules(self.user_agent, self.timeout, self.max_bytes, private_hosts, self.topic)


def read_settings(**given: Any) -> Settings:
    """Checks and converts the options of `crawl`."""
    for name in ("clients", "bundle_size", "max_rate", "max_pages", "max_pages_per_host"):
        if given[name] is not None:
            _positive(_flag(name), given[name])
    if (given["max_depth"] or 0) < 0:
        raise UsageError(f"--max-depth must be 0 or more, not {given['max_depth']}.")
    for name in ("delay", "max_time", "revisit", "timeout"):
        if given[name] is not None:
            given[name] = _seconds(_flag(name), given[name])
            if name in ("max_time", "timeout"):
                _positive(_flag(name), given[name])
    for name in ("max_bytes", "warc_size"):
        given[name] = _byte_count(_flag(name), given[name])
    given["topic"] = _topic_words(given["topic"])
    given["policy"] = given["policy"] or ("topic" if given["topic"] else DEFAULT_POLICY)
    make_policy(given["policy"], given["topic"])
    given["domains"] = tuple(sorted(map(read_domain, _texts(given["domains"]))))
    for name in ("include", "exclude"):
        given[name] = tuple(sorted({read_pattern(_flag(name), each) for each in _texts(given[name])}))
    given["user_agent"] = user_agent(given.pop("contact"))
    given["seeds"], given["listed"] = _seeds(given["seeds"], given.pop("seed_files"), given.pop("sitemaps"))
    return Settings(**given)


def _seeds(arguments: PathNames, files: PathNames, sitemaps: PathNames) -> tuple[Seeds, frozenset[str]]:
    """A sitemap that is a local file gives its URLs at once."""
    remote = [each for each in _texts(sitemaps) if not os.path.isfile(each)]
    local = [each for each in _texts(sitemaps) if each not in remote]
    seeds = read_seeds(_texts(arguments), [Path(each) for each in _texts(files)])
    mapped, named = read_seeds((), [Path(each) for each in local]), read_seeds(remote)
    all_sitemaps = seeds.sitemaps + mapped.sitemaps + named.urls + named.sitemaps
    merged = Seeds(tuple(dict.fromkeys(seeds.urls + mapped.urls)), tuple(dict.fromkeys(all_sitemaps)))
    return merged, frozenset(mapped.urls).difference(seeds.urls)


def _topic_words(topic: str | None) -> tuple[str, ...]:
    if topic is None:
        return ()
    from archive_indexer.crawl.topic import topic_words

    return topic_words(topic)


def _texts(values: PathNames | None) -> list[str]:
    return [os.fspath(each) for each in listed(values)]


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _seconds(flag: str, value: Duration) -> float:
    """Reads a number of seconds, or amounts with units, such as `1h30m`."""
    text = str(value.total_seconds() if isinstance(value, timedelta) else value).strip().lower()
    if (amount := parse_seconds(text)) is None:
        try:
            amount = float(text)
        except ValueError:
            amount = math.nan
    if not 0 <= amount < math.inf:
        raise UsageError(f"{flag} takes seconds, or a number and a unit (ms, s, m, h, d, w), not {value!r}.")
    return amount


def _positive(flag: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise UsageError(f"{flag} must be more than 0, not {value:g}.")
    return value


def _byte_count(flag: str, value: int | str) -> int:
    if (size := parse_size(value)) is None:
        raise UsageError(f"{flag} takes a size such as 500KB or 10MB, not {value!r}.")
    return int(_positive(flag, size))
