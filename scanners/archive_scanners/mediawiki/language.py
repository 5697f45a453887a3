"""What MediaWiki knows of a language and dumps leave out: its names for things, its numbers and its dates."""

import json
import mmap
import re
from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime
from functools import cache, cached_property, lru_cache
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

TABLE = Path(__file__).with_name("languages.tsv")

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
WEEKDAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_HEBREW_MONTHS = [f"hebrew-calendar-m{month}" for month in (*range(1, 13), "6a", "6b")]
#: The units of a duration, in seconds.
INTERVALS = {
    "millennia": 31_556_952_000,
    "centuries": 3_155_695_200,
    "decades": 315_569_520,
    "years": 31_556_952,
    "weeks": 604_800,
    "days": 86_400,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
}
#: MediaWiki's keys of the messages that the table holds as lists.
MESSAGE_LISTS = {
    "months": ["may_long" if month == "may" else month for month in MONTHS],
    "genitive_months": [f"{month}-gen" for month in MONTHS],
    "short_months": [month[:3] for month in MONTHS],
    "weekdays": list(WEEKDAYS),
    "short_weekdays": [day[:3] for day in WEEKDAYS],
    "iranian_months": [f"iranian-calendar-m{month}" for month in range(1, 13)],
    "hijri_months": [f"hijri-calendar-m{month}" for month in range(1, 13)],
    "hebrew_months": _HEBREW_MONTHS,
    "genitive_hebrew_months": [f"{key}-gen" for key in _HEBREW_MONTHS],
    "durations": [f"duration-{unit}" for unit in INTERVALS],
}
SINGLE_MESSAGES = (
    *(f"{kind}-separator" for kind in ("word", "comma", "colon", "semicolon", "pipe")),
    *(
        "and",
        "parentheses",
        "brackets",
        "quotation-marks",
        "ellipsis",
        "percent",
        "mainpage",
        "formatnum-nan",
    ),
)

#: The patterns of endings take quadratic time.
_LONGEST_INFLECTED = 255
_DIGITS = "0123456789"
_MINUS = "\u2212"
_NUMBER = re.compile(r"(-(?=[0-9.]))?(?:([0-9]+)|(?=\.[0-9]))(\.[0-9]*)?([Ee][-+]?[0-9]+)?")


class MagicWord(NamedTuple):
    #: As MediaWiki spells them: "LC:" and "#LANGUAGE:" have their colon, and "if" lacks its "#".
    names: tuple[str, ...]
    case_sensitive: bool


@cache
def _table() -> mmap.mmap:
    with TABLE.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _line_after(position: int) -> bytes:
    table = _table()
    start = table.find(b"\n", position) + 1
    return table[start : table.find(b"\n", start)] or b"\xff"


@lru_cache(maxsize=4096)
def _layers(code: str, part: str) -> tuple[dict[str, Any], ...]:
    """A language's line of the table, then those of its bases. No other line is decoded."""
    head = f"{code}\t{part}\t".encode(errors="replace")
    line = _line_after(bisect_left(range(len(_table()) - 1), head, key=_line_after))
    if not line.startswith(head):
        return () if part == "about" else _layers("en", part)
    base, values = line[len(head) :].decode().split("\t")
    return (json.loads(values), *(_layers(base, part) if base else ()))


@cache
def language_names() -> dict[str, str]:
    """Each language's name for itself, by code."""
    rows = re.findall(rb"\n([a-z0-9-]+)\tabout\t\t(.*)", _table())
    return {code.decode(): json.loads(about)["name"] for code, about in rows}


def wiki_languages() -> list[str]:
    """The codes that start a link between languages. A language that only has an interface is not one."""
    return list(_layers("*", "wikis")[0]["languages"])


def wiki_aliases() -> list[str]:
    """Old prefixes that lead to a language's wiki, as "jp" does, but whose links show in the text."""
    return list(_layers("*", "wikis")[0]["aliases"])


def zone_offsets() -> dict[str, int]:
    """Seconds east of UTC, by a zone's abbreviation in lower case."""
    return _layers("*", "zones")[0]


