"""What the `mw` library asks of the wiki and of Python. Each function answers the request of its name."""

import hashlib
import json
import re
import unicodedata
import zlib
from decimal import Decimal
from html.entities import html5
from typing import Any

from archive_scanners.mediawiki import prefixes
from archive_scanners.mediawiki.expansion import expressions
from archive_scanners.mediawiki.expansion.lua.jobs import INTEGER, Job, Refusal, lua_key, request
from archive_scanners.mediawiki.expansion.times import parse_time
from archive_scanners.mediawiki.expansion.wiki import MEDIAWIKI, MODULE, Title, Wiki
from archive_scanners.mediawiki.language import Language, language, language_names

DEEPEST_JSON, LONGEST_DATE_FORMAT = 200, 6000
#: The cost of reading a title, and of looking a page up, whether or not a cache spares that.
TITLE_UNITS, LOOKUP_UNITS = 50, 20
#: Normalising takes time by the square of the number of combining marks in a row.
_MARKS = re.compile(r"[^\x00-\u02ff\w]+")
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[]}])', re.DOTALL)
_HASHES = ("adler32", "crc32b", "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3-256", "sha3-512")


def _fields(wiki: Wiki, title: Title | None) -> tuple[Any, ...] | None:
    """The arguments of `from_answer` in title.lua."""
    if title is None:
        return None
    namespace, text, fragment, interwiki, key = title
    # Lua's numbers have too few bits for a key.
    return *_namespace_fields(wiki, namespace), text, wiki.prefixed(title), fragment, interwiki, str(key)


def _namespace_fields(wiki: Wiki, namespace: int) -> tuple[int, str, bool]:
    return namespace, wiki.namespace_name(namespace).replace(" ", "_"), wiki.has_subpages(namespace)


@request
def _title(job: Job, text: str, namespace: int) -> tuple[Any, ...] | None:
    job.units += TITLE_UNITS
    return _fields(job.wiki, job.wiki.title(text, namespace))


@request
def _make_title(job: Job, namespace: int, text: str, fragment: str, interwiki: str) -> Any:
    parts = interwiki, job.wiki.namespace_name(namespace), text + (f"#{fragment}" if fragment else "")
    return _title(job, ":".join([*filter(None, parts[:2]), parts[2]]), 0)


@request
def _current_namespace(job: Job) -> tuple[int, str, bool]:
    return _namespace_fields(job.wiki, job.wiki.current_namespace())


@request
def _current_title(job: Job) -> tuple[Any, ...] | None:
    return _fields(job.wiki, job.wiki.current_title())


@request
def _page(job: Job, key: str, fact: str) -> Any:
    job.units += LOOKUP_UNITS
    wiki, title = job.wiki, Title(0, "", "", "", int(key))
    match fact:
        case "exists":
            return wiki.exists(title)
        case "id":
            return wiki.page_id(title) or 0
        case "isRedirect":
            return wiki.is_redirect(title)
        case "redirectTarget":
            return _fields(wiki, wiki.redirect_target(title))
    source = wiki.source(title)
    return source and source.rstrip()


@request
def _url(job: Job, kind: str, name: str, query: str | None = None) -> str | None:
    job.units += TITLE_UNITS
    wiki = job.wiki
    title = wiki.title(name)
    if title is None:
        return None
    address = wiki.local_url(title, query or "")
    fragment = f"#{title.fragment.replace(' ', '_')}" if title.fragment else ""
    server = wiki.server if kind == "canonical" else _relative_server(wiki)
    return address if kind == "local" else server + address + fragment


def _relative_server(wiki: Wiki) -> str:
    """Wikimedia's wikis name themselves without a scheme."""
    return wiki.server.partition(":")[2] if prefixes.wikimedia_project(wiki.site) else wiki.server


@request
def _namespace_id(job: Job, name: str) -> int | None:
    if INTEGER.fullmatch(name):
        return int(name) if int(name) in job.wiki.namespaces else None
    return job.wiki.namespace_id(name)


@request
def _site(job: Job) -> dict[str, Any]:
    wiki = job.wiki
    english = {id: name for name, id in reversed(prefixes.ENGLISH_NAMESPACES.items())}
    english |= {MODULE: "Module", MODULE + 1: "Module talk"}
    cased = {each.id for each in wiki.site.namespaces if each.case_sensitive}
    known = prefixes.ENGLISH_NAMESPACES | wiki.language.namespace_aliases
    aliases = {name.replace("_", " "): id for name, id in known.items()}
    namespaces = [
        {
            "id": id,
            "name": name,
            "canonicalName": english.get(id, name),
            "hasSubpages": wiki.has_subpages(id),
            "isCapitalized": id not in cased,
            "aliases": [
                each for each in aliases if aliases[each] == id and each not in (name, english.get(id))
            ],
        }
        for id, name in wiki.namespaces.items()
    ]
    return {
        "server": _relative_server(wiki),
        "siteName": wiki.namespace_name(4),
        "wikiId": wiki.site.dbname or "",
        "namespaces": namespaces,
    }


@request
def _interwikis(job: Job) -> list[str]:
    job.units += 500
    meanings = prefixes.prefix_meanings(job.wiki.site)
    return sorted(name for name in meanings if meanings[name] in (prefixes.LANGUAGE, prefixes.INTERWIKI))


def _language(job: Job, code: str | None) -> Language:
    if code in (None, job.wiki.language.code):
        return job.wiki.language
    job.units += 50
    return language(code if code in language_names() else (code or "").partition("-")[0][:20])


