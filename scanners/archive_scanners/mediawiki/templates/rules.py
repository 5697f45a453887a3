"""Reads and checks files of template rules, and names the functions that a rule may call."""

import hashlib
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from archive_scanners.errors import BadInput
from archive_scanners.io.text import decode

# What a name can stand for. A rule's action is the position of its body, so these are negative.
UNKNOWN, DROP, SKIP, IF, IFEQ, SWITCH, JOIN, LAST, LOOKUP, NUMBER, PART = range(-1, -12, -1)
LOWER, UPPER, LOWER_FIRST, UPPER_FIRST, TITLE, CELL, APART = range(-12, -19, -1)

FUNCTIONS = {
    "#if:": IF,
    "#ifeq:": IFEQ,
    "#switch:": SWITCH,
    "#join:": JOIN,
    "#last:": LAST,
    "#lookup:": LOOKUP,
    "#number:": NUMBER,
    "#part:": PART,
    "#title:": TITLE,
    "#cell:": CELL,
    "#apart:": APART,
    "lc:": LOWER,
    "uc:": UPPER,
    "lcfirst:": LOWER_FIRST,
    "ucfirst:": UPPER_FIRST,
    **dict.fromkeys(("template:", "subst:", "safesubst:", "msg:", "raw:"), SKIP),
}


#: A file here serves the language that its name starts with, or every language if that is "any".
BUILTIN = Path(__file__).with_name("builtin")
LARGEST_FILE = 1 << 20
LONGEST_NAME = 255
KEYS = ("languages", "drop", "templates", "aliases", "tables")
SEE_DOCS = "See docs/template-rules.md."

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class RuleFile:
    #: The wikis that it serves; all of them if empty.
    languages: tuple[str, ...]
    drop: tuple[str, ...]
    templates: Pairs
    aliases: Pairs
    tables: tuple[tuple[str, Pairs], ...]

    @property
    def names(self) -> list[str]:
        return [*self.drop, *(name for name, _ in self.templates + self.aliases)]


@dataclass(frozen=True)
class Rules:
    #: Changes whenever a rule does, be it built in or a user's.
    digest: str
    files: tuple[RuleFile, ...] = field(repr=False, compare=False)
    #: Whether built-in rules serve only the wikis that they were written for.
    scoped: bool = False

    def layers(self, language: str | None) -> list[RuleFile]:
        """The files that serve a wiki, each overriding those before it. English is assumed if unknown."""
        builtin = [*_builtin("any"), *_builtin(_codes(language)[1])]
        return [*map(_read_builtin, builtin), *self.users(language)]

    def users(self, language: str | None) -> list[RuleFile]:
        return [each for each in self.files if not each.languages or {*each.languages} & {*_codes(language)}]


def _codes(language: str | None) -> tuple[str, str]:
    code = (language or "en").lower()
    return code, code.partition("-")[0]


def load_rules(paths: Sequence[Path] = (), scoped: bool = False) -> Rules:
    """The built-in rules, overridden by those in the given files. Raises BadInput for a faulty file."""
    files = tuple(_read(Path(path)) for path in paths)
    if files:
        known = {name for each in [*map(_read_builtin, _builtin()), *files] for name in each.names} | {
            *FUNCTIONS
        }
        for path, each in zip(paths, files, strict=True):
            _check(path, each, known)
        _check_alias_loops(paths, files)
    content = b"".join(path.read_bytes() for path in _builtin()) + repr(files).encode()
    return Rules(hashlib.sha256(content).hexdigest()[:16], files, scoped)


def canonical(name: str) -> str:
    """A template's name as rules are filed: with single spaces, and its first letter in lower case."""
    name = " ".join(name.replace("_", " ").split())
    return name[:1].lower()[:1] + name[1:]


def _builtin(language: str | None = None) -> list[Path]:
    return sorted(path for path in BUILTIN.glob("*.toml") if language in (None, path.name.partition(".")[0]))


@cache
def _read_builtin(path: Path) -> RuleFile:
    return _read(path)


