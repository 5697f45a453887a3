"""Runs a crawl from its folder's lock to its result."""

import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

from archive_indexer.crawl.managing.manager import Manager
from archive_indexer.crawl.managing.reporting import Reporter
from archive_indexer.crawl.result import CrawlResult
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.state import State, open_state
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.crawl.transport import Transport
from archive_indexer.errors import InputError


async def run_crawl(
    settings: Settings, folder: Path, transport: Transport, reporter: Reporter, stop: threading.Event
) -> CrawlResult:
    async with transport:
        with open_state(folder) as state:
            warcs = WarcFiles(folder, state, settings.user_agent, settings.warc_size)
            try:
                manager = Manager(settings, state, warcs, transport, reporter)
                result = manager.summary(folder, await manager.run(stop))
            except BaseException:
                with suppress(OSError, sqlite3.Error):
                    state.rollback()
                    warcs.finish()
                raise
            warcs.finish()
            if not result.pages and result.ended in ("finished", "postponed"):
                state.note(found_nothing=True)
                state.commit()
                raise InputError(_why_no_page(state, result.ended == "postponed"))
    return result


def _why_no_page(state: State, is_postponed: bool) -> str:
    rows = state.execute("SELECT url, reason FROM urls WHERE reason IS NOT NULL ORDER BY id LIMIT 5")
    causes = "".join(f"\n  {url}: {reason}" for url, reason in rows)
    if is_postponed:
        return f"No page so far, since the hosts fail or ask for a long pause. Run this again later.{causes}"
    return f"No seed led to a page. Check the seeds and --domain; the same command tries again.{causes}"
