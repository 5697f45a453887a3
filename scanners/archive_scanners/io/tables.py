"""The one reader of tables as people type and save them: delimiters, quotes, headings and numbers.

The `csv` module drops the quotes of `"Weird Al" Yankovic`, and lets one unpaired quote swallow the rows
after it. Here a quote has a meaning only where it encloses a whole cell. Each kind of file says what
its headings and its rows look like, and the rest is the same for all.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from archive_scanners.errors import BadInput

DELIMITERS = ("\t", ";", ",", "|")
#: Two columns that white space parts, after the title or before it, as `uniq -c` prints.
LAST_SPACE, FIRST_SPACE = "last space", "first space"
MAX_LINES_IN_CELL = 50
#: The score of a row that is a header beyond doubt. A weaker one counts only above all rows.
SURE = 2
#: Leaves room to add many such counts in 64 bits.
MAX_DIGITS = 15

#: A row's line number and cells.
Record = tuple[int, list[str]]
RowTest = Callable[[list[str]], bool]

_GROUPED_AFTER_SPACE = re.compile(r" \d{1,3}(,\d{3})+$")
_NUMERIC = re.compile(r"[-+−]?\d[\d.,'’_\s]*(?:[eE][-+]?\d+)?")
_MISSING = re.compile(r"[-–—:?]*|n/?a|n\.a\.|nan|null|none|\\n|#[a-z/0]+[!?]?", re.IGNORECASE)
_NUMBER = re.compile(
    r"\+?(?P<whole>\d+|[1-9]\d{0,2}(?P<group>[.,'’_ ])(?:\d{2,3}(?P=group))*\d{3})"
    r"(?:(?P<mark>[.,])(?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d{1,2}))?",
    re.ASCII,
)
_THREE_PLACES = re.compile(r"\+?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Dialect:
    delimiter: str = "\t"
    #: False where quotes are only ever part of a title.
    quoting: bool = True


class Header(NamedTuple):
    delimiter: str
    #: For a table without a header, the line before its first row.
    line: int
    names: list[str]


def records(lines: Iterable[str], dialect: Dialect, first_line: int = 1) -> Iterator[Record]:
    """Each row's line number and cells. Lines come without their ends."""
    delimiter = dialect.delimiter
    numbered = enumerate(lines, first_line)
    if len(delimiter) > 1:
        yield from ((number, _split_at_space(line, delimiter)) for number, line in numbered)
        return
    ahead: deque[tuple[int, str]] = deque()
    while entry := ahead.popleft() if ahead else next(numbered, None):
        number, line = entry
        if '"' not in line or not dialect.quoting:
            yield number, line.split(delimiter)
            continue
        if line.count('"') % 2:
            ahead.extend(islice(numbered, MAX_LINES_IN_CELL - len(ahead)))
            line = _with_continuation(line, ahead, delimiter)
        yield number, _split_quoted(line, delimiter)


def list_rows(path: Path, lines: Sequence[str], header: Header) -> Iterator[Record]:
    """The filled rows below a header, trimmed. A quote that is never closed is a fault.

    Between tabs the quotes stay, since few programs add any and a title or a phrase has its own.
    """
    delimiter = header.delimiter
    for place, cells in records(islice(lines, header.line, None), Dialect(delimiter, delimiter != "\t")):
        number = header.line + place
        if delimiter != "\t" and lines[number - 1].count('"') % 2 and "\n" not in "".join(cells):
            _refuse_open_quote(path, lines, number, delimiter)
        if any(cells := [cell.strip() for cell in cells]):
            yield number, cells


def _refuse_open_quote(path: Path, lines: Sequence[str], number: int, delimiter: str) -> None:
    found = _cell_pattern(delimiter).findall(delimiter + lines[number - 1])
    if any(bare.lstrip().startswith('"') and bare.count('"') % 2 for _, _, bare in found):
        last = min(len(lines) - (not lines[-1]), number + MAX_LINES_IN_CELL)
        where = f"line {number} to line {last}" if last > number else f"line {number}"
        cause = "this is not valid CSV (a quotation mark is opened and never closed)"
        raise BadInput(path, cause, "Close it, or save the file with tabs between its cells.", where)


def unquoted(cell: str) -> str | None:
    """What a cell holds, if it is all in quotes."""
    found = re.fullmatch(r'"((?:[^"]|"")*)"', cell)
    return found[1].replace('""', '"') if found else None


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    # Quotes within quotes are doubled, or else follow a backslash as Spark writes them.
    quoted = r' *"(?:((?:[^"]|"")*+)"|((?:[^"\\]|\\.)*+)") *'
    return re.compile(rf"{mark}(?:{quoted}(?={mark}|\Z)|([^{mark}]*))")


def _split_quoted(line: str, delimiter: str) -> list[str]:
    # The leading delimiter lets the first cell match like any other.
    return [
        plain or doubled.replace('""', '"') or escaped.replace('\\"', '"')
        for doubled, escaped, plain in _cell_pattern(delimiter).findall(delimiter + line)
    ]


def _with_continuation(line: str, ahead: deque[tuple[int, str]], delimiter: str) -> str:
    """The line joined to those that its open quote runs over, which are taken out of `ahead`."""
    if not any(cell.lstrip().startswith('"') for cell in line.split(delimiter)):
        return line
    joined = line
    for taken, (_, following) in enumerate(ahead, 1):
        joined += "\n" + following
        if joined.count('"') % 2:
            continue
        cells = _split_quoted(joined, delimiter)
        two_rows = is_data(line.split(delimiter)) and is_data(following.split(delimiter))
        if two_rows or sum(cell.count("\n") for cell in cells if not cell.count('"') % 2) != taken:
            return line
        for _ in range(taken):
            ahead.popleft()
        return joined
    return line


