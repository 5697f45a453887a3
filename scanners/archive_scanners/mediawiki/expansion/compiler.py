"""Turns parsed wikitext into closures over a frame. A call is compiled when it first runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from archive_scanners.mediawiki.expansion import markers
from archive_scanners.mediawiki.expansion.frames import BLANKS, Code, Frame, OverBudget
from archive_scanners.mediawiki.expansion.preprocessor import TAG_KINDS, Braces, Node, Part, Tag, parse
from archive_scanners.mediawiki.wikitext.preprocessor import BLOCK, TABS

if TYPE_CHECKING:
    from archive_scanners.mediawiki.expansion.functions.signatures import Function

#: In characters, as MediaWiki's limit on what a page includes is in bytes.
LONGEST_TEXT = 2 << 20
#: Copying or scanning this many characters costs a unit. This also bounds the memory that a call can fill.
CHARACTERS_PER_UNIT = 16
DEEPEST_CALL = 100
#: What a call gives starts a list or a table even in the middle of a line.
LINE_MARKUP = ("*", "#", ":", ";", "{|")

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
    return "|" if node.name == ["!"] and not node.parts else Call(node).run


def _joined(pieces: list[Code]) -> Code:
    layout = [piece if isinstance(piece, str) else "" for piece in pieces]
    gaps = [(place, piece) for place, piece in enumerate(pieces) if not isinstance(piece, str)]
    count, constant_size = len(pieces), sum(map(len, layout))

    def join(frame: Frame) -> str:
        texts, size = layout.copy(), constant_size
        for place, code in gaps:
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
    return part.value if part.name is None else [*part.name, "=", *part.value]


def _parameter(node: Braces) -> Code:
    typed = compile_nodes(node.name)
    default = compile_nodes(_whole(node.parts[0])) if node.parts else None
    if not isinstance(typed, str):

        def computed(frame: Frame) -> str:
            name = _deeper(typed, frame)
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

    return parameter


def _deeper(code: Code, frame: Frame) -> str:
    """Runs code one level down. All recursion passes through here or through `Call.run`."""
    engine = frame.engine
    depth = engine.depth
    if depth >= engine.deepest:
        if depth >= DEEPEST_CALL:
            return engine.too_deep(frame)
        engine.deepest = depth + 1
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

    return trim


def holds_no_call(nodes: list[Node]) -> bool:
    return all(
        isinstance(node, str)
        or (
            isinstance(node, Braces)
            and node.is_parameter
            and holds_no_call(node.name)
            and all(holds_no_call(_whole(part)) for part in node.parts[:1])
        )
        for node in nodes
    )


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
        return text

    def text(self, frame: Frame) -> str:
        return self.untrimmed(frame).strip(BLANKS)


class Arguments(list[Argument]):
    """What follows the first pipe of a call."""

    #: What a function has prepared from constant arguments, such as the cases of a #switch.
    prepared: object = None
    _values: dict[str, Code] | None = None

    def text(self, index: int, frame: Frame) -> str:
        return self[index].untrimmed(frame).strip(BLANKS) if index < len(self) else ""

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
                values[run(_trimmed(name), frame)] = _trimmed(argument.value)
                is_fixed = False
        if is_fixed:
            self._values = values.copy()
        return values


def if_not_empty(frame: Frame, test: str, arguments: Arguments) -> str:
    return arguments.text(0 if test else 1, frame)


def _choice(test: Code, parts: list[Part]) -> Callable[[Frame], str]:
    """An #if in one step, since templates consist of little else."""
    then, otherwise, *_ = *(compile_nodes(_whole(part)) for part in parts[:2]), "", ""

    def choose(frame: Frame) -> str:
        tested = test if isinstance(test, str) else test(frame)
        branch = then if tested.strip(BLANKS) else otherwise
        text = branch if isinstance(branch, str) else branch(frame)
        # The call around this checks the budget.
        frame.engine.budget.left -= 2 + (len(tested) + len(text)) // CHARACTERS_PER_UNIT
        return text.strip(BLANKS)

    return choose


def _function_call(function: Function, first: Code, arguments: Arguments) -> Callable[[Frame], str]:
    if not isinstance(first, str):
        return lambda frame: function(frame, first(frame), arguments)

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
        head = node.name[0]
        prefix, colon, rest = head.partition(":") if isinstance(head, str) else ("", "", "")
        function = engine.names.function(prefix.lstrip(BLANKS)) if colon else None
        if function is if_not_empty:
            return _choice(compile_nodes([rest, *node.name[1:]]), node.parts)
        arguments = Arguments(
            [
                Argument(name if name is None else compile_nodes(name), compile_nodes(value))
                for name, value in node.parts
            ]
        )
        if function:
            return _function_call(function, _trimmed(compile_nodes([rest, *node.name[1:]])), arguments)
        has_no_calls = all(
            holds_no_call(_whole(part))
            for part, each in zip(node.parts, arguments, strict=True)
            if callable(each.value) or callable(each.name)
        )
        name = compile_nodes(node.name)
        if isinstance(name, str):
            return engine.bind(name, arguments, has_no_calls)
        return lambda frame: engine.bind(name(frame), arguments, has_no_calls)(frame)

    def run(self, frame: Frame) -> str:
        engine = frame.engine
        target = self._target
        if target is None:
            target = self._target = self._prepare(frame)
        depth = engine.depth
        if depth >= engine.deepest:
            if depth >= DEEPEST_CALL:
                return engine.too_deep(frame)
            engine.deepest = depth + 1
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