def _written_out(number: str, places: int | None = None) -> str:
    """With the digits that a float keeps of it, and no exponent. By default it has up to three decimals."""
    from decimal import Decimal

    value = Decimal(repr(float(number)))
    if value.is_infinite():
        return "∞" if places is None else number
    return f"{value:.3f}".rstrip("0").rstrip(".") if places is None else f"{value:.{places}f}"


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self._known = next((each for each in (code, code.partition("-")[0]) if _layers(each, "about")), "en")
        fallbacks = _layers(self._known, "about")[0]["fallbacks"]
        #: The languages whose messages serve where this one has none, ending in English.
        self.fallbacks: tuple[str, ...] = () if code == "en" else (*fallbacks, "en")

    def _newest(self, part: str) -> dict[str, Any]:
        return {key: value for layer in _layers(self._known, part)[::-1] for key, value in layer.items()}

    @cached_property
    def _forms(self) -> dict[str, Any]:
        return self._newest("forms")

    @property
    def is_rtl(self) -> bool:
        return bool(self._forms["rtl"])

    @property
    def has_dotted_i(self) -> bool:
        """Whether the capital of i is İ."""
        return bool(self._forms["dotted_i"])

    @cached_property
    def magic_words(self) -> dict[str, MagicWord]:
        """Variables, parser functions, their keywords and behaviour switches, by MediaWiki's id."""
        cased = set(self._forms["cased_words"])
        words: dict[str, list[str]] = {}
        for layer in _layers(self._known, "words"):
            for id, names in layer.items():
                words.setdefault(id, []).extend(names)
        return {id: MagicWord(tuple(names), id in cased) for id, names in words.items()}

    @cached_property
    def namespace_aliases(self) -> dict[str, int]:
        """Every name of a namespace but those that hold the wiki's own name."""
        layers = _layers(self._known, "namespaces")[::-1]
        return {name: int(id) for layer in layers for id, names in layer.items() for name in names}

    @cached_property
    def namespace_names(self) -> dict[int, str]:
        """The one of those names with which the wiki's own titles start."""
        return {int(id): names[0] for id, names in self._newest("namespaces").items() if names}

    def name(self, code: str, in_language: str | None = None) -> str:
        """Empty if unknown. Like MediaWiki without its CLDR extension, it has only a language's own name."""
        return "".join(about["name"] for about in _layers(code.lower(), "about"))

    @cached_property
    def _messages(self) -> dict[str, Any]:
        messages = self._newest("messages")
        for name, keys in MESSAGE_LISTS.items():
            messages |= zip(keys, messages[name], strict=True)
        return messages

    def message(self, key: str) -> str | None:
        """The wikitext of a message, with $1 for its first parameter. None if it is not in the table."""
        text = self._messages.get(key)
        return text if isinstance(text, str) else None

    def names(self, kind: str) -> list[str]:
        """One of the `MESSAGE_LISTS`, such as "months"."""
        names: list[str] = self._messages[kind]
        return names

    def list_to_text(self, items: Sequence[str]) -> str:
        """Such as "a, b and c"."""
        if len(items) < 2:
            return "".join(items)
        comma, last = self._messages["comma-separator"], self._messages["and"]
        return f"{comma.join(items[:-1])}{last}{self._messages['word-separator']}{items[-1]}"

    def upper(self, text: str) -> str:
        return text.upper()

    def lower(self, text: str) -> str:
        # Python would write a final sigma, which PHP does not.
        return text.replace("Σ", "σ").lower()

    def upper_first(self, text: str) -> str:
        """As for titles: Georgian letters stay, and so does one such as ß, whose capital is two."""
        first = "İ" if text[:1] == "i" and self.has_dotted_i else text[:1].title()
        return first + text[1:] if len(first) == 1 else text

    def lower_first(self, text: str) -> str:
        first = text[:1]
        if self._forms["dotless_i"] and first in ("I", "İ"):
            return ("ı" if first == "I" else "i") + text[1:]
        return first.lower() + text[1:]

    @cached_property
    def _local_digits(self) -> dict[int, int]:
        return str.maketrans(_DIGITS, self._forms["digits"])

    def local_digits(self, text: str) -> str:
        return text if self._forms["digits"] == _DIGITS else text.translate(self._local_digits)

    def format_number(self, text: str, grouped: bool = True) -> str:
        """As {{formatnum:}}, which rewrites each number in a text."""
        if text in self._unusual_numbers:
            return self._unusual_numbers[text]
        if not grouped:
            return _NUMBER.sub(lambda number: self.local_digits(number[0].replace("-", _MINUS)), text)
        if text.startswith("+") and self._normalises and _NUMBER.fullmatch(text, 1) and text[1] != "-":
            text = _written_out(text)
        return _NUMBER.sub(self._grouped, text)

    @cached_property
    def _unusual_numbers(self) -> dict[str, str]:
        return {"INF": "∞", "-INF": f"{_MINUS}∞", "NAN": self._messages["formatnum-nan"]}

    @property
    def _normalises(self) -> bool:
        """Whether +1 and 1e3 are written out. MediaWiki does so only where it groups four digits."""
        return bool(self._forms["shortest_grouped"] == 4)

    def _grouped(self, number: re.Match[str]) -> str:
        sign, whole, fraction, exponent = number.groups("")
        forms = self._forms
        if exponent and (self._normalises or len(whole) >= forms["shortest_grouped"]):
            whole, point, decimals = _written_out(whole + fraction + exponent).partition(".")
            fraction, exponent = point + decimals, ""
        if len(whole) >= forms["shortest_grouped"] and forms["group_sizes"]:
            if len(whole + fraction) > 15:
                rounded, _, decimals = _written_out(whole + fraction, len(fraction[1:])).partition(".")
                whole, fraction = rounded.zfill(len(whole)), fraction[:1] + decimals
            last, size = forms["group_sizes"]
            ends = range(len(whole) - last, 0, -size)
            groups = [whole[max(end - size, 0) : end] for end in reversed(ends)]
            whole = forms["group_separator"].join([*groups, whole[-last:]])
        text: str = sign + whole + fraction.replace(".", forms["decimal_separator"]) + exponent
        return self.local_digits(text.replace("-", _MINUS))

    @cached_property
    def _plain_digits(self) -> dict[int, str]:
        forms = self._forms
        plain = dict(zip(forms["digits"], _DIGITS, strict=True)) | {_MINUS: "-", ",": ""}
        plain |= {forms["group_separator"]: "", forms["decimal_separator"]: "."}
        return {ord(local): text for local, text in plain.items() if local}

    def parse_number(self, text: str) -> str:
        """As {{formatnum:|R}}, which undoes `format_number`."""
        unusual = [plain for plain, local in self._unusual_numbers.items() if local == text]
        return unusual[0] if unusual else text.translate(self._plain_digits)

    def plural(self, number: float | str, forms: Sequence[str]) -> str:
        """The form for a number, in the order of CLDR's rules. One such as "12=a dozen" comes first."""
        from archive_scanners.mediawiki.plurals import choose_form

        return choose_form(number, forms, self._forms["plurals"])

    def gender(self, gender: str, forms: Sequence[str]) -> str:
        """The forms are male, female and unknown, and the first stands in for a missing last."""
        if gender == "female":
            return "".join(forms[:2][-1:])
        return forms[2] if gender != "male" and len(forms) > 2 else "".join(forms[:1])

    def grammar(self, word: str, case: str) -> str:
        """The word as it is, unless the language has a table of endings for this case."""
        cases = self._forms["grammar"]
        rules = cases.get(case, ())
        for pattern, replacement in cases[rules] if isinstance(rules, str) else rules:
            if len(word) <= _LONGEST_INFLECTED and re.search(pattern, word):
                return re.sub(pattern, re.sub(r"\$(\d)", r"\\g<\1>", replacement), word)
        return word

    def format_date(self, format: str, moment: datetime) -> str:
        """As {{#time:}}. A moment without a zone is in UTC."""
        from archive_scanners.mediawiki.dates import format_date

        return format_date(self, format, moment)

    def duration_intervals(self, seconds: float, units: Sequence[str] = ()) -> dict[str, int]:
        """How many of each unit a duration holds, leaving out those of which it has none."""
        seconds = seconds if isfinite(seconds) else 0
        chosen = [unit for unit in INTERVALS if (unit in units if units else unit != "weeks")]
        counts: dict[str, int] = {}
        for unit in chosen:
            count, rest = divmod(seconds, INTERVALS[unit])
            if count > 0 or (unit == chosen[-1] and not counts):
                counts[unit], seconds = int(count), rest
        return counts

    def format_duration(self, seconds: float, units: Sequence[str] = ()) -> str:
        """Such as "1 hour and 5 minutes"."""
        counts = self.duration_intervals(seconds, units)
        parts = [self._counted(f"duration-{unit}", count) for unit, count in counts.items()]
        is_chinese = any(code.startswith("zh") for code in (self.code, *self.fallbacks))
        return "".join(parts) if is_chinese else self.list_to_text(parts)

    def _counted(self, key: str, count: int) -> str:
        text = re.sub(
            r"(?i)\{\{\s*PLURAL:\s*\$1\s*\|(.*?)\}\}",
            lambda call: self.plural(count, [form.strip() for form in call[1].split("|")]),
            self._messages[key],
        )
        return text.replace("$1", self.format_number(str(count)))


@lru_cache(maxsize=256)
def language(code: str | None) -> Language:
    """A code that is not known has the forms of its first part, as "de" of "de-li", or else of English."""
    return Language((code or "en").lower())


def redirect_words(code: str | None) -> list[str]:
    """The words that start a redirect; those of every language when the wiki's is unknown."""
    if code:
        return list(language(code).magic_words["redirect"].names)
    lists = re.findall(rb'"redirect":(\[.*?"\])', _table())
    return [word for words in lists for word in json.loads(words)]
