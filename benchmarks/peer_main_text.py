"""Prints the main text that a library finds in each page of a crawl. It runs in the peers' environment."""

import json
import sys
import time

import trafilatura
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str, detect_encoding
from warcio.archiveiterator import ArchiveIterator

EXTRACTORS = {
    "trafilatura": lambda body: trafilatura.extract(body, include_comments=False),
    "Resiliparse": lambda body: extract_plain_text(
        bytes_to_str(body, detect_encoding(body)), main_content=True
    ),
}

with open(sys.argv[1], "rb") as file:
    bodies = {
        record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
        for record in ArchiveIterator(file)
        if record.rec_type == "response"
    }
start = time.process_time()
texts = {url: EXTRACTORS[sys.argv[2]](body) or "" for url, body in bodies.items()}
json.dump({"cpu_seconds": time.process_time() - start, "texts": texts}, sys.stdout)