def _read(path: Path) -> RuleFile:
    document = _document(path)
    if unknown := [key for key in document if key not in KEYS]:
        remedy = f"Put rules under [templates]; a file holds only {', '.join(KEYS)}."
        raise BadInput(path, f"{unknown[0]!r} is not a part of a rule file", remedy)
    tables = document.get("tables", {})
    if not isinstance(tables, dict):
        raise BadInput(
            path, "tables is not a section", "Start each table with a line such as [tables.month]."
        )
    return RuleFile(
        tuple(code.lower().replace("_", "-") for code in _list(path, document, "languages")),
        tuple(_name(path, name) for name in _list(path, document, "drop")),
        tuple((_name(path, name), body) for name, body in _pairs(path, document, "templates")),
        tuple((_name(path, name), _name(path, to)) for name, to in _pairs(path, document, "aliases")),
        tuple((name, tuple(_pairs(path, tables, name))) for name in tables),
    )


def _document(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise BadInput(path, "it is over 1 MiB, too large for a rule file", "Give a TOML file of rules.")
        return tomllib.loads(data.decode() if path.parent == BUILTIN else decode(data))
    except OSError as error:
        raise BadInput(path, f"it cannot be read ({error.strerror})", "Give a TOML file of rules.") from None
    except UnicodeError:
        raise BadInput(path, "it is not UTF-8 or UTF-16 text", "Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        remedy = "Write each rule as \"name\" = 'body', with straight quotes around both."
        raise BadInput(path, f"it is not valid TOML: {error}", remedy) from None


def _list(path: Path, document: dict[str, Any], key: str) -> list[str]:
    value = document.get(key, [])
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise BadInput(path, f"{key} is not a list of names", f'Write it as {key} = ["one", "another"].')
    return [name.strip() for item in items for name in item.split("|")]


def _pairs(path: Path, document: dict[str, Any], key: str) -> Iterator[tuple[str, str]]:
    section = document.get(key, {})
    if not isinstance(section, dict):
        remedy = "Start one with a line such as [templates], [aliases] or [tables.month]."
        raise BadInput(path, f"{key} is not a section", remedy)
    for names, value in section.items():
        if not isinstance(value, str):
            remedy = "Quote the value, and a name that has a dot. Put drop and languages above all sections."
            raise BadInput(path, "its value is not text", remedy, f"rule {names!r}")
        if any(character < " " and character not in "\t\n" for character in value):
            remedy = "Write it in 'single quotes', where a backslash is no escape."
            raise BadInput(path, "it holds a control character", remedy, f"rule {names!r}")
        yield from ((name.strip(), value) for name in names.split("|"))


def _name(path: Path, typed: str) -> str:
    name = canonical(typed[9:] if typed.lower().startswith("template:") and typed[9:] else typed)
    if not 0 < len(name.encode()) <= LONGEST_NAME or name.count("*") > 1 or set(name) & set("{}[]<>"):
        remedy = "Give the name without braces, in at most 255 bytes and with at most one *."
        raise BadInput(path, "that is not a template's name", remedy, f"rule {typed[:80]!r}")
    return name


def _check(path: Path, rules: RuleFile, known: set[str]) -> None:
    from archive_scanners.mediawiki.templates.bodies import Bodies, FaultyBody

    for name, target in rules.aliases:
        if target not in known:
            remedy = "Name a rule that exists, or put a body under [templates]."
            raise BadInput(path, f"it is an alias of {target!r}, which has no rule", remedy, f"rule {name!r}")
    patterns = [name.lower().split("*") for name in known if "*" in name]
    for name, body in rules.templates:
        bodies = Bodies()
        try:
            bodies.add(body)
        except FaultyBody as fault:
            raise BadInput(path, str(fault), SEE_DOCS, f"rule {name!r}") from None
        for called in map(canonical, bodies.called):
            folded = called.lower()
            if not {called, folded} & known and not any(
                folded.startswith(start) and folded.endswith(end) for start, end in patterns
            ):
                remedy = "Add a rule for it, or write an argument with three braces, as in {{{1}}}."
                raise BadInput(path, f"it calls {called!r}, which has no rule", remedy, f"rule {name!r}")


def _check_alias_loops(paths: Sequence[Path], files: Sequence[RuleFile]) -> None:
    for path, rules in zip(paths, files, strict=True):
        targets = dict(rules.aliases)
        for name in targets:
            target, seen = name, set()
            while target in targets and target not in seen:
                seen.add(target)
                target = targets[target]
            if target in seen:
                remedy = "Give one of them a body under [templates]."
                raise BadInput(path, "its aliases lead in a circle", remedy, f"rule {name!r}")
