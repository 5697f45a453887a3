"""A running call of a module, and its requests for frames. Each function answers the request of its name."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from archive_scanners.mediawiki.expansion import markers
from archive_scanners.mediawiki.expansion.frames import Frame
from archive_scanners.mediawiki.expansion.placeholders import SIGN, examined
from archive_scanners.mediawiki.expansion.wiki import Wiki
from archive_scanners.mediawiki.site import TEMPLATE

#: The bytes of all the arguments of one request.
LONGEST_REQUEST = 2 << 20
MOST_FRAMES, MOST_READY = 100, 300
#: The result of a template is looked for before its call is read, if that has no more bytes than this.
LONGEST_LOOKUP = 200
#: The names that Lua sees as numbers.
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Refusal(Exception):
    """Becomes an error in Lua, which a module may catch."""


class Job:
    """A call of a module, or the loading of its data."""

    def __init__(self, frame: Frame, is_data: bool = False) -> None:
        self.wiki: Wiki = frame.engine.wiki
        #: By the numbers under which Lua knows them: its own, its parent, then those that it makes.
        self.frames = [frame, frame.parent or frame]
        self.is_data = is_data
        self.has_expanded = False
        #: The units that have reached the page's budget, and those that its callers' arguments took there.
        self.billed = self.argument_units = 0
        #: The work and the size of the request that is being answered.
        self.units = self.bytes = 0
        #: The CPU time at its start, moved on by the time that others took since.
        self.started = 0.0


Service = Callable[..., Any]
#: What a service raises when a module has chosen arguments of the wrong type, or out of range.
BAD_ARGUMENTS = (TypeError, ValueError, AttributeError, OverflowError)


class Kind(Enum):
    #: Only our own Lua chooses the kinds of its arguments.
    TRUSTED = auto()
    CHECKED = auto()
    #: It runs wikitext in a frame, which the page's budget bounds and pays for.
    EXPANDING = auto()


REQUESTS: dict[bytes, tuple[Service, Kind]] = {}


def _registering(kind: Kind) -> Callable[[Service], Service]:
    def register(service: Service) -> Service:
        REQUESTS[service.__name__.strip("_").encode()] = service, kind
        return service

    return register


request, expanding = _registering(Kind.CHECKED), _registering(Kind.EXPANDING)


def _named(flat: Sequence[Any]) -> dict[str, str]:
    """Takes names and values in turn, or one list of them."""
    texts = iter(flat[0] if len(flat) == 1 else flat)
    return dict(zip(texts, texts, strict=True))


def lua_key(name: str) -> int | str:
    return int(name) if name[-1:].isdigit() and INTEGER.fullmatch(name) else name


@expanding
def _argument(job: Job, frame: Frame, name: str) -> str | None:
    budget = frame.engine.budget
    left = budget.left
    try:
        return frame.argument(name)
    finally:
        job.argument_units += left - budget.left


@expanding
def _arguments(job: Job, frame: Frame) -> dict[int | str, str]:
    texts = {}
    for name, value in list(frame.values.items()):
        text = examined(value if type(value) is str else _argument(job, frame, name) or "", frame)
        job.bytes += len(text)
        if job.bytes > 8 * LONGEST_REQUEST:
            raise Refusal("the arguments are too long")
        texts[lua_key(name)] = text
    job.units += len(texts)
    return texts


@request
def _ready_arguments(job: Job, number: int) -> dict[str, str | bool] | None:
    """Spares a request for each name. True stands for a value that is yet to be expanded, or long."""
    values = job.frames[number].values
    # A subclass may have values that it does not list.
    if type(values) is not dict or len(values) > MOST_READY:
        return None
    job.units += len(values)
    job.bytes += sum(map(len, values))
    return {
        name: each if type(each) is str and len(each) < 1000 and SIGN not in each else True
        for name, each in values.items()
    }


@expanding
def _preprocess(job: Job, frame: Frame, wikitext: str) -> str:
    return frame.preprocess(wikitext)


@expanding
def _expand_template(job: Job, frame: Frame, name: str, *arguments: str) -> str:
    engine, title = frame.engine, job.wiki.title(name, TEMPLATE)
    if title is None:
        raise Refusal(f'expandTemplate: invalid title "{name}"')

    def expand(_: Frame) -> str:
        try:
            return frame.expand_template(title, _named(arguments))
        except LookupError:
            raise Refusal(f'expandTemplate: template "{name}" does not exist') from None

    if job.bytes > LONGEST_LOOKUP or len(arguments) == 1:  # A single one is a long list.
        return expand(frame)
    # Modules use templates as tables of constants. A call on the page itself costs less than others.
    key = "expandTemplate", engine.depth == 1, name, arguments
    inner = Frame(engine, title, {}, None, (*frame.ancestors, title.key))
    return engine.cached(key, job.bytes + 60 * len(arguments), inner, expand)


@expanding
def _call_function(job: Job, frame: Frame, name: str, *arguments: str) -> str:
    named = _named(arguments)
    positional = [named.pop(key) for key in sorted(filter(INTEGER.fullmatch, named), key=int)]
    if ":" not in name and not positional:
        raise Refusal("callParserFunction: At least one unnamed parameter is required")
    try:
        return frame.call_function(name, positional, named)
    except LookupError:
        raise Refusal(f'callParserFunction: function "{name.partition(":")[0]}" was not found') from None


@expanding
def _child(job: Job, frame: Frame, name: str | bool, *arguments: str) -> int:
    title = job.wiki.title(name) if isinstance(name, str) else frame.title
    if title is None or len(job.frames) > MOST_FRAMES:
        raise Refusal("newChild: too many frames" if title else "newChild: invalid title")
    job.frames.append(frame.child(title, _named(arguments)))
    return len(job.frames) - 1


@expanding
def _frame_title(job: Job, frame: Frame) -> str:
    return job.wiki.prefixed(frame.title)


@request
def _unstrip_nowiki(job: Job, text: str) -> str:
    job.has_expanded = True
    return job.frames[0].unstrip_nowiki(text)


@request
def _kill_markers(job: Job, text: str) -> str:
    return markers.kill(text)


@request
def _anchor(job: Job, text: str) -> str:
    job.has_expanded = True
    return job.frames[0].call_function("anchorencode", [text], {})
