"""The steps of the search tables that sort and join. Tokenising happens between them, elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.links import ANCHOR_FILES
from archive_ranking.ranges import each_range
from archive_ranking.resolve import COPIES, DOCS, expose_resolved
from archive_ranking.schema import new_part, table_files

SQL = Script(__file__)

#: doc_id, field, text, language: the titles (0), aliases (1) and anchors (2) of one range of pages, in order.
NAME_FILES = "names-*.parquet"
#: About this many names, or pages, are sorted at once and make one file.
RANGE_ROWS = 500_000
#: About this many words are grouped at once.
RANGE_WORDS = 1_500_000
#: doc_id, source_doc, language: the pages in order, each with the candidate that holds its text.
TEXT_SOURCES = "text_sources.parquet"


@dataclass(frozen=True)
class TextSources:
    #: Per range: a checksum of its rows, or None if it has none.
    checksums: list[str | None]


def list_names(db: Database, resolved: Path, links: Path, out: Path) -> None:
    """Write NAME_FILES and the table `search_docs`."""
    with db.step():
        db.expose("docs", [resolved / DOCS])
        db.expose("redirects", table_files(resolved, "redirects"))
        db.expose("anchors", sorted(links.glob(ANCHOR_FILES)))
        [(pages, names)] = db.execute(SQL["all_names"])
        for part in each_range(db, "addresses", pages, RANGE_ROWS):
            db.execute(SQL["docs_write"], path=new_part(out, "search_docs", part))
        if names <= RANGE_ROWS:
            db.execute(SQL["sources_write"], path=_name_file(out, 0))
        else:
            from archive_ranking.text_sort import write_name_ranges

            write_name_ranges(db, RANGE_ROWS, partial(_name_file, out))


def _name_file(out: Path, number: int) -> Path:
    return out / NAME_FILES.replace("*", f"{number:05}")


def list_text_sources(db: Database, resolved: Path, ends: Sequence[int], out: Path) -> TextSources:
    """Write TEXT_SOURCES. `ends` are the ascending bounds, exclusive, of consecutive ranges of doc ids."""
    with db.step():
        expose_resolved(db, resolved, DOCS, COPIES)
        found = dict(db.execute(SQL["text_sources"], ends=list(ends), path=out / TEXT_SOURCES))
    # Of ranges with the same end, all but the first are empty.
    return TextSources([found.pop(end, None) for end in ends])


def write_names(
    db: Database,
    folded: Sequence[Path],
    loose: Sequence[Path],
    text_lengths: Sequence[Path],
    name_lengths: Sequence[Path],
    out: Path,
    infobox_lengths: Sequence[Path] = (),
) -> None:
    """Write the tables `search_names`, `search_loose_names` and `search_lengths`."""
    with db.step():
        db.expose("folded", folded)
        db.expose("loose", loose)
        db.expose("text_lengths", text_lengths)
        db.expose("name_lengths", name_lengths)
        _expose_any(db, "infobox_lengths", infobox_lengths, SQL["no_infobox_lengths"])
        db.execute(SQL["names_write"], path=new_part(out, "search_names"))
        db.execute(SQL["lengths_write"], path=new_part(out, "search_lengths"))
        db.execute(SQL["loose_names_write"], path=new_part(out, "search_loose_names"))


def write_words(
    db: Database,
    of_texts: Sequence[Path],
    of_names: Sequence[Path],
    out: Path,
    of_infoboxes: Sequence[Path] = (),
) -> None:
    """Write the table `search_words`."""
    with db.step(), db.scratch() as scratch:
        db.expose("text_words", of_texts)
        db.expose("name_words", of_names)
        _expose_any(db, "infobox_words", of_infoboxes, SQL["no_infobox_words"])
        words, files = db.count(SQL["words"]), []
        for number in each_range(db, "all_words", words, RANGE_WORDS):
            db.execute(SQL["words_merge"])
            if words > RANGE_WORDS:
                files.append(scratch / f"words-{number}.parquet")
                db.execute("COPY words TO $path (FORMAT parquet)", path=files[-1])
        if files:
            db.expose("words", files)
        db.execute(SQL["words_write"], path=new_part(out, "search_words"))


def _expose_any(db: Database, view: str, files: Sequence[Path], if_none: str) -> None:
    if files:
        db.expose(view, files)
    else:
        db.execute(if_none)
