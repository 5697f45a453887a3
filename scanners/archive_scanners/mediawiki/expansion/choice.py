"""The kernel that applies what each name needs to every call, so that Python sees only those that run."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from archive_scanners.mediawiki.expansion.calls import (
    END,
    FIELDS,
    HAS_ARGUMENTS,
    IN_ASIDE,
    NAME,
    ROW,
    START,
    CallTable,
)
from archive_scanners.mediawiki.expansion.needs import Need
from archive_scanners.mediawiki.templates import rules as r
from archive_scanners.native import Bytes, Ints, Text, find_byte, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.native.columns import Strings

#: The traits of a name, as bits. Of those that are not defined, no rule has an UNKNOWN one, and one that
#: PASSES_ON has a rule that may show its arguments.
DEFINED, BOX, HIDES_LINKS, RUNS_IN_ASIDES, UNKNOWN, PASSES_ON = (1 << bit for bit in range(6))
#: What becomes of a call, as bits. One that is SHOWN stands in running text. A box is CUT from the text
#: without running.
RUNS, SHOWN, CUT, LIST_ITEM, STARTS_LINE = (1 << bit for bit in range(5))


class Choice(NamedTuple):
    """Each array has an item per call."""

    fates: Any
    #: The `text_bytes` of a call in running text that neither a template nor a rule has.
    lost: Any
    #: Of a call that runs, a hash of its wikitext, its fate and whether it is in an aside.
    identities: Any


def traits_of(need: Need) -> int:
    if not need.is_defined:
        return UNKNOWN if need.action == r.UNKNOWN else 0 if need.action == r.DROP else PASSES_ON
    return DEFINED | BOX * need.is_box | HIDES_LINKS * need.hides_links | RUNS_IN_ASIDES * need.runs_in_asides


def choose(texts: Strings, calls: CallTable, needs: Sequence[Need]) -> Choice:
    """`needs` has an item for each of the table's names."""
    choice = Choice(*(np.zeros(len(calls.fields), kind) for kind in (np.uint8, np.int64, np.int64)))
    traits = np.fromiter(map(traits_of, needs), np.uint8, len(needs))
    choose_calls(texts, calls.fields.reshape(-1), traits, *choice)
    return choice


@routine
def _text_bytes(arguments: Text) -> int:
    count = at = 0
    while at < len(arguments):
        end = at + 1
        if arguments[at] == c.PIPE:
            while end < len(arguments) and arguments[end] not in b"|=[{<":
                end += 1
            end = end + 1 if c.peek(arguments, end) == c.EQUALS else at + 1
        else:
            count += arguments[at] not in b" \t\n\r\f\v{}[]"
        at = end
    return max(1, count)


@kernel
def text_bytes(arguments: Text) -> int:
    """Of their values, without white space. A call that has none lost something too."""
    return _text_bytes(arguments)


@routine
def _is_list_item(source: Text, start: int) -> bool:
    at = start - 1
    while at > start - 4 and c.peek(source, at) == c.SPACE:
        at -= 1
    return c.peek(source, at) in b"*#:"


@routine
def _holds_defined(fields: Ints, traits: Text, call: int) -> bool:
    for inner in range(call + FIELDS, len(fields), FIELDS):
        if fields[inner + ROW] != fields[call + ROW] or fields[inner + START] >= fields[call + END]:
            break
        if traits[fields[inner + NAME]] & DEFINED:
            return True
    return False


@routine
def _runs(fields: Ints, traits: Text, call: int, is_shown: bool, is_list_item: bool) -> bool:
    has = traits[fields[call + NAME]]
    if not has & DEFINED:
        # A rule may show its arguments, and the expander alone can put results among those.
        return is_shown and has == PASSES_ON and _holds_defined(fields, traits, call)
    # A citation is no text, unless it is an entry in a list of works.
    if is_shown and (is_list_item or not has & BOX):
        return True
    # Equal calls are run once, so one without arguments costs next to nothing.
    if not fields[call + HAS_ARGUMENTS]:
        return True
    return has & (RUNS_IN_ASIDES if fields[call + IN_ASIDE] else HIDES_LINKS) != 0


@kernel
def choose_calls(
    texts: Strings, fields: Ints, traits: Text, fates: Bytes, lost: Ints, identities: Ints
) -> int:
    row, run_until, hidden_until = -1, 0, 0
    for number in range(len(fates)):
        call = part(fields, FIELDS * number, FIELDS * (number + 1))
        if call[ROW] != row:
            row, run_until, hidden_until = call[ROW], 0, 0
        if call[START] < run_until:
            continue
        source = part(texts.data, texts.offsets[row], texts.offsets[row + 1])
        is_shown = not call[IN_ASIDE] and call[START] >= hidden_until
        is_list_item = _is_list_item(source, call[START])
        if _runs(fields, traits, FIELDS * number, is_shown, is_list_item):
            starts_line = c.peek(source, call[START] - 1) in (-1, c.NEWLINE)
            fates[number] = RUNS | SHOWN * is_shown | LIST_ITEM * is_list_item | STARTS_LINE * starts_line
            typed = c.quick_hash(source, call[START], call[END], 0)
            identities[number] = c.mix(typed, 2 * fates[number] + call[IN_ASIDE])
            run_until = call[END]
        elif is_shown:
            hidden_until = call[END]
            if traits[call[NAME]] & DEFINED:
                fates[number] = CUT
            elif traits[call[NAME]] == UNKNOWN:
                arguments = find_byte(source, c.PIPE, call[START], call[END])
                lost[number] = _text_bytes(part(source, arguments, call[END]))
    return 0
