"""Replays the crawl policies over the link graph of an index.

These are the results, in which a list holds a value for each of the simulation's `checkpoints`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ordering:
    """One crawl. Shares are of what the reachable pages hold together."""

    #: A policy's name, `random` or `oracle`.
    policy: str
    #: How many URLs were taken from the queue at a time. None for the two that use no queue.
    bundle_size: int | None
    #: The share gathered, averaged over every length of the crawl.
    mean_pagerank: float
    mean_views: float | None
    pagerank: list[float]
    #: Main pages aside. None if no other reachable page has views.
    views: list[float] | None
    #: The share of the `top_pages` that have been fetched.
    top_recall: list[float]
    #: Kendall's tau-b between the fetched pages' PageRank in the partial crawl and in the whole one.
    #: None where either gives them all the same value.
    kendall_tau: list[float | None]
    #: The share of the fetched pages that are relevant. None without a topic.
    harvest_rate: list[float] | None


@dataclass(frozen=True)
class Simulation:
    generation: str
    #: Their URLs.
    seeds: list[str]
    topic: list[str]
    #: How many pages can be reached from the seeds, and how many of them each crawl fetches.
    reachable: int
    fetched: int
    #: How many of the reachable pages, by PageRank, count as top pages.
    top_pages: int
    #: How many of the reachable pages are relevant to the topic.
    relevant: int | None
    #: The numbers of fetched pages at which the curves are sampled.
    checkpoints: list[int]
    #: `random`, each policy with each bundle size, and `oracle`.
    orderings: list[Ordering]
