"""A crawl of a local manual with no delay, beside Scrapy, and how well a topic steers it."""

import re
from collections.abc import Mapping
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from benchmarks import archives, markdown
from benchmarks.crawl_site import Site, serve
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Command, Cost, best, measure
from benchmarks.peers import peer_python
from benchmarks.workspace import PRODUCT, Workspace

HOST = "postgresql.test"
SEED = f"http://{HOST}/index.html"
CRAWL: Command = (PRODUCT, "crawl", SEED, "--domain", HOST, "--delay", "0", "-o", "crawl")
SPIDER = Path(__file__).with_name("peer_scrapy.py")

TOPIC = "replication"
FIRST_PAGES = 60
#: A page is on the topic if its text has the word this often. The crawler's own verdict is not asked.
MENTIONS = 3

SPEED_HEADER = ("Command", "CPU s", "Pages per CPU second", "Times the first", "Wall s", "Peak MB")
HARVEST_HEADER = ("Order", "Pages", "On the topic", "Harvest rate")


def run(workspace: Workspace) -> str:
    python = peer_python(workspace)
    commands: dict[str, Command] = {
        "Scrapy with LinkExtractor": [python, SPIDER, SEED, "usual"],
        "Scrapy with XPath and a set of URLs": [python, SPIDER, SEED, "lean"],
        "`crawl`": CRAWL,
    }
    with serve(archives.read_pages(workspace.data_file(archives.CRAWL))) as site:
        return f"{speed(site, commands, workspace)}\n\n{harvest(site, workspace)}"


def speed(site: Site, commands: Mapping[str, Command], workspace: Workspace) -> str:
    rounds = [
        {name: _crawl_all(site, name, command, workspace) for name, command in commands.items()}
        for _ in range(workspace.runs)
    ]
    costs = {name: best([each[name] for each in rounds]) for name in commands}
    pages, first = len(site.pages), next(iter(costs.values())).cpu_seconds
    rows = [_speed_row(name, cost, pages, first) for name, cost in costs.items()]
    table = markdown.table(SPEED_HEADER, rows, text_columns=1)
    return f"{table}\n\nEach crawler fetched {pages:,} pages."


def _speed_row(name: str, cost: Cost, pages: int, first: float) -> list[str]:
    cpu, wall, megabytes = cost.cpu_seconds, cost.wall_seconds, cost.peak_bytes / 1e6
    return [
        name,
        f"{cpu:.2f}",
        f"{pages / cpu:,.0f}",
        f"{first / cpu:.1f}",
        f"{wall:.1f}",
        f"{megabytes:.0f}",
    ]


def _crawl_all(site: Site, name: str, command: Command, workspace: Workspace) -> Cost:
    site.served.clear()
    cost = measure(command, workspace.work, site.environment)
    if missed := site.pages.keys() - site.served:
        raise BenchmarkError(f"{name} missed {len(missed):,} of the pages, such as {min(missed)}.")
    return cost


def harvest(site: Site, workspace: Workspace) -> str:
    relevant = {url for url, page in site.pages.items() if is_on_topic(page)}
    orders = {"The whole site": list(site.pages)}
    for options in (("--policy", "bfs"), ("--topic", TOPIC)):
        site.served.clear()
        measure([*CRAWL, *options, "--max-pages", str(FIRST_PAGES)], workspace.work, site.environment)
        orders[f"`{' '.join(options)}`"] = site.served[:FIRST_PAGES]
    rows = [
        [name, f"{len(urls):,}", str(found), f"{found / len(urls):.2f}"]
        for name, urls in orders.items()
        for found in [sum(url in relevant for url in urls)]
    ]
    table = markdown.table(HARVEST_HEADER, rows, text_columns=1)
    return f'{table}\n\nA page is on the topic if its text has "{TOPIC}" at least {MENTIONS} times.'


def is_on_topic(page: bytes) -> bool:
    body = LexborHTMLParser(page).body
    text = body.text(separator=" ") if body else ""
    return len(re.findall(rf"\b{TOPIC}\b", text, re.IGNORECASE)) >= MENTIONS
