"""Turns parsed wikitext into closures over a frame. A call is compiled when it first runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable
from typing import TYPE_CHECKING

from archive_scanners.mediawiki.expansion import markers
from archive_scanners.mediawiki.expansion.frames import BLANKS, Code, Frame, OverBudget
from archive_scanners.mediawiki.expansion.placeholders import SIGN, examined
from archive_scanners.mediawiki.expansion.preprocessor import TAG_KINDS, Braces, Node, Part, Tag, parse
from archive_scanners.mediawiki.wikitext.preprocessor import BLOCK, TABS

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.functions.signatures import Function

#: In characters, as MediaWiki's limit on what a page includes is in bytes.
LONGEST_TEXT = 2 << 20
#: Copying or scanning this many characters costs a unit. This also bounds the memory that a call can fill.
CHARACTERS_PER_UNIT = 16
#: What a call gives starts a list or a table even in the middle of a line.
LINE_MARKUP = ("*", "#", ":", ";", "{|")
#: These read nothing but their arguments, and cannot fail.
PURE_FUNCTIONS = frozenset({"#if", "#ifeq", "#switch", "lc", "lcfirst", "uc", "ucfirst"})

_INFOBOX_FIELD = re.compile(r"<(?:data|title)(?=[\s/>])")


def run(code: Code, frame: Frame) -> str:
    return code if isinstance(code, str) else code(frame)


def compile_nodes(nodes: list[Node]) -> Code:
    if len(nodes) == 1:
        return nodes[0] if isinstance(nodes[0], str) else compile_node(nodes[0])
    return concatenate(map(compile_node, nodes))


def concatenate(codes: Iterable[Code]) -> Code:
    pieces: list[Code] = []
    texts: list[str] = []
    for code in codes:
        if isinstance(code, str):
            texts.append(code)
            continue
        if text := "".join(texts):
            pieces.append(text)
        pieces.append(code)
        texts = []
    if (text := "".join(texts)) or not pieces:
        pieces.append(text)
    return _joined(pieces) if len(pieces) > 1 else pieces[0]


def compile_node(node: Node) -> Code:
    if isinstance(node, str):
        return node
    if node is None:
        return lambda frame: frame.engine.too_deep(frame)
    if isinstance(node, Tag):
        return _tag(node)
    if node.is_parameter:
        return _parameter(node)
    if _function_name(node).lower() == "#if":
        return _choice(node)
    return "|" if node.name == ["!"] and not node.parts else Call(node).run


def _function_name(node: Braces) -> str:
    """What precedes the colon, as typed. MediaWiki's English names hold in every language."""
    head = node.name[0]
    return head.partition(":")[0].lstrip(BLANKS) if isinstance(head, str) and ":" in head else ""


def _first_argument(node: Braces) -> Code:
    """Of a function, without the blanks that were typed around it."""
    nodes = [str(node.name[0]).partition(":")[2].lstrip(BLANKS), *node.name[1:]]
    if isinstance(nodes[-1], str):
        nodes[-1] = nodes[-1].rstrip(BLANKS)
    return compile_nodes(nodes)


def _optional(code: Callable[[Frame], str], name: str, text: str) -> Code:
    """Notes that the code gives this text wherever that parameter is missing or empty.

    Most of a large template waits for parameters that a call does not fill, and is passed over that way.
    """
    vars(code)["unless_given"] = name, text
    return code


def _unless_given(code: Code) -> tuple[str | None, str]:
    """What `_optional` has noted, if anything."""
    return getattr(code, "unless_given", (None, ""))


