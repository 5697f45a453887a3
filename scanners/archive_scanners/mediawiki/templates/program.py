"""Merges the rules that serve one wiki into the arrays that the interpreter reads, and finds names there."""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from archive_scanners.mediawiki.prefixes import wikimedia_project
from archive_scanners.mediawiki.site import TEMPLATE, UNKNOWN_BASE_URL, Site
from archive_scanners.mediawiki.templates import rules as r
from archive_scanners.mediawiki.templates.rules import RuleFile, Rules
from archive_scanners.native import Bytes, Ints, Ints32, Text, kernel, part, pinned, routine
from archive_scanners.native import chars as c
from archive_scanners.native.chars import hash_word

# The fields of a pattern: where the text before its star starts, where that after it starts and ends.
BEFORE, AFTER, END, ACTION, PATTERN_FIELDS = range(5)
LONGEST_NUMBER = 9
#: Far from any number, since empty text hashes to its seed.
WORD_SEED, TABLE_SEED = -1 << 40, -2 << 40


class Program(NamedTuple):
    text: Text
    jump: Ints32
    #: Ascending hashes of names and of table entries, and the action of each.
    keys: Ints
    actions: Ints
    patterns: Ints


class _Wiki(NamedTuple):
    """All that the rules depend on, so that wikis which are alike share a program."""

    language: str | None
    is_wikipedia: bool
    template_prefixes: tuple[str, ...]


@lru_cache(maxsize=8)
def _wiki_of(site: Site) -> _Wiki:
    prefixes = tuple(f"{each.name.lower()}:" for each in site.namespaces if each.id == TEMPLATE)
    return _Wiki(site.language, _is_wikipedia(site), prefixes)


def compile_rules(rules: Rules, site: Site) -> Program:
    return _compile_rules(rules, _wiki_of(site))


def compile_names(rules: Rules, site: Site, users_only: bool) -> Program:
    """Enough for `find_action`, in which every body is 0. Parsing the bodies is most of a compile."""
    return _compile_names(rules, _wiki_of(site), users_only)


@lru_cache(maxsize=8)
def _compile_rules(rules: Rules, wiki: _Wiki) -> Program:
    from archive_scanners.mediawiki.templates.bodies import Bodies

    layers, bodies = rules.layers(wiki.language), Bodies()
    meanings = _serving(_meanings(layers), rules, wiki)
    starts = {body: bodies.add(body) for body in dict.fromkeys(meanings.values()) if isinstance(body, str)}
    actions = {name: starts[each] if isinstance(each, str) else each for name, each in meanings.items()}
    values = {key: bodies.add(value, literal=True) for key, value in _table_values(layers).items()}
    return _program(actions, values, bodies.text, bodies.jumps)


@lru_cache(maxsize=8)
def _compile_names(rules: Rules, wiki: _Wiki, users_only: bool) -> Program:
    meanings: dict[str, str | int] = (
        {name: r.DROP for each in rules.users(wiki.language) for name in each.names}
        if users_only
        else _meanings(rules.layers(wiki.language))
    )
    served = _serving(meanings, rules, wiki).items()
    return _program(
        {name: 0 if isinstance(each, str) else each for name, each in served}, {}, bytearray(), {}
    )


def _program(
    actions: dict[str, int], values: dict[int, int], text: bytearray, jumps: dict[int, int]
) -> Program:
    keyed = {hash_word(name): action for name, action in actions.items() if "*" not in name} | values
    patterns = np.array(_patterns(actions, text), np.int64)
    jump = np.zeros(len(text), np.int32)
    jump[list(jumps)] = list(jumps.values())
    keys, found = np.array(sorted(keyed.items()), np.int64).T.copy()
    return pinned(Program(bytes(text), jump.data, keys.data, found.data, patterns.data))


def _serving(meanings: dict[str, str | int], rules: Rules, wiki: _Wiki) -> dict[str, str | int]:
    """Those that serve this wiki, and its own name for the templates' namespace."""
    if rules.scoped and not wiki.is_wikipedia:
        meanings = _reached(meanings, rules.users(wiki.language))
    return meanings | dict.fromkeys(wiki.template_prefixes, r.SKIP)


def _meanings(layers: list[RuleFile]) -> dict[str, str | int]:
    """Each name's body or action. An alias follows its target when a later file overrides that."""
    meanings: dict[str, str | int] = dict(r.FUNCTIONS)
    aliases: dict[str, str] = {}
    for layer in layers:
        defined: dict[str, str | int] = {**dict.fromkeys(layer.drop, r.DROP), **dict(layer.templates)}
        meanings |= defined
        aliases = {name: to for name, to in aliases.items() if name not in defined} | dict(layer.aliases)
    return meanings | {name: meanings.get(_target(name, aliases), r.UNKNOWN) for name in aliases}


