"""Files that Wikimedia publishes and a scan does not read: what each is, and what to download instead."""

import re
from typing import NamedTuple

_DUMP = "the wiki's XML dump (WIKI-DATE-pages-articles.xml.bz2, or its content export)"
_INSTEAD = f"Download {_DUMP} instead."
_FOR_IDS = f"Download {_DUMP} instead, with WIKI-DATE-page_props.sql.gz for its pages' Wikidata ids."

#: JSON, by itself or as the first file of a tar.
_JSON = rb"\A(?:\s*[\[{]|.{257}ustar)"
_TURTLE = rb"\A(?:@prefix |<https?://)"


class Download(NamedTuple):
    name: str
    remedy: str
    #: Each is found somewhere in the file's first bytes.
    signs: tuple[bytes, ...]


#: In the order in which they are tried.
_DOWNLOADS = [
    Download(
        "a CirrusSearch dump",
        _INSTEAD,
        (rb'\A\s*\{\s*"index"\s*:\s*\{', rb'"(?:_type"\s*:\s*"page|namespace|source_text|page_id|title)"'),
    ),
    Download(
        "Wikimedia Enterprise's Structured Contents",
        f"Download the Enterprise snapshot with HTML instead, or {_DUMP}.",
        (
            _JSON,
            rb'\A(?!.*"article_body")',
            rb'"identifier"\s*:',
            rb'"(?:infobox|infoboxes|sections|article_sections)"\s*:\s*\[',
        ),
    ),
    Download(
        "Wikidata JSON",
        _FOR_IDS,
        (
            _JSON,
            rb'"id"\s*:\s*"[QPLM]\d+"',
            rb'"(?:type"\s*:\s*"(?:item|property|lexeme|mediainfo)|labels|claims|sitelinks)"',
        ),
    ),
    Download("a Wikidata RDF dump", _FOR_IDS, (_TURTLE, rb"wikiba\.se/ontology|wikidata\.org/entity/")),
    Download("an RDF dump of categories", _INSTEAD, (_TURTLE, rb"mediawiki\.org/ontology")),
    Download("a dump of abstracts", _INSTEAD, (rb"\A(?:<\?xml[^>]*>)?\s*<feed>\s*<doc>",)),
    Download("a list of titles", _INSTEAD, (rb"\A(?:(?:page_namespace\t)?page_title|img_name)\r?\n",)),
    Download(
        "a dump of log events",
        _INSTEAD,
        (rb"\A(?:<\?xml[^>]*>)?\s*<mediawiki\b", rb"</siteinfo>\s*<logitem>"),
    ),
    Download(
        "a MediaWiki history table of edit events",
        _INSTEAD,
        (rb"\A\w+wik\w+\t(?:\d*\t)?(?:revision|page|user)\t[a-z-]+\t\d{4}-\d\d-\d\d ",),
    ),
    Download(
        "a wiki's list of namespaces",
        _INSTEAD,
        (rb'\A\s*\{\s*"(?:batchcomplete|query|warnings)"', rb'"namespaces"\s*:'),
    ),
    Download("a dump's status report", _INSTEAD, (rb'\A\s*\{\s*"(?:jobs|version)"', rb'"articles\w*dump"')),
    Download(
        "the RSS feed that announces a dump",
        "Download the file that it links to, whose name lacks -rss.xml.",
        (rb"\A(?:<\?xml[^>]*>)?\s*<rss\b", rb"(?:download|dumps)\.wikimedia\.org"),
    ),
    Download(
        "a list of checksums",
        "Give the files that it lists, or their folder.",
        (rb"\A(?:[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}) [ *]\S",),
    ),
]


def other_download(head: bytes) -> Download | None:
    """What a file is, by its first bytes after decompression."""
    head = head.removeprefix(b"\xef\xbb\xbf")
    fitting = (each for each in _DOWNLOADS if all(re.search(sign, head, re.DOTALL) for sign in each.signs))
    return next(fitting, None)