def _joined(pieces: list[Code]) -> Code:
    layout = [piece if isinstance(piece, str) else _unless_given(piece)[1] for piece in pieces]
    gaps = [
        (place, piece, _unless_given(piece)[0])
        for place, piece in enumerate(pieces)
        if not isinstance(piece, str)
    ]
    count, constant_size = len(pieces), sum(map(len, layout))

    def join(frame: Frame) -> str:
        texts, size, values = layout.copy(), constant_size, frame.values
        for place, code, name in gaps:
            if name is None or values.get(name):
                text = texts[place] = code(frame)
                size += len(text)
        if size > LONGEST_TEXT:
            raise OverBudget("too much text")
        frame.engine.budget.spend(count + size // CHARACTERS_PER_UNIT)
        return "".join(texts)

    return join


def _tag(tag: Tag) -> Code:
    if tag.name == "pages":
        return lambda frame: frame.engine.call_function(frame, "#tag", ["pages", ""], tag.attribute_values())
    if tag.content and tag.name == "infobox":
        return _portable_infobox(tag.content)
    if tag.content and TAG_KINDS[tag.name] in (BLOCK, TABS):
        content = compile_nodes(parse(tag.content, tag.included))
        return lambda frame: markers.strip_tag(frame, tag.name, tag.attributes, run(content, frame))
    return lambda frame: markers.strip(frame, tag.name, tag.wikitext)


def _portable_infobox(layout: str) -> Code:
    """Fandom's <infobox> names the arguments that it shows. In a plain box, their links count."""
    fields = [_infobox_field(element) for element in _INFOBOX_FIELD.split(layout)[1:]]
    return concatenate(['<div class="infobox">', *fields, "</div>"])


def _infobox_field(element: str) -> Code:
    """Takes the layout from a field's attributes up to the next field."""
    attributes, _, content = element.partition(">")
    source = Tag("data", attributes.rstrip("/"), None, "", True).attribute_values().get("source", "")
    format, default = (
        compile_nodes(parse(content.partition(f"<{name}>")[2].partition(f"</{name}>")[0], True))
        for name in ("format", "default")
    )

    def field(frame: Frame) -> str:
        value = frame.argument(source)
        text = (_deeper(format, frame) if format else value) if value else _deeper(default, frame)
        frame.engine.budget.spend(1 + len(text) // CHARACTERS_PER_UNIT)
        return text and f"<div>{text}</div>"

    return field


def _whole(part: Part) -> list[Node]:
    name, value = part
    return value if name is None else [*name, "=", *value]


def _parameter(node: Braces) -> Code:
    typed = compile_nodes(node.name)
    default = compile_nodes(_whole(node.parts[0])) if node.parts else None
    if not isinstance(typed, str):

        def computed(frame: Frame) -> str:
            name = examined(_deeper(typed, frame), frame)
            frame.engine.budget.spend(1 + len(name) // CHARACTERS_PER_UNIT)
            value = frame.argument(name.strip(BLANKS))
            if value is not None:
                return value
            return "{{{" + name + "}}}" if default is None else _deeper(default, frame)

        return computed
    name = typed.strip(BLANKS)
    absent = "{{{" + typed + "}}}" if default is None else default

    def parameter(frame: Frame) -> str:
        value = frame.values.get(name)
        if value is None:
            return absent if isinstance(absent, str) else _deeper(absent, frame)
        return value if isinstance(value, str) else frame.argument(name) or ""

    return _optional(parameter, name, "") if absent == "" else parameter


def _deeper(code: Code, frame: Frame) -> str:
    """Runs code one level down. All recursion passes through here, `Call.run` or `_choice`."""
    engine = frame.engine
    depth = engine.depth
    if depth >= engine.deepest and not engine.deepen():
        return engine.too_deep(frame)
    engine.budget.spend(1)
    engine.depth = depth + 1
    try:
        return run(code, frame) if depth else engine.outermost(frame, "{{{", code)
    finally:
        engine.depth = depth


def _trimmed(code: Code) -> Code:
    if isinstance(code, str):
        return code.strip(BLANKS)

    def trim(frame: Frame) -> str:
        text = code(frame)
        frame.engine.budget.spend(1 + len(text) // CHARACTERS_PER_UNIT)
        return text.strip(BLANKS)

    name, text = _unless_given(code)
    return trim if name is None else _optional(trim, name, text.strip(BLANKS))


def parameters_of(nodes: list[Node], functions: Container[str] = ()) -> set[str] | None:
    """The names of all that the nodes can read. None if one is computed, or if they hold a call or a tag.

    Calls of these functions do not count.
    """
    names, waiting = set(), nodes[::-1]
    while waiting:
        if isinstance(node := waiting.pop(), str):
            continue
        if not isinstance(node, Braces):
            return None
        if node.is_parameter and len(node.name) == 1 and isinstance(node.name[0], str):
            names.add(node.name[0].strip(BLANKS))
        elif node.is_parameter or _function_name(node).lower() not in functions:
            return None
        waiting += node.name
        for name, value in node.parts:
            waiting += value + (name or [])
    return names


class Argument:
    __slots__ = ("name", "value")

    def __init__(self, name: Code | None, value: Code) -> None:
        self.name, self.value = name, value

    def untrimmed(self, frame: Frame) -> str:
        """All that stands between the pipes, for a function to which an equals sign is text."""
        value = self.value
        if self.name is None:
            text = value if isinstance(value, str) else value(frame)
        else:
            text = f"{run(self.name, frame)}={run(value, frame)}"
        frame.engine.budget.spend(1 + len(text) // CHARACTERS_PER_UNIT)
        return examined(text, frame) if SIGN in text else text

    def text(self, frame: Frame) -> str:
        return self.untrimmed(frame).strip(BLANKS)


class Arguments(list[Argument]):
    """What follows the first pipe of a call."""

    #: What a function has prepared from constant arguments, such as the cases of a #switch.
    prepared: object = None
    #: The `parameters_of` the arguments, if those hold no call but of PURE_FUNCTIONS.
    parameters: set[str] | None = None
    _values: dict[str, Code] | None = None

    def text(self, index: int, frame: Frame) -> str:
        return self[index].untrimmed(frame).strip(BLANKS) if index < len(self) else ""

    def passed(self, frame: Frame) -> tuple[dict[str, Code], Frame | None]:
        """The values for a template, and the frame in which to expand those that are not text yet."""
        values, parameters = self.values(frame), self.parameters
        if parameters is None or (frame.caller and any(map(callable, map(frame.values.get, parameters)))):
            return values, frame if any(map(callable, values.values())) else None
        # Expanding them can have no effect. Doing so at once gives a key for the cache, and spares a
        # module a request for each.
        for name, value in values.items():
            if not isinstance(value, str):
                parameter, text = _unless_given(value)
                values[name] = value(frame) if parameter is None or frame.values.get(parameter) else text
        return values, None

    def values(self, frame: Frame, first: int = 0) -> dict[str, Code]:
        """By name, for a new frame. Names are expanded now, and values when they are asked for."""
        frame.engine.budget.spend(len(self))
        if self._values is not None and not first:
            return self._values.copy()
        values: dict[str, Code] = {}
        position = 0
        is_fixed = not first
        for argument in self[first:]:
            name = argument.name
            if name is None:
                position += 1
                values[str(position)] = argument.value
            elif isinstance(name, str):
                values[name.strip(BLANKS)] = _trimmed(argument.value)
            else:
                values[examined(run(_trimmed(name), frame), frame)] = _trimmed(argument.value)
                is_fixed = False
        if is_fixed:
            self._values = values.copy()
        return values


def _choice(node: Braces) -> Code:
    """An #if in one step, since templates consist of little else. A branch is compiled when it is taken."""
    test = _first_argument(node)
    parts = [_whole(part) for part in node.parts[:2]] + [[""], [""]]
    branches: list[Code | None] = [None, None]

    def choose(frame: Frame) -> str:
        engine = frame.engine
        depth = engine.depth
        if not depth:
            return Call(node).run(frame)
        if depth >= engine.deepest and not engine.deepen():
            return engine.too_deep(frame)
        engine.depth = depth + 1
        try:
            tested = test if isinstance(test, str) else test(frame)
            taken = 0 if tested.strip(BLANKS) else 1
            branch = branches[taken]
            if branch is None:
                branch = branches[taken] = compile_nodes(parts[taken])
            text = branch if isinstance(branch, str) else branch(frame)
        finally:
            engine.depth = depth
        engine.budget.spend(4 + (len(tested) + 2 * len(text)) // CHARACTERS_PER_UNIT)
        text = text.strip(BLANKS)
        return "\n" + text if text.startswith(LINE_MARKUP) and not node.starts_line else text

    name, tested = _unless_given(test)
    if name is None or tested or any(not isinstance(each, str) for each in parts[1]):
        return choose
    otherwise = "".join(map(str, parts[1])).strip(BLANKS)
    return choose if otherwise.startswith(LINE_MARKUP) else _optional(choose, name, otherwise)


def _function_call(function: Function, first: Code, arguments: Arguments) -> Callable[[Frame], str]:
    if not isinstance(first, str):
        if hasattr(function, "takes_placeholders"):
            return lambda frame: function(frame, first(frame), arguments)
        return lambda frame: function(frame, examined(first(frame), frame), arguments)

    def constant(frame: Frame) -> str:
        frame.engine.budget.spend(len(first) // CHARACTERS_PER_UNIT)
        return function(frame, first, arguments)

    return constant


class Call:
    """A pair of double braces: a template, a variable or a parser function."""

    __slots__ = ("_node", "_target")

    def __init__(self, node: Braces) -> None:
        self._node = node
        self._target: Callable[[Frame], str] | None = None

    def _prepare(self, frame: Frame) -> Callable[[Frame], str]:
        node, engine = self._node, frame.engine
        function = engine.names.function(prefix) if (prefix := _function_name(node)) else None
        arguments = Arguments(
            [
                Argument(name if name is None else compile_nodes(name), compile_nodes(value))
                for name, value in node.parts
            ]
        )
        if function:
            return _function_call(function, _trimmed(_first_argument(node)), arguments)
        computed = [
            piece
            for part, each in zip(node.parts, arguments, strict=True)
            if callable(each.value) or callable(each.name)
            for piece in _whole(part)
        ]
        arguments.parameters = parameters_of(computed, PURE_FUNCTIONS) if computed else None
        name = compile_nodes(node.name)
        if isinstance(name, str):
            return engine.bind(name, arguments)
        return lambda frame: engine.bind(examined(name(frame), frame), arguments)(frame)

    def run(self, frame: Frame) -> str:
        engine = frame.engine
        target = self._target
        if target is None:
            target = self._target = self._prepare(frame)
        depth = engine.depth
        if depth >= engine.deepest and not engine.deepen():
            return engine.too_deep(frame)
        engine.depth = depth + 1
        try:
            text = target(frame) if depth else engine.outermost(frame, self._typed_name(), target)
        finally:
            engine.depth = depth
        if depth:
            engine.budget.spend(2 + len(text) // CHARACTERS_PER_UNIT)
        if text and text[0] in "*#:;{" and text.startswith(LINE_MARKUP) and not self._node.starts_line:
            return "\n" + text
        return text

    def _typed_name(self) -> str:
        return "".join([piece for piece in self._node.name if isinstance(piece, str)]).strip(BLANKS)
