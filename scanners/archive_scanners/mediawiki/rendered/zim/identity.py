"""Which wiki a ZIM file holds. It has no header as a dump has, so its metadata and a few pages tell."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from archive_scanners.errors import NothingToIndex
from archive_scanners.mediawiki.rendered.zim.container import Broken, Entry, Zim
from archive_scanners.mediawiki.rendered.zim.scraped import INDEX_PATHS, ScrapedPage, day_in, title_of_entry
from archive_scanners.mediawiki.site import (
    UNKNOWN_BASE_URL,
    Namespace,
    Site,
    base_url_of,
    split_main_page_url,
)
from archive_scanners.mediawiki.wikimedia import keeps_case, language_of

_SAMPLED_ENTRIES, _SAMPLED_PAGES = 512, 8
_FAMILY = "wikipedia|wiktionary|wikibooks|wikinews|wikiquote|wikisource|wikiversity|wikivoyage"


@dataclass(frozen=True)
class ZimWiki:
    site: Site
    #: The start of the day on which it was scraped, in seconds since 1970.
    scraped: int | None


def identify(zim: Zim) -> ZimWiki:
    facts = {name: _metadata(zim, name) for name in ("Scraper", "Source", "Name", "Creator", "Date")}
    main = _main_entry(zim)
    pages = list(islice(_sample(zim, main), _SAMPLED_PAGES))
    if not _is_wiki(facts, pages) and zim.header.size <= zim.stored.size:
        maker = f" (it was made by {facts['Scraper'][:60]})" if facts["Scraper"] else ""
        raise NothingToIndex(
            zim.stored.path,
            f"it is a ZIM file that holds no MediaWiki wiki{maker}",
            "Unpack it with `zimdump dump --dir=FOLDER`, and scan that with --site URL=FOLDER.",
        )
    base_url = next(_addresses(facts, pages), UNKNOWN_BASE_URL)
    language = next((page.language for page in pages if page.language), None)
    if wikimedia := re.fullmatch(rf"https?://([\w-]+)\.(?:m\.)?({_FAMILY})\.org/.*", base_url):
        base_url = f"https://{wikimedia[1]}.{wikimedia[2]}.org/wiki/"
        language = language or (None if wikimedia[1] == "www" else language_of(wikimedia[1]))
    is_case_sensitive = keeps_case(base_url) or _has_lower_case_titles(zim)
    main_page = title_of_entry(main) if main and main.path not in INDEX_PATHS else None
    site = Site(base_url, (Namespace(0, "", is_case_sensitive),), language, main_page)
    return ZimWiki(site, day_in(facts["Date"]))


def _metadata(zim: Zim, name: str) -> str:
    """Here and below, damage is left for the scan to report."""
    with suppress(Broken):
        return zim.metadata(name)
    return ""


def _main_entry(zim: Zim) -> Entry | None:
    with suppress(Broken):
        return zim.followed(zim.entry(zim.header.main_entry))
    return None


def _sample(zim: Zim, main: Entry | None) -> Iterator[ScrapedPage]:
    numbers = zim.article_numbers()
    for number in [None, *numbers[:: len(numbers) // _SAMPLED_ENTRIES + 1]]:
        with suppress(Broken):
            entry = main if number is None else zim.followed(zim.entry(number))
            if entry and zim.is_page(entry) and not (page := ScrapedPage(zim.content(entry))).refresh:
                yield page


def _is_wiki(facts: dict[str, str], pages: list[ScrapedPage]) -> bool:
    scraper = facts["Scraper"].lower()
    if "zimit" in scraper or "warc2zim" in scraper:  # A crawl, even of a wiki, has URLs in place of titles.
        return False
    if "mwoffliner" in scraper or any(page.is_mediawiki for page in pages):
        return True
    return bool(re.search(_FAMILY, " ".join(facts.values()), re.IGNORECASE))


def _addresses(facts: dict[str, str], pages: list[ScrapedPage]) -> Iterator[str]:
    """Prefixes of article URLs, the surest first."""
    urls = [page.origin.url for page in pages] + [page.canonical_url for page in pages]
    if re.fullmatch(r"(https?://)?[\w-]+(\.[\w-]+)+(:\d+)?(/\S*)?", source := facts["Source"]):
        urls.append(source if "://" in source else f"https://{source}")
    if name := re.match(rf"(?:kiwix\.)?({_FAMILY})_([a-z-]+)", facts["Name"]):
        urls.append(f"https://{'simple' if name[2] == 'en-simple' else name[2]}.{name[1]}.org")
    for url in filter(None, urls):
        # Since 2023, the footer puts the title in a query behind the prefix.
        prefix, has_query, _ = url.partition("/?title=")
        with suppress(ValueError):
            if (
                found := base_url_of(prefix) if has_query else split_main_page_url(url)[0]
            ) != UNKNOWN_BASE_URL:
                yield found


def _has_lower_case_titles(zim: Zim) -> bool:
    """Most wikis capitalise every title. One such path alone may be a page of the scraper's."""
    found = 0
    for letter in "abcdefghijklmnopqrstuvwxyz":
        with suppress(Broken):
            entry = zim.entry(zim.position(zim.articles, letter))
            is_lower = entry.path.startswith(letter) and title_of_entry(entry).startswith(letter)
            found += is_lower and entry.path not in INDEX_PATHS and zim.is_page(entry)
    return found > 1
