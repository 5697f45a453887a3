"""Words that MediaWiki knows in each language and that dumps do not list."""

from functools import cache
from pathlib import Path

from archive_scanners.mediawiki.site import CATEGORY, FILE, MEDIA, TEMPLATE

ALIAS_COLUMNS = (MEDIA, FILE, TEMPLATE, CATEGORY)


@cache
def _rows() -> dict[str, list[str]]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    cells = (line.split("\t") for line in lines if not line.startswith("#"))
    return {code: words for code, *words in cells}


def _words(language: str | None, column: int) -> list[str]:
    code = (language or "").lower()
    row = _rows().get(code) or _rows().get(code.partition("-")[0], [])
    return [word for cell in row[column : column + 1] for word in cell.split("|") if word]


def language_codes() -> list[str]:
    return list(_rows())


def namespace_aliases(language: str | None) -> dict[str, int]:
    return {word: id for column, id in enumerate(ALIAS_COLUMNS) for word in _words(language, column)}


def redirect_words(language: str | None) -> list[str]:
    """The words that start a redirect; those of every language when the wiki's is unknown."""
    languages = [language] if language else language_codes()
    return ["#REDIRECT", *(word for code in languages for word in _words(code, len(ALIAS_COLUMNS)))]