@request
def _content_language(job: Job) -> str:
    return job.wiki.language.code


@request
def _language_name(job: Job, code: str, in_language: str | None = None) -> str:
    job.units += 10
    return job.wiki.language.name(code[:50], in_language)


@request
def _language_names(job: Job) -> list[str]:
    """Codes and names in turn."""
    job.units += 500
    return [text for pair in language_names().items() for text in pair]


@request
def _fallbacks(job: Job, code: str) -> list[str]:
    return list(_language(job, code).fallbacks)


@request
def _is_rtl(job: Job, code: str) -> bool:
    return _language(job, code).is_rtl


@request
def _change_case(job: Job, code: str | None, how: str, text: str) -> Any:
    return getattr(_language(job, code), how)(text)


@request
def _format_number(job: Job, code: str, number: float, is_grouped: bool) -> str:
    job.units += 5
    if number % 1 == 0 and abs(number) <= 2**53:
        text = str(int(number))
    else:
        # As in MediaWiki, what PHP would write with a negative exponent is rounded away.
        text = f"{Decimal(f'{number:.14g}'):f}" if abs(number) >= 1e-4 else "0"
    return _language(job, code).format_number(text, is_grouped)


@request
def _parse_number(job: Job, code: str, text: str) -> str:
    return _language(job, code).parse_number(text)


@request
def _format_date(job: Job, code: str, format: str, time: str) -> str:
    job.units += 30 + 3 * len(format) + len(time)
    if len(format) > LONGEST_DATE_FORMAT:
        raise Refusal("bad argument #1 to 'formatDate' (the format is too long)")
    try:
        moment = parse_time(time, job.wiki.now)
    except ValueError:
        raise Refusal(f"bad argument #2 to 'formatDate': invalid timestamp '{time}'") from None
    return _language(job, code).format_date(format, moment)


@request
def _format_duration(job: Job, code: str, seconds: float, units: list[str]) -> str:
    job.units += 50
    return _language(job, code).format_duration(seconds, units)


@request
def _duration_intervals(job: Job, seconds: float, units: list[str]) -> dict[str, int]:
    return job.wiki.language.duration_intervals(seconds, units)


@request
def _plural(job: Job, code: str, number: float, forms: list[str]) -> str:
    job.units += 10
    return _language(job, code).plural(number, forms)


@request
def _grammar(job: Job, code: str, word: str, case: str) -> str:
    job.units += 20
    return _language(job, code).grammar(word, case)


@request
def _message(job: Job, key: str, code: str | None = None, is_built_in: bool = False) -> str | None:
    job.units += TITLE_UNITS + LOOKUP_UNITS
    wiki, chosen = job.wiki, _language(job, code)
    name = key if chosen is wiki.language else f"{key}/{code}"
    title = None if is_built_in else wiki.title_in(MEDIAWIKI, name)
    text = wiki.source(title) if title else None
    if text is None:
        return chosen.message(chosen.lower_first(key.replace(" ", "_")))
    return re.sub("&#32;|&nbsp;|&#160;", lambda space: " " if "32" in space[0] else "\xa0", text.rstrip())


@request
def _now(job: Job) -> int:
    return int(job.wiki.now().timestamp())


@request
def _expression(job: Job, text: str) -> str:
    job.units += 5 + len(text)
    try:
        return expressions.evaluate(text)
    except expressions.ExpressionError as error:
        raise Refusal(str(error)) from None


@request
def _length(job: Job, text: str) -> int | bool:
    """False unless the text came as UTF-8."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return len(text)


@request
def _normalise(job: Job, form: Any, text: str) -> str:
    longest = max(map(len, _MARKS.findall(text)), default=0)
    job.units += len(text) * (50 + longest) // 200
    if longest > 1000:
        raise Refusal("too many combining marks in a row")
    return unicodedata.normalize(form, text)


@request
def _entity(job: Job, name: str) -> str | None:
    return html5.get(f"{name};")


@request
def _hash_names(job: Job) -> list[str]:
    return list(_HASHES)


@request
def _hash(job: Job, name: str, text: str) -> str:
    data = text.encode(errors="surrogateescape")
    if name not in _HASHES:
        raise Refusal(f"Unknown hashing algorithm: {name}")
    if name in ("adler32", "crc32b"):
        return f"{zlib.adler32(data) if name == 'adler32' else zlib.crc32(data):08x}"
    return hashlib.new(name.replace("-", "_"), data, usedforsecurity=False).hexdigest()


@request
def _decode_json(job: Job, text: str, keeps_keys: bool, tries_fixing: bool) -> Any:
    def converted(value: Any, depth: int) -> Any:
        job.units += 3
        if depth > DEEPEST_JSON:
            raise RecursionError
        if isinstance(value, list):
            return {at: converted(each, depth + 1) for at, each in enumerate(value, 0 if keeps_keys else 1)}
        if isinstance(value, dict):
            return {lua_key(name): converted(each, depth + 1) for name, each in value.items()}
        return value

    def no_constant(name: str) -> None:
        raise ValueError(name)

    try:
        text = _TRAILING_COMMA.sub(r"\1", text) if tries_fixing else text
        return converted(json.loads(text, parse_int=float, parse_constant=no_constant), 0)
    except (ValueError, RecursionError):
        raise Refusal("mw.text.jsonDecode: Syntax error") from None
