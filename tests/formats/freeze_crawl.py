"""Writes crawl-N/, a crawl of today's format that stopped halfway.

    PYTHONPATH=tests python -m formats.freeze_crawl

As with the indexes, one that is committed is never made again.
"""

import os
import sys
from pathlib import Path

import archive_indexer
from archive_indexer.crawl.storage.state import FORMAT
from support.crawls import tree
from support.sites import Sites

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"crawl-{FORMAT}")
    if folder.exists():
        sys.exit(f"{folder} exists already.")
    with Sites() as sites:
        os.environ.update(sites.proxy_environment)
        sites.routes = tree(10)
        archive_indexer.crawl("http://a.test/0", folder, delay=0, max_pages=4)
