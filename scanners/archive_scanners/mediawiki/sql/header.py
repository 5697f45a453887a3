"""What the start of a SQL dump says: its table, the columns, and the wiki."""

import re
from dataclasses import dataclass
from pathlib import Path

from archive_scanners.errors import REFETCH, BadInput, NothingToIndex
from archive_scanners.io import read_head

HEAD_BYTES = 64 << 10
#: For each table that is read, the sets of columns of which it must have one.
NEEDED_COLUMNS = {
    "page": [{"page_id", "page_namespace", "page_title", "page_is_redirect"}],
    "redirect": [{"rd_from", "rd_namespace", "rd_title"}],
    "pagelinks": [{"pl_from", "pl_namespace", "pl_title"}, {"pl_from", "pl_target_id"}],
    "linktarget": [{"lt_id", "lt_namespace", "lt_title"}],
    "categorylinks": [{"cl_from", "cl_to"}, {"cl_from", "cl_target_id"}],
    "page_props": [{"pp_page", "pp_propname", "pp_value"}],
}
_INSTEAD = (
    "Download the wiki's pages-articles XML dump, or its tables page, redirect, pagelinks and linktarget. "
    "The tables categorylinks and page_props are read too."
)
_USUAL_NAME = re.compile(rf"\b({'|'.join(NEEDED_COLUMNS)})\.sql(?:\.gz)?$")
_OPENING = re.compile(r"\s*(?:--\s|/\*M?!|(?:DROP|CREATE) TABLE |INSERT INTO )")
_PROGRAM = re.compile(r"^-- (?:MySQL|MariaDB) dump", re.MULTILINE)
_CREATE = re.compile(r"^CREATE TABLE (?:IF NOT EXISTS )?`?(\w+)`? *\((?:(.*?)\)[^()]*;)?", re.M | re.DOTALL)
_COLUMN = re.compile(r"(?:^|,)\s*`(\w+)`\s+[a-zA-Z]")


@dataclass(frozen=True)
class Header:
    #: One of NEEDED_COLUMNS.
    table: str
    #: The same with the prefix that a wiki may give all its tables.
    stored_name: str
    columns: tuple[str, ...]
    dbname: str | None
    #: Whether mysqldump signed it, and so also wrote a closing line.
    is_signed: bool

    @property
    def has_titles(self) -> bool:
        """Whether a table of links names its targets."""
        return not {"pl_title", "cl_to"}.isdisjoint(self.columns)

    @property
    def has_target_ids(self) -> bool:
        """Whether it refers to `linktarget`. While a wiki migrates, both are true."""
        return not {"pl_target_id", "cl_target_id"}.isdisjoint(self.columns)


def read_header(path: Path) -> Header | None:
    """None for a file that is no SQL."""
    try:
        text = read_head(path, HEAD_BYTES).decode(errors="replace").removeprefix("\ufeff")
    except BadInput:
        return None
    if not _OPENING.match(text):
        # In a folder it would be passed over, and the index would lack the table without a word.
        if (named := _USUAL_NAME.search(path.name)) and re.match(r"(?i)\s*(?:$|<(?:!doctype )?html)", text):
            cause = f"it is {'a web page' if text.strip() else 'empty'}, and not the table {named[1]}"
            raise BadInput(path, cause, REFETCH)
        return None
    create, is_signed = _CREATE.search(text), bool(_PROGRAM.search(text))
    if not create or create[2] is None:
        if insert := re.search(r"^INSERT INTO `?(\w+)", text, re.MULTILINE):
            cause = f"it has rows of the SQL table {insert[1]}, but no CREATE TABLE to name their columns"
            raise BadInput(path, cause, "Give the whole dump of the table.")
        if create or is_signed or text.startswith("/*M!"):
            raise BadInput(path, "this SQL dump is cut short before its columns", REFETCH)
        return None
    name, columns = create[1], tuple(_COLUMN.findall(create[2]))
    table = next((each for each in NEEDED_COLUMNS if f"_{name}".endswith(f"_{each}")), None)
    lacking = min((each.difference(columns) for each in NEEDED_COLUMNS[table]), key=len) if table else set()
    if not table or (lacking and name != table):
        raise NothingToIndex(path, f"it is the SQL table {name}, which is not read", _INSTEAD)
    if lacking:
        cause = f"its table {table} lacks the columns {', '.join(sorted(lacking))}"
        raise BadInput(path, cause, "Give the table as MediaWiki stores it.")
    database = re.search(r"^-- Host: .*Database: (\S+)", text[: create.start()], re.MULTILINE)
    database = database or re.match(r"(\w+)-(?:\d{8}|latest)-", path.name)
    return Header(table, name, columns, database[1] if database else None, is_signed)
