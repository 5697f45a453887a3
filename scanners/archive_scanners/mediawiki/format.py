"""The format of XML dumps: their header, their options, and what their counts mean.

The process that plans a scan has to start quickly, so nothing here imports a kernel, NumPy or Arrow.
"""

import codecs
import html
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from xml.etree import ElementTree

from archive_scanners.errors import DAMAGE_REMEDY, REFETCH, BadInput, Companion, Unrecognised
from archive_scanners.formats import Archive, Counts, Format, ScanOptions
from archive_scanners.io import plan_splits, read_head, whole
from archive_scanners.io.text import find_encoding
from archive_scanners.job import Split
from archive_scanners.mediawiki.other_downloads import other_download
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Namespace, Site, split_main_page_url
from archive_scanners.mediawiki.templates.rules import Rules

HEAD_BYTES = 256 << 10
#: What a split of a wiki's pages has, whether they come as wikitext or rendered.
WIKI_TABLES = frozenset(
    {"entries", "links", "url_links", "external_links", "uses", "labels", "parents", "transcluded", "texts"}
)

_PROLOG = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*>)*+", re.DOTALL)
_ROOT = re.compile(r"<(?:[\w.-]+:)?mediawiki(?:\s[^>]*)?>")
_SITEINFO = re.compile(r"<((?:[\w.-]+:)?siteinfo)[\s>](?:.*?</\1\s*>)?", re.DOTALL)
_FIRST_PAGE = re.compile(r"<(?:[\w.-]+:)?page[\s>]")
_INDEX_LINES = re.compile(r"(\d+):\d+:[^\n]+\n(?:\1:\d+:|\Z)")

#: The names under which a scan counts the pages that it skips, and then those that it reads.
OTHER_NAMESPACE, NOT_WIKITEXT = "other namespace", "not wikitext"
WITHOUT_TEXT, IN_NAMESPACE = "without_text", "in_namespace_"
#: Under --as-of: the pages that have only later revisions, and those that have several.
ONLY_LATER, WITH_HISTORY = "only_later", "with_history"


@dataclass(frozen=True)
class Dump:
    site: Site
    encoding: str
    #: Whether the schema marks redirects. Before 0.5, only the text tells.
    marks_redirects: bool

    @property
    def splittable(self) -> bool:
        return self.encoding == "utf-8"

    def at(self, base_url: str) -> "Dump":
        return replace(self, site=replace(self.site, base_url=base_url))


@dataclass(frozen=True)
class DumpOptions:
    namespaces: tuple[int, ...] = (0,)
    #: Stop after this many pages.
    limit: int | None = None
    #: How inline templates read. None extracts no text.
    template_rules: Rules | None = None
    #: Whether to keep the wikitext for its templates to be run, and leave links and text until then.
    run_templates: bool = False
    #: The last second whose revisions count.
    until: int | None = None


def inspect_dump(path: Path) -> Dump:
    """Recognises a dump by its first bytes, and reads what its header says about the wiki."""
    try:
        head = read_head(path, HEAD_BYTES)
    except BadInput as error:
        if error.remedy != DAMAGE_REMEDY:
            raise
        raise BadInput(path, f"{error.cause}, which loses its header", REFETCH, error.position) from None
    if other := other_download(head):
        raise Unrecognised(path, f"it is {other.name}, which is not read", other.remedy)
    encoding = _encoding(path, head)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    prolog = _PROLOG.match(text)
    start = prolog.end() if prolog else 0
    if not (root := _ROOT.match(text, start)):
        raise _refusal(path, text[start:])
    first_page = _FIRST_PAGE.search(text, root.end())
    siteinfo = _SITEINFO.search(text, root.end(), first_page.start() if first_page else len(text))
    language = _attribute(root[0], "xml:lang")
    site = _site(path, siteinfo[0], language) if siteinfo else Site(UNKNOWN_BASE_URL, language=language)
    return Dump(site, encoding, not re.search(r"""(export-|version=["'])0\.[1-4]\b""", root[0]))


