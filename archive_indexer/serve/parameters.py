"""The parameters of the routes. One declaration checks a value, states its limits and describes it."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from archive_indexer.errors import UsageError
from archive_indexer.store.layout import is_unicode

_TRUTHS = {"true": True, "1": True, "on": True, "false": False, "0": False, "off": False}


class BadParameter(UsageError):
    """Becomes a 400."""

    def __init__(self, name: str, fault: str) -> None:
        super().__init__(name, fault)
        self.name, self.fault = name, fault

    def __str__(self) -> str:
        return f"The parameter {self.name} {self.fault}."


@dataclass(frozen=True)
class Parameter(ABC):
    name: str
    description: str

    @abstractmethod
    def schema(self) -> dict[str, Any]:
        """Its values, in JSON Schema."""

    @abstractmethod
    def parse(self, text: str) -> Any: ...

    def absent(self) -> Any:
        return self.schema().get("default")

    def value(self, texts: list[str]) -> Any:
        if len(texts) > 1:
            raise BadParameter(self.name, f"is given {len(texts)} times, but takes one value")
        return self.parse(texts[0]) if texts else self.absent()


@dataclass(frozen=True)
class Text(Parameter):
    longest: int
    required: bool = False

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "minLength": 1, "maxLength": self.longest}

    def parse(self, text: str) -> str:
        if len(text) > self.longest:
            raise BadParameter(self.name, f"has {len(text):,} characters, and the limit is {self.longest:,}")
        return text

    def absent(self) -> None:
        if self.required:
            raise BadParameter(self.name, "is required")


@dataclass(frozen=True)
class Texts(Text):
    """May be repeated, and gives a list, or None."""

    most: int = 20

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": super().schema(), "maxItems": self.most}

    def value(self, texts: list[str]) -> list[str] | None:
        if len(texts) > self.most:
            raise BadParameter(self.name, f"is given {len(texts):,} times, and the limit is {self.most}")
        return [self.parse(text) for text in texts] or None


@dataclass(frozen=True)
class Number(Parameter):
    default: int
    least: int
    most: int

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least, "maximum": self.most, "default": self.default}

    def parse(self, text: str) -> int:
        if not (re.fullmatch("[0-9]{1,18}", text) and self.least <= int(text) <= self.most):
            raise BadParameter(self.name, f"must be a whole number from {self.least} to {self.most}")
        return int(text)


@dataclass(frozen=True)
class Flag(Parameter):
    def schema(self) -> dict[str, Any]:
        return {"type": "boolean", "default": False}

    def parse(self, text: str) -> bool:
        if text.lower() not in _TRUTHS:
            raise BadParameter(self.name, "must be true or false")
        return _TRUTHS[text.lower()]


QUERY = Text("q", "The query, in the syntax of the command `search`.", 1000, required=True)
KEY = Text("key", "A page's key. Its title, an alias or its URL will do too.", 8192, required=True)
N = Number("n", "How many hits to give.", 10, 0, 100)
#: A query ranks this many pages for each of its alternatives, of which it may have hundreds.
OFFSET = Number("offset", "How many of the best hits to pass over.", 0, 0, 1000)
HOST = Text("host", "Only pages of this host, as with `site:` in the query.", 300)
CATEGORY = Texts("category", "Only pages in any of these categories.", 500)
CATEGORY_DEPTH = Number("category_depth", "Levels of subcategories to add to `category`.", 0, 0, 10)
ALL = Flag("all", "Require every word.")
EXACT = Flag("exact", "Take words as they are typed, without stems or corrections.")
KEEP_DUPLICATES = Flag("keep_duplicates", "Show every copy of a page.")
EXPLAIN = Flag("explain", "Add the parts of each hit's score.")


def read(request: web.Request, *parameters: Parameter, strict: bool = False) -> dict[str, Any]:
    """Each parameter's value, by its name. Raises `BadParameter`.

    A form sends its empty fields and links gain trackers, so only `strict` refuses blank and unknown ones.
    """
    given: dict[str, list[str]] = {each.name: [] for each in parameters}
    # aiohttp's own parser would replace bytes that are not UTF-8.
    pairs = parse_qsl(request.rel_url.raw_query_string, keep_blank_values=True, errors="surrogateescape")
    for name, text in pairs:
        if name not in given:
            if strict:
                shown = name[:50].encode(errors="replace").decode()
                raise BadParameter(shown, f"is unknown. This route takes {', '.join(given) or 'none'}")
        elif not is_unicode(text):
            raise BadParameter(name, "is not valid UTF-8")
        elif text.strip():
            given[name].append(text)
        elif strict:
            raise BadParameter(name, "is empty")
    return {each.name: each.value(given[each.name]) for each in parameters}
