"""Makes up for what an earlier release passed by: pages behind cookies, and the links of a 203."""

from archive_indexer.crawl.fetching.clients import with_links
from archive_indexer.crawl.managing.detours import Detours
from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import DONE, PAGE, ROBOTS, Corpus
from archive_indexer.crawl.storage.state import State


def catch_up(
    settings: Settings, state: State, corpus: Corpus, discovery: Discovery, detours: Detours
) -> None:
    if state.fact("keeps_cookies", False):
        return
    state.note(keeps_cookies=True)
    redirects = "id IN (SELECT url FROM captures WHERE redirect IS NOT NULL)"
    for entry in corpus.walk(f"state = {DONE} AND (reason IS NOT NULL OR kind = {ROBOTS}) AND {redirects}"):
        way = discovery.way_from(entry)
        if way and way[-1].id == entry.id and any(map(detours.sets_cookie, way)):
            discovery.ask_again(entry, is_revisit=any(hop.is_page for hop in way))
    for entry in corpus.walk(f"kind = {PAGE} AND id IN (SELECT url FROM captures WHERE status = 203)"):
        if (capture := corpus.capture(entry.id)) and (stored := corpus.load(capture)):
            response = with_links(stored, entry.url, settings.rules)
            discovery.add_links(entry, response.links, response.relevance, is_revisit=True)