def _split_at_space(line: str, delimiter: str) -> list[str]:
    cells = line.strip().rsplit(None, 1) if delimiter == LAST_SPACE else line.strip().split(None, 1)
    return [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells] or [""]


def find_dialect(
    lines: Sequence[str], is_row: RowTest, delimiters: Sequence[str] = DELIMITERS, share: float = 1
) -> Dialect:
    """The delimiter that a `sep=` line declares, else the likeliest under which most lines are rows.

    An earlier one of `delimiters` needs only this `share` of the rows that the best one gives.
    """
    if declared := _declared(lines):
        return Dialect(declared)
    # "Apollo 13,456" speaks as much for spaces as for commas.
    telling = [line for line in lines if not _GROUPED_AFTER_SPACE.search(line)]
    for sample in (telling[:200], lines[:200]):
        scores = {d: sum(is_row(cells) for _, cells in records(sample, Dialect(d))) for d in delimiters}
        if best := max(scores.values()):
            delimiter = next(
                d for d, score in scores.items() if score >= best * (share if len(d) == 1 else 1)
            )
            return Dialect(delimiter, quoting=delimiter != "\t" or not _has_bare_quotes(lines))
    return Dialect(max(DELIMITERS, key=lambda d: sum(d in line for line in lines)))


def _declared(lines: Sequence[str]) -> str | None:
    found = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE) if lines else None
    return found[1] if found else None


def _has_bare_quotes(lines: Sequence[str]) -> bool:
    """Whether the writer leaves quotes as they are, so that "Heroes" is a title with quotes in it."""
    cells = [cell.strip() for line in lines for cell in line.split("\t") if '"' in cell]
    bare = any(cell.count('"') % 2 == 0 and not cell[0] == cell[-1] == '"' for cell in cells)
    return bare and not any('""' in cell or '\\"' in cell for cell in cells)


def find_header(
    rows: Iterable[Record], score: Callable[[list[str]], int], is_row: RowTest, max_rows_above: int = 0
) -> Record | None:
    """The row with the best score among those above the data, which may be titles, notes and comments."""
    best, best_score, rows_above = None, 0, 0
    for number, cells in rows:
        found = score(cells)
        if found < SURE and is_comment(cells):
            continue
        if is_row(cells):
            rows_above += 1
            if rows_above > max_rows_above or best_score >= SURE:
                break
        elif (found > best_score or not best_score) and (
            found >= SURE or (filled(cells) > 1 and not rows_above)
        ):
            best, best_score = (number, cells), found
    return best


def find_headed_table(
    lines: Sequence[str], score: Callable[[str, list[str]], int], is_row: RowTest
) -> Header | None:
    """The surest header under any delimiter, which `score` is given before the cells."""
    found = []
    for delimiter in filter(None, (_declared(lines), *DELIMITERS)):
        header = find_header(records(lines, Dialect(delimiter)), partial(score, delimiter), is_row)
        if header and (sureness := score(delimiter, header[1])) >= SURE:
            names = [cell.strip() for cell in header[1]]
            found.append(((sureness, -header[0]), Header(delimiter, header[0], names)))
    return max(found, key=lambda each: each[0])[1] if found else None


def plain(name: str) -> str:
    """A name without case, spaces and punctuation."""
    return re.sub(r"[^\w%]|_", "", name.casefold()) or name.strip()


def matching(
    names: Sequence[str], patterns: Sequence[re.Pattern[str]], spelling: Callable[[str], str] = plain
) -> list[int]:
    """The positions of the names that fit the first pattern which any fits."""
    spelt = [spelling(name.strip()) for name in names]
    for pattern in patterns:
        if found := [index for index, name in enumerate(spelt) if pattern.fullmatch(name)]:
            return found
    return []


def filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def is_comment(cells: list[str]) -> bool:
    """No title starts with #, but a rank such as #1 and a spreadsheet's #N/A do."""
    return cells[0].startswith("#") and not re.fullmatch(r"#(\d+|[A-Z/0]+[!?]?)", cells[0])


def is_data(cells: list[str]) -> bool:
    """Whether a row has a number beside something else."""
    return filled(cells) > 1 and any(map(is_numeric, cells))


def is_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, be it a valid count or not."""
    return cell.isdecimal() or bool(_NUMERIC.fullmatch(cell.strip()))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell.strip()))


def parse_count(cell: str, decimal: str | None = None) -> int | None:
    """The whole number in a cell, else None. Views are whole, so 1.234 is 1234 unless `decimal` is "."."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if (grouped := _THREE_PLACES.fullmatch(cell)) and grouped[1] != decimal:
        return int(cell.replace(grouped[1], ""))
    parts = _NUMBER.fullmatch(cell) if len(cell) < 4 * MAX_DIGITS else None
    if not parts or (parts["group"] and parts["group"] in (parts["mark"], decimal)):
        return None
    if decimal and parts["mark"] not in (None, decimal):
        return None
    whole = re.sub(r"\D", "", parts["whole"])
    value = Decimal(f"{whole}.{parts['fraction'] or 0}e{parts['exponent'] or 0}")
    rounded = value.to_integral_value(ROUND_HALF_UP)
    return int(rounded) if (decimal or rounded == value) and rounded < 10**MAX_DIGITS else None


def mark_before_three_zeros(cells: Sequence[str]) -> str | None:
    """The mark, where every cell ends like 12.000: three decimal places, or else round thousands."""
    endings = {cell.strip()[-4:] for cell in cells if is_numeric(cell)}
    return endings.pop()[0] if endings in ({".000"}, {",000"}) else None
