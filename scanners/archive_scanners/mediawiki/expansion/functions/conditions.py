"""The functions that compute and choose, of which only the chosen branch is expanded, and page variables."""

import re

from archive_scanners.mediawiki.expansion import expressions
from archive_scanners.mediawiki.expansion.compiler import (
    CHARACTERS_PER_UNIT,
    Argument,
    Arguments,
    run,
)
from archive_scanners.mediawiki.expansion.escapes import decode_references
from archive_scanners.mediawiki.expansion.frames import BLANKS, Frame
from archive_scanners.mediawiki.expansion.functions.signatures import Function, eager
from archive_scanners.mediawiki.expansion.placeholders import examined
from archive_scanners.mediawiki.site import FILE, MEDIA

#: A look-up may go to the disk.
LOOKUP_WORK = 100

_NUMBER = re.compile(r"[-+]?(?:([0-9]++)|[0-9]++\.[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]++)?").fullmatch
_CLASSES = re.compile(r'<(?:strong|span|p|div)(?=\s)[^<>]*?\sclass="([^"<>]*)"')

Cases = tuple[dict[str | float, Argument], Argument | None]


def _comparable(text: str) -> str | float:
    """Numbers are equal by value, but for integers too long for PHP to compare."""
    text = decode_references(text).strip(BLANKS)
    number = _NUMBER(text)
    if not number:
        return text
    if number[1] and not number[2]:
        return int(text) if len(text) < 100 and abs(int(text)) < 2**63 else text
    return float(text)


def _if(frame: Frame, test: str, arguments: Arguments) -> str:
    return arguments.text(0 if test else 1, frame)


def _ifeq(frame: Frame, left: str, arguments: Arguments) -> str:
    right = arguments.text(0, frame)
    frame.engine.budget.spend(1 + left.count("&") + right.count("&"))
    return arguments.text(1 if left == right or _comparable(left) == _comparable(right) else 2, frame)


def _iferror(frame: Frame, test: str, arguments: Arguments) -> str:
    if "error" in test and any("error" in classes.split() for classes in _CLASSES.findall(test)):
        return arguments.text(0, frame)
    return arguments.text(1, frame) if len(arguments) > 1 else test


def _ifexist(frame: Frame, name: str, arguments: Arguments) -> str:
    frame.engine.budget.spend(LOOKUP_WORK)
    wiki = frame.engine.wiki
    title = wiki.title(name)
    if title and title.namespace == MEDIA:
        title = wiki.title_in(FILE, title.text)
    return arguments.text(0 if title and wiki.exists(title) else 1, frame)


def _expr(frame: Frame, text: str, arguments: Arguments) -> str:
    frame.engine.budget.spend(5 + len(text))
    try:
        return expressions.evaluate(text)
    except expressions.ExpressionError as error:
        return frame.fail("#expr", str(error))


def _ifexpr(frame: Frame, text: str, arguments: Arguments) -> str:
    frame.engine.budget.spend(5 + len(text))
    try:
        holds = expressions.is_true(text)
    except expressions.ExpressionError as error:
        return frame.fail("#ifexpr", str(error))
    return arguments.text(0 if holds else 1, frame)


def _switch(frame: Frame, value: str, arguments: Arguments) -> str:
    if arguments.prepared is None:
        arguments.prepared = _constant_cases(frame, arguments) or False
    frame.engine.budget.spend(1 + value.count("&"))
    if isinstance(arguments.prepared, tuple):
        cases, default = arguments.prepared
        chosen = cases.get(_comparable(value), default)
        return run(chosen.value, frame).strip(BLANKS) if chosen else ""
    return _try_cases(frame, _comparable(value), arguments)


def _is_default(frame: Frame, label: str | float) -> bool:
    return isinstance(label, str) and frame.engine.names.keyword(label) == "default"


def _constant_cases(frame: Frame, arguments: Arguments) -> Cases | None:
    """Each label's result and the default, if no label has to be expanded."""
    cases: dict[str | float, Argument] = {}
    waiting = []
    default = None
    for argument in arguments:
        if argument.name is None and argument is arguments[-1]:
            return cases, argument
        label = argument.value if argument.name is None else argument.name
        if not isinstance(label, str):
            return None
        waiting.append(_comparable(label))
        if argument.name is not None:
            for each in waiting:
                cases.setdefault(each, argument)
                default = argument if _is_default(frame, each) else default
            waiting = []
    return cases, default


def _try_cases(frame: Frame, wanted: str | float, arguments: Arguments) -> str:
    is_found = is_default = False
    default = None
    for argument in arguments:
        if is_found and argument.name is not None:
            return run(argument.value, frame).strip(BLANKS)
        text = examined(run(argument.value if argument.name is None else argument.name, frame), frame)
        frame.engine.budget.spend(2 + text.count("&") + len(text) // CHARACTERS_PER_UNIT)
        label = _comparable(text)
        is_found, is_default = is_found or label == wanted, is_default or _is_default(frame, label)
        if argument.name is None:
            if argument is arguments[-1]:
                return text.strip(BLANKS)
        elif is_found:
            return run(argument.value, frame).strip(BLANKS)
        elif is_default:
            default, is_default = argument, False
    return run(default.value, frame).strip(BLANKS) if default else ""


def _variables(frame: Frame) -> dict[str, str]:
    frame.engine.wiki.reads.variables = True
    return frame.engine.page.variables


def _define_and_echo(frame: Frame, name: str, value: str = "") -> str:
    _variables(frame)[name] = value
    return value


def _define(frame: Frame, name: str, value: str = "") -> str:
    _variables(frame)[name] = value
    return ""


def _var(frame: Frame, name: str, arguments: Arguments) -> str:
    return _variables(frame).get(name) or arguments.text(0, frame)


def _varexists(frame: Frame, name: str, arguments: Arguments) -> str:
    if name in _variables(frame):
        return arguments.text(0, frame) if arguments else "1"
    return arguments.text(1, frame)


FUNCTIONS: dict[str, Function] = {
    "#if": _if,
    "#ifeq": _ifeq,
    "#iferror": _iferror,
    "#ifexist": _ifexist,
    "#ifexpr": _ifexpr,
    "#expr": _expr,
    "#switch": _switch,
    "#var": _var,
    "#var_final": _var,
    "#vardefine": eager(_define),
    "#vardefineecho": eager(_define_and_echo),
    "#varexists": _varexists,
}
