"""The topic policy beside breadth first, replayed on the pages of a real manual."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from archive_indexer.crawl.policies import make_policy
from archive_indexer.crawl.simulation.replay import Fetched, replay
from archive_indexer.crawl.topic import RELEVANT, read_topical, topic_words
from archive_scanners.web.http import Headers
from benchmarks import markdown
from benchmarks.archives import CRAWL, read_pages
from benchmarks.workspace import Workspace

ROOT = "http://postgresql.test/index.html"
PAGES = 60
TOPICS = (
    *("replication", "index", "trigger", "transaction", "authentication", "backup", "vacuum", "partition"),
    *("text search", "foreign data wrapper", "streaming replication standby", "query planner"),
)
HEADER = ("Topic", "Relevant pages", "bfs", "topic", "topic, bundles of 16", "topic, as reported")


def run(workspace: Workspace) -> str:
    site = read_pages(workspace.data_file(CRAWL))
    rows = []
    for topic in TOPICS:
        relevant = {url for url, body in site.items() if is_about(topic, body)}
        settings = (("bfs", 1), ("topic", 1), ("topic", 16))
        crawls = [first_pages(site, ROOT, topic, policy, size) for policy, size in settings]
        counts = [len(relevant & crawl.keys()) for crawl in crawls]
        counts.append(sum(relevance >= RELEVANT for relevance in crawls[1].values()))
        rows.append([topic, str(len(relevant)), *(f"{count / PAGES:.2f}" for count in counts)])
    title = f"The PostgreSQL manual: the harvest rate of the first {PAGES} of {len(site):,} pages."
    return f"{title}\n\n{markdown.table(HEADER, rows, text_columns=1)}"


def is_about(topic: str, body: bytes) -> bool:
    """Without the product's code: each word of the topic starts three words or more of the page."""
    text = LexborHTMLParser(body).text(separator=" ").lower()
    return all(len(re.findall(rf"(?<![a-z]){word}", text)) >= 3 for word in topic.split())


def first_pages(
    site: Mapping[str, bytes], root: str, topic: str, policy: str, bundle_size: int = 1
) -> dict[str, float]:
    """The URLs in crawl order, each with its relevance."""
    urls, words = list(site), topic_words(topic)
    numbers = {url: number for number, url in enumerate(urls)}

    @cache
    def fetch(page: int) -> Fetched:
        _, relevance, links = read_topical(site[urls[page]], urls[page], Headers(), words)
        inside = [link for link in links if link.url in site]
        return Fetched(relevance, inside, [numbers[link.url] for link in inside])

    order = replay(make_policy(policy, words), [numbers[root]], [0] * len(urls), fetch, bundle_size)
    return {urls[page]: fetch(page).relevance for page in islice(order, PAGES)}
