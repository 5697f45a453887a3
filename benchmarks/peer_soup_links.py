"""The usual way to get a crawl's links, with warcio and BeautifulSoup. It runs in the peers' environment."""

import sys
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup
from warcio.archiveiterator import ArchiveIterator

with open(sys.argv[1], "rb") as file:
    for record in ArchiveIterator(file):
        http = record.http_headers
        if (
            record.rec_type == "response"
            and http.get_statuscode() == "200"
            and "html" in http.get("Content-Type", "")
        ):
            url = record.rec_headers["WARC-Target-URI"]
            anchors = BeautifulSoup(record.content_stream().read(), sys.argv[2]).find_all("a", href=True)
            for target in {urldefrag(urljoin(url, anchor["href"]))[0] for anchor in anchors}:
                print(url, target)
