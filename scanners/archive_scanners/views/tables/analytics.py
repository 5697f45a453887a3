"""What is particular to the exports of Google Analytics and Matomo.

Google's have `#` lines that give the dates, then one table or several.

In Matomo's report of pages, the labels are the nodes of a tree of paths. A page's label starts with a slash,
and `/index` is the page at its folder's own address. A folder's label has no slash, and its counts are the
sums of its pages. A flattened report joins the labels from the root down; older versions then leave out the
first slash.
"""

import re
from collections.abc import Sequence

from archive_scanners.io.tables import is_missing, is_numeric, plain
from archive_scanners.views.cells import Period, is_address, period_in_name, span

# GA4 gives the first day and the last on a line each, after translated words. Explorations give a range.
_DAY_LINE = r'"?#.*[:：][^\w\n]*(\d{8})[^\w\n]*'
_DATES = re.compile(rf'^{_DAY_LINE}\n{_DAY_LINE}$|^"?#[^\w\n]*(\d{{8}})-(\d{{8}})\b', re.M)
_TIME_SERIES = re.compile(r"(hour|day|week|month)index|nth(hour|day|week|month)")

#: How to read a label that does not start with a slash.
AS_FOLDER, AS_PATH = "folder", "path"
#: In place of the address of a row that sums a folder.
FOLDER_ROW = "folder"

# The remainder of a folder that has more rows than Matomo keeps, and views tracked without a URL. In other
# languages they are known by the dash, or by having neither a URL nor a segment.
_NO_PAGE = re.compile(r".*/ - [^/]+|(?:.*(?:/| - ))?(?:Others|-1)|/?Page URL not defined")


def is_google_export(lines: Sequence[str]) -> bool:
    return any(re.match(r'"?# -{10}', line) for line in lines[:3])


def period_in_comments(text: str) -> Period | None:
    return span(period_in_name(" ".join(days)) for days in _DATES.findall(text))


def opens_table(cells: Sequence[str], in_export: bool) -> bool:
    """Whether a row that is no comment is a table's header. Outside exports, only a chart's is known."""
    filled = [cell.strip() for cell in cells if not is_missing(cell)]
    if len(filled) < 2 or any(map(is_numeric, filled)) or any(map(is_address, filled)):
        return False
    return in_export or bool(_TIME_SERIES.fullmatch(plain(filled[0])))


def is_grand_total(cells: Sequence[str], width: int, title: int) -> bool:
    """An exploration's total has no page, and its label in a cell beyond the last column."""
    return len(cells) == width + 1 and not cells[title].strip() and cells[-1].strip()[:1].isalpha()


def label_style(labels: Sequence[str], has_urls: bool) -> str | None:
    """None for the report of page titles."""
    labels = [label for label in labels if not _NO_PAGE.fullmatch(label)]
    if has_urls or any(label.startswith("/") for label in labels):
        return AS_FOLDER
    return AS_PATH if sum("/" in label for label in labels) > len(labels) / 4 else None


def address_in_row(label: str, url: str, segment: str | None, is_aggregate: str, style: str | None) -> str:
    """A URL or a path, FOLDER_ROW, or "" for a row of no page in particular.

    `segment` is None in a report that has none.
    """
    if is_aggregate.lower() in ("1", "true"):
        return FOLDER_ROW
    if url.lower().startswith(("http://", "https://")):
        return url
    if not label or segment == "" or _NO_PAGE.fullmatch(label):
        return ""
    if style == AS_FOLDER and "/" not in label:
        return FOLDER_ROW
    return re.sub(r"/index(?=$|\?)", "/", "/" + label.removeprefix("/"))


def joined_label(folder: str, label: str) -> str:
    """The label that a row of a folder's subtable has in a flattened report."""
    return f"/{folder.strip().strip('/')}/{label.strip().removeprefix('/')}"