def _encoding(path: Path, head: bytes) -> str:
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""", head)
    if not declared or declared[1].lower().startswith(b"utf"):
        # XML fixes UTF-8 for a document that opens with a tag in ASCII and declares nothing else.
        if re.match(rb"<[?\w]", head):
            return "utf-8"
        return find_encoding(head).removesuffix("-sig").replace("ascii", "utf-8")
    try:
        "".encode(declared[1].decode())
        return codecs.lookup(declared[1].decode()).name
    except LookupError:
        raise Unrecognised(
            path, f"its encoding {declared[1].decode()} is unknown", "Save it as UTF-8."
        ) from None


def _refusal(path: Path, text: str) -> BadInput:
    if re.match(r"<!DOCTYPE\s+mediawiki", text) or (text.startswith("<!DOCTYPE") and _ROOT.search(text)):
        cause = "it declares a DTD, and entities from a DTD are never expanded"
        return BadInput(path, cause, "MediaWiki writes none: export the wiki again, or remove the DOCTYPE.")
    if text.startswith("<mediawiki"):
        return BadInput(path, "it is cut short within its first tag", REFETCH)
    if not text.strip():
        return Unrecognised(path, "it is empty", REFETCH)
    if text.startswith("ZIM\x04"):
        return BadInput(path, "it is a ZIM file that was compressed again", "Unpack it first.")
    if _INDEX_LINES.match(text):
        cause = "it is the index of a multistream dump, and holds no pages"
        return Companion(path, cause, "Give the dump itself; its index is not needed.")
    if re.match(r"<(!doctype html|html|head|title)", text, re.IGNORECASE):
        return Unrecognised(path, "it is a web page, perhaps the error page of a failed download", REFETCH)
    remedy = (
        "Give a MediaWiki XML dump, Enterprise JSON, or a ZIM, WARC, ARC or WACZ file. "
        "Page views go after --freq."
    )
    return Unrecognised(path, "its format is not recognised", remedy)


def _attribute(tag: str, name: str) -> str | None:
    found = re.search(rf"""\s{name}\s*=\s*(["'])(.*?)\1""", tag)
    return (html.unescape(found[2]).strip() or None) if found else None


def _site(path: Path, siteinfo: str, language: str | None) -> Site:
    try:
        return _described_site(siteinfo, language)
    except (ElementTree.ParseError, TypeError, ValueError) as error:
        raise BadInput(path, f"its <siteinfo> is cut or damaged ({error})", REFETCH) from None


@lru_cache(maxsize=64)  # Thousands of small exports of one wiki share their header.
def _described_site(siteinfo: str, language: str | None) -> Site:
    info = _read_siteinfo(siteinfo)
    base_url, main_page = split_main_page_url(info.base or "")
    namespaces = tuple(
        Namespace(each.id, each.name.strip(), (each.case or info.case) == "case-sensitive")
        for each in info.namespaces or ()
    )
    if not any(each.id == 0 for each in namespaces):
        namespaces += (Namespace(0, "", info.case == "case-sensitive"),)
    return Site(base_url, namespaces, language, main_page, info.dbname)


def _read_siteinfo(siteinfo: str) -> Any:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*invalid escape sequence")  # In mwtypes, which mwxml imports.
        from mwxml import SiteInfo
        from mwxml.element_iterator import ElementIterator

    tree = ElementTree.fromstring(re.sub(r"(?<=<)(/?)[\w.-]+:", r"\1", siteinfo))
    # mwxml stops at an element that it does not know among the namespaces.
    for namespaces in tree.iterfind("namespaces"):
        namespaces[:] = namespaces.findall("namespace")
    return SiteInfo.from_element(ElementIterator.from_string(ElementTree.tostring(tree, "unicode")))


def why_no_wiki_pages(site: Site, counts: Mapping[str, int], skipped: Mapping[str, int]) -> str:
    """The cause and the remedy for a dump that gave no page."""
    if not counts.get("records"):
        return "it holds no pages. Give a dump of pages, such as pages-articles."
    if skipped.get(NOT_WIKITEXT):
        return "it has no wikitext in the chosen namespaces, only other content models. Give another dump."
    if not skipped.get(OTHER_NAMESPACE):
        return "it has only redirects and pages that were skipped. Give the wiki's other parts too."
    names = {each.id: each.name or "articles" for each in site.namespaces}
    present = {
        int(key.removeprefix(IN_NAMESPACE)): n for key, n in counts.items() if key.startswith(IN_NAMESPACE)
    }
    listed = ", ".join(
        f"{id} ({names.get(id, 'unnamed')}: {pages:,})" for id, pages in sorted(present.items())
    )
    return f"it has no page in the chosen namespaces. Choose with --namespaces among those present: {listed}."


def wiki_warnings(site: Site, counts: Mapping[str, int]) -> list[str]:
    found = []
    if site.base_url == UNKNOWN_BASE_URL:
        found.append(
            f"it does not give its wiki's address, so URLs start with {site.base_url}. Set --base-url."
        )
    empty, pages = counts.get(WITHOUT_TEXT, 0), counts.get("candidates", 0)
    if 2 * empty > pages:
        found.append(
            f"{empty:,} of its {pages:,} pages have no text, as in a stub dump, and so no links. "
            "A pages-articles dump has the text."
        )
    if (later := counts.get(ONLY_LATER)) and not counts.get(WITH_HISTORY):
        found.append(
            f"it holds one revision of each page, so --as-of leaves out the {later:,} that were last edited "
            "after that date, however old they are. A pages-meta-history dump has their earlier revisions."
        )
    return found


@dataclass(frozen=True)
class DumpFile(Archive):
    tables = WIKI_TABLES | {"infoboxes"}
    scans_groups = True

    dump: Dump

    @classmethod
    def recognise(cls, path: Path, format: Format) -> Self:
        return cls(path, format, inspect_dump(path))

    def splits(self) -> list[Split]:
        return plan_splits(self.path) if self.dump.splittable else [whole(self.path)]

    def arguments(self, options: ScanOptions) -> tuple[object, ...]:
        rules = None if options.run_templates else options.template_rules
        until = None if options.as_of is None else options.as_of // 1_000_000
        return self.dump, DumpOptions(options.namespaces, options.limit, rules, options.run_templates, until)

    def described(self) -> dict[str, str]:
        return {"format": "mediawiki", "site": self.site.id}

    @property
    def site(self) -> Site:
        return self.dump.site

    def at(self, base_url: str) -> Self:
        return replace(self, dump=self.dump.at(base_url))

    def why_no_pages(self, counts: Counts, skipped: Counts) -> str:
        return why_no_wiki_pages(self.site, counts, skipped)

    def warnings(self, counts: Counts) -> list[str]:
        return wiki_warnings(self.site, counts)
