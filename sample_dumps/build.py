"""Build the sample dump and its two tables of views from birds.wiki: `python sample_dumps/build.py`."""

import bz2
import hashlib
import re
import string
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

HERE = Path(__file__).parent
SEPARATOR = re.compile(r"^@@ (.+?)(?: \| (\d+))?\n", re.MULTILINE)
REDIRECT = re.compile(r"#REDIRECT \[\[([^#\]]+)")
NAMESPACES = {"Media": -2, "Special": -1, "": 0, "Talk": 1, "File": 6, "Template": 10, "Category": 14}

HEADER = """\
<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
  <siteinfo>
    <sitename>Birds of Britain and Ireland</sitename>
    <dbname>birdswiki</dbname>
    <base>https://birds.example.org/wiki/Main_Page</base>
    <generator>sample_dumps/build.py</generator>
    <case>first-letter</case>
    <namespaces>
{namespaces}    </namespaces>
  </siteinfo>
"""
NAMESPACE = '      <namespace key="{key}" case="first-letter">{name}</namespace>\n'
PAGE = """\
  <page>
    <title>{title}</title>
    <ns>{namespace}</ns>
    <id>{page_id}</id>{redirect}
    <revision>
      <id>{revision_id}</id>
      <timestamp>2025-01-01T12:00:00Z</timestamp>
      <contributor>
        <username>Sample</username>
        <id>1</id>
      </contributor>
      <origin>{revision_id}</origin>
      <model>wikitext</model>
      <format>text/x-wiki</format>
      <text bytes="{length}" sha1="{sha1}" xml:space="preserve">{text}</text>
      <sha1>{sha1}</sha1>
    </revision>
  </page>
"""


@dataclass(frozen=True)
class Page:
    title: str
    views: int
    text: str


def read_pages(source: str) -> list[Page]:
    fields = SEPARATOR.split(source)[1:]
    return [
        Page(title, int(views or 0), text.strip())
        for title, views, text in zip(fields[0::3], fields[1::3], fields[2::3], strict=True)
    ]


def base36_sha1(data: bytes) -> str:
    number = int.from_bytes(hashlib.sha1(data).digest())
    digits = string.digits + string.ascii_lowercase
    return "".join(digits[number // 36**place % 36] for place in reversed(range(31)))


def page_xml(page_id: int, page: Page) -> str:
    prefix, colon, _ = page.title.partition(":")
    target = REDIRECT.match(page.text)
    data = page.text.encode()
    return PAGE.format(
        title=escape(page.title),
        namespace=NAMESPACES.get(prefix, 0) if colon else 0,
        page_id=page_id,
        redirect=f"\n    <redirect title={quoteattr(target[1])} />" if target else "",
        revision_id=1000 + page_id,
        length=len(data),
        sha1=base36_sha1(data),
        text=escape(page.text, {'"': "&quot;"}),
    )


def dump_xml(pages: list[Page]) -> str:
    namespaces = "".join(NAMESPACE.format(key=key, name=name) for name, key in NAMESPACES.items())
    body = "".join(page_xml(page_id, page) for page_id, page in enumerate(pages, start=1))
    return HEADER.format(namespaces=namespaces) + body + "</mediawiki>\n"


def later_views(page: Page) -> int:
    """From 70% to 130% of the first period's views, fixed by the title."""
    return page.views * (70 + zlib.crc32(page.title.encode()) % 61) // 100


def views_table(views: dict[str, int]) -> str:
    rows = (f"{title.replace(' ', '_')}\t{count}\n" for title, count in sorted(views.items()) if count)
    return "title\tviews\n" + "".join(rows)


def built_files(pages: list[Page]) -> dict[str, bytes]:
    return {
        "birds.xml.bz2": bz2.compress(dump_xml(pages).encode()),
        "birds-views.tsv": views_table({page.title: page.views for page in pages}).encode(),
        "birds-views-later.tsv": views_table({page.title: later_views(page) for page in pages}).encode(),
    }


def main() -> None:
    pages = read_pages((HERE / "birds.wiki").read_text(encoding="utf-8"))
    for name, content in built_files(pages).items():
        (HERE / name).write_bytes(content)


if __name__ == "__main__":
    main()
