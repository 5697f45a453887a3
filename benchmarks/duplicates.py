"""False merges on a real manual, recall on copies made from it, and the cost of very large groups."""

import random
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from archive_indexer import open_index, scan
from benchmarks import markdown
from benchmarks.archives import CRAWL, read_pages, write_crawl
from benchmarks.measure import best_of
from benchmarks.workspace import PRODUCT, Workspace

GROUPS = """
SELECT own.url, coalesce(other.url, own.url) AS standing, summary, len(string_split(text, ' ')) AS words
FROM pages own JOIN texts USING (doc_id) LEFT JOIN pages other ON own.duplicate_of = other.doc_id
"""
KINDS_PER_PAGE, LONG_WORDS, FRAME_WORDS = 3, 100, 300
CROWDS = (25_000, 100_000)
NOTICE = "<p>This copy was made on 3 May 2024, and may be out of date.</p>"

Page = tuple[str, str]


def _after_first_paragraph(html: str, more: str) -> str:
    return re.sub("</p>|</body>", lambda end: more + end[0], html, count=1)


def _reworded(html: str, share: float) -> str:
    draw = random.Random(html)
    head, tag, body = html.partition("<body")
    words = re.compile(r"<[^>]*>|&#?\w+;|(\w+)")
    return head + words.sub(lambda m: m[0] + "x" if m[1] and draw.random() < share else m[0], tag + body)


def _mirrored(url: str, html: str) -> Page:
    html = _after_first_paragraph(html, NOTICE).replace("</title>", " | Mirror</title>")
    return re.sub("//[^/]*", "//mirror.of.the.manual.example", url, count=1), html


def _with_canonical(url: str, html: str) -> Page:
    return f"{url}?c", _reworded(html, 0.07).replace("<title>", f'<link rel="canonical" href="{url}"><title>')


KINDS: dict[str, Callable[[str, str], Page]] = {
    "The same text in other markup": lambda url, html: (f"{url}?s", html.replace("<p>", "<p lang=en>\n")),
    "A print view, with another title and a notice": lambda url, html: (
        f"{url}?print",
        _after_first_paragraph(html, NOTICE).replace("<title>", "<title>Print: "),
    ),
    "The same on a mirror": _mirrored,
    "1% of the words changed": lambda url, html: (f"{url}?1", _reworded(html, 0.01)),
    "2% of the words changed": lambda url, html: (f"{url}?2", _reworded(html, 0.02)),
    "7% changed, with a canonical link": _with_canonical,
    "20% changed, which is no copy": lambda url, html: (f"{url}?20", _reworded(html, 0.2)),
}


def _scanned(archive: Path, folder: Path) -> dict[str, dict[str, str]]:
    with open_index(scan(archive, output=folder / f"{archive.name}.index").path) as index:
        return {row["url"]: row for row in index.sql(GROUPS).to_pylist()}


def _merged(rows: dict[str, dict[str, str]]) -> str:
    return f"{sum(row['standing'] != url for url, row in rows.items()):,} of {len(rows):,}"


def quality(crawl: Path, folder: Path) -> str:
    manual, everything = _scanned(crawl, folder), read_pages(crawl)
    pages = {url: everything[url].decode() for url in sorted(manual)}
    copies = [
        (kind, url, KINDS[kind](url, html))
        for number, (url, html) in enumerate(pages.items())
        for kind in random.Random(number).sample(list(KINDS), KINDS_PER_PAGE)
    ]
    found = _scanned(
        write_crawl(folder / "copies.warc", [*pages.items(), *(copy for *_, copy in copies)]), folder
    )
    origins = {url: url for url in pages} | {copy[0]: url for _, url, copy in copies}
    strays = sum(origins[row["standing"]] != origins[url] for url, row in found.items())

    def recall(kind: str, is_long: bool) -> str:
        joined = [
            found[copy[0]]["standing"] == url
            for each, url, copy in copies
            if each == kind and (int(manual[url]["words"]) >= LONG_WORDS) == is_long
        ]
        return f"{sum(joined) / len(joined):.3f} of {len(joined)}"

    link = f'<link rel="canonical" href="{next(url for url in pages if url.endswith("/index.html"))}">'
    homed = ((url, html.replace("<title>", f"{link}<title>")) for url, html in pages.items())
    negatives = [
        ["The manual", _merged(manual)],
        [
            "Every page names the home page",
            _merged(_scanned(write_crawl(folder / "home.warc", homed), folder)),
        ],
        [
            f"Each page's title and first 15 words, and {FRAME_WORDS} words that all share",
            _merged(_scanned(write_crawl(folder / "framed.warc", _framed(pages, manual)), folder)),
        ],
        ["The manual with the copies below", f"{strays:,} of {len(found):,}"],
    ]
    header = ("Copy", f"Joined to its page, from {LONG_WORDS} words", "Shorter")
    recalls = [[kind, recall(kind, True), recall(kind, False)] for kind in KINDS]
    return (
        f"{markdown.table(('Input', 'False merges'), negatives, 1)}\n\n{markdown.table(header, recalls, 1)}"
    )


def _framed(pages: dict[str, str], manual: dict[str, dict[str, str]]) -> Iterator[Page]:
    frame = " ".join(" ".join(manual[url]["summary"] for url in pages).split()[:FRAME_WORDS]).replace("<", "")
    for url, html in pages.items():
        title = html.partition("<title>")[2].partition("</title>")[0]
        own = " ".join(manual[url]["summary"].replace("<", "").split()[:15])
        yield url, f"<title>{title}</title><h1>{title}</h1><p>{own}</p><p>{frame}</p>"


def cost(folder: Path, runs: int) -> str:
    text = " ".join(f"word{number}" for number in range(100))
    endings: dict[str, Callable[[int], str]] = {"Equal": lambda _: "", "Equal but for a number": str}
    rows = []
    for name, ending in endings.items():
        rows.append([name])
        for count in CROWDS:
            pages = (
                (f"http://site.test/{at}", f"<title>A</title>{text} {ending(at)}") for at in range(count)
            )
            commands = {name: [str(PRODUCT), "scan", str(write_crawl(folder / "crowd.warc", pages))]}
            rows[-1].append(f"{best_of(commands, runs, folder)[name].cpu_seconds:.1f}")
    return markdown.table(("CPU s of a whole scan", *(f"{count:,} pages" for count in CROWDS)), rows, 1)


def run(workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return quality(workspace.data_file(CRAWL), Path(folder))


def run_groups(workspace: Workspace) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return cost(Path(folder), workspace.runs)