def _is_wikipedia(site: Site) -> bool:
    """The built-in rules describe Wikipedia's templates. A dump without an address is taken for one of it."""
    return wikimedia_project(site) == "wikipedia" or site.base_url == UNKNOWN_BASE_URL


def _reached(meanings: dict[str, str | int], users: list[RuleFile]) -> dict[str, str | int]:
    """Only the functions, the users' rules, and the built-in ones that those call."""
    kept: dict[str, str | int] = dict(r.FUNCTIONS)
    waiting = [name for each in users for name in each.names]
    for name in waiting:
        if name in meanings and name not in kept:
            kept[name] = meaning = meanings[name]
            if isinstance(meaning, str):
                from archive_scanners.mediawiki.templates.bodies import Bodies

                bodies = Bodies()
                bodies.add(meaning)
                waiting += [
                    each
                    for called in map(r.canonical, bodies.called)
                    for each in meanings
                    if each == called or fnmatchcase(called.lower(), each)
                ]
    return kept


def _target(name: str, aliases: dict[str, str]) -> str:
    seen = set()
    while name in aliases and name not in seen:
        seen.add(name)
        name = aliases[name]
    return name


def _table_values(layers: list[RuleFile]) -> dict[int, str]:
    entries: dict[int, str] = {}
    for layer in layers:
        for table, pairs in layer.tables:
            seed = _mix(TABLE_SEED, word_key(table))
            entries |= {_mix(seed, word_key(key)): value for key, value in pairs}
    return entries


def word_key(word: str) -> int:
    """As `interpreter.key_of`."""
    if word.isascii() and word.isdigit() and len(word) <= LONGEST_NUMBER:
        return int(word)
    return hash_word(word.encode().decode("latin-1"), WORD_SEED % 2**64)


def _mix(state: int, value: int) -> int:
    """As `chars.mix`, which relies on 64-bit overflow."""
    return hash_word("\0", (state ^ value) % 2**64)


def _patterns(actions: dict[str, int], text: bytearray) -> list[int]:
    """Longest first, as the first that matches wins. Their letters are added to `text`."""
    fields: list[int] = []
    for name in sorted((name for name in actions if "*" in name), key=len, reverse=True):
        before, after = name.lower().encode().split(b"*")
        fields += [len(text), len(text) + len(before), len(text) + len(before + after), actions[name]]
        text += before + after
    return fields


#: The key of the argument that holds what a pattern's star matched, or else the whole name, in lower case.
STAR = word_key("*")


@routine
def action_of(program: Program, key: int) -> int:
    found = c.search_sorted(program.keys, key)
    return r.UNKNOWN if found < 0 else program.actions[found]


@routine
def _match(program: Program, out: Bytes, start: int, end: int) -> tuple[int, int, int, int]:
    text, fields = program.text, program.patterns
    for at in range(0, len(fields), PATTERN_FIELDS):
        before, after, stop = fields[at + BEFORE], fields[at + AFTER], fields[at + END]
        if (
            stop - before <= end - start
            and c.starts(out, start, part(text, before, after))
            and c.starts(out, end - (stop - after), part(text, after, stop))
        ):
            return fields[at + ACTION], STAR, start + after - before, end - (stop - after)
    return r.UNKNOWN, STAR, start, start


@routine
def resolve(program: Program, out: Bytes, start: int, end: int) -> tuple[int, int, int, int]:
    """The action for the name in `out[start:end]`, then the key, start and end of the argument in the name.

    That is what follows a function's colon, or else a part of the folded copy that is put at `end`.
    """
    head = part(out, 0, end)
    at, size, typed, folded, gap = start, end, 1, 1, False
    while at < end and size - end <= r.LONGEST_NAME:
        code, at = c.read_code(head, at)
        if code == c.UNDERSCORE or c.is_space(code):
            gap = size > end
            continue
        if gap:
            size, typed, folded = c.put(out, size, c.SPACE), c.mix(typed, c.SPACE), c.mix(folded, c.SPACE)
        lower, gap = c.lower_code(code), False
        typed, folded = c.mix(typed, code if size > end else lower), c.mix(folded, lower)
        size = c.put_code(out, size, lower)
        if code == c.COLON or c.skip_space(head, at, end) == end:
            action = action_of(program, typed)
            if action == r.UNKNOWN and folded != typed:
                action = action_of(program, folded)
            if action == r.SKIP:
                size, typed, folded = end, 1, 1
            elif action != r.UNKNOWN:
                return (action, 1, at, end) if code == c.COLON else (action, STAR, end, size)
    return _match(program, out, end, size)


def find_action(program: Program, name: str) -> int:
    """What the rules do with a call of that name: UNKNOWN, DROP, a function, or the position of a body."""
    typed = name.encode(errors="replace")
    return resolve_name(program, bytearray(typed.ljust(len(typed) + 2 * r.LONGEST_NAME, b"\0")), len(typed))


@kernel
def resolve_name(program: Program, out: Bytes, size: int) -> int:
    return resolve(program, out, 0, size)[0]
