"""Crawls one site with Scrapy, and stores nothing. It runs in the peers' environment."""

import sys
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

SEED, STYLE = sys.argv[1:]


class Site(Spider):
    name = "site"
    start_urls = (SEED,)
    allowed_domains = (urlsplit(SEED).hostname,)
    extractor = LinkExtractor()

    def __init__(self):
        super().__init__()
        self.seen = {SEED}

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        if STYLE == "usual":
            yield from response.follow_all(self.extractor.extract_links(response))
            return
        # Scrapy drops a repeated request only after building and hashing it, which a set avoids.
        for href in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            url = response.urljoin(href)
            if url not in self.seen and url.startswith("http"):
                self.seen.add(url)
                yield Request(url)


process = CrawlerProcess(
    {
        "COOKIES_ENABLED": False,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }
)
process.crawl(Site)
process.start()
