"""Parses wikitext into text, calls, parameters and extension tags, by the rules of MediaWiki's preprocessor.

All that is read goes into one flat list, from which closing braces take their part. Whatever is never
closed is thus already text, and the time stays linear.
"""

import re
from typing import NamedTuple

from archive_scanners.mediawiki.expansion.escapes import decode_references
from archive_scanners.mediawiki.wikitext.preprocessor import INCLUDEONLY, NOINCLUDE, ONLYINCLUDE, TAGS

DEEPEST_NESTING = 100

#: The kind of each extension tag, by its name.
TAG_KINDS = {
    name: kind
    for kind, names in TAGS.items()
    if kind not in (INCLUDEONLY, NOINCLUDE, ONLYINCLUDE)
    for name in names.split()
}
_TAG = "|".join([*TAG_KINDS, "/?includeonly", "/?noinclude", "/?onlyinclude"])
_ANYWHERE = rf"\{{\{{+|<!--|<(?ai:{_TAG})(?=\s|/?>)|</onlyinclude>"
# Outside braces, no pipe, bracket or heading can change what is a call.
_OUTSIDE = re.compile(_ANYWHERE).search
_LINK = r"\[\[[^\[\]{}<\n]*+\]\]"
_NAME, _VALUE = r"[^|={}<\[\]\n]*+=", r"[^|{}<\[\]\n]*+\n?"
# A plain link is one token. So is a pipe with a plain name, and any plain named arguments before that pipe.
_INSIDE = re.compile(
    rf"\|(?:{_NAME}(?:{_VALUE}\|{_NAME})*+)?|\}}\}}\}}?|=|{_LINK}|\[\[+|\]\]|\n(?==)|-\{{(?!\{{)|\}}-|{_ANYWHERE}"
).search
_IN_HEADING = re.compile(rf"\n|\[\[+|-\{{(?!\{{)|{_ANYWHERE}").search
#: Most calls on a page hold nothing but links that could shield a pipe, and need no more than splitting.
_FLAT_CALL = re.compile(
    rf"\{{\{{([^{{}}<\[|]*+)((?=[|}}])(?:[^{{}}<\[]++|{_LINK}|\[(?!\[)|<(?!!--|(?ai:{_TAG})))*+)\}}\}}"
).fullmatch
_FLAT_PARTS = re.compile(rf"\|(?:((?:[^|=\[]++|{_LINK}|\[)*+)(=))?((?:[^|\[]++|{_LINK}|\[)*+)").findall
_ATTRIBUTES = re.compile(r"""([^\s=]+)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|(\S*)))?""").findall
_SPACES = re.compile(r"[ \t]*").match
_CLOSING_TAGS = {
    name: re.compile(rf"</{name}\s*>", re.IGNORECASE).search for name in ("includeonly", "noinclude")
}


class Tag(NamedTuple):
    name: str
    attributes: str
    #: None if it closes itself.
    content: str | None
    wikitext: str
    #: Whether it was read as part of an included page.
    included: bool

    def attribute_values(self) -> dict[str, str]:
        found = _ATTRIBUTES(self.attributes)
        return {name.lower(): decode_references("".join(values)).strip() for name, *values in found}


#: What stands between two pipes: the name, if it has one, and the value. A named tuple is slow to make.
Part = tuple["list[Node] | None", "list[Node]"]


class Braces(NamedTuple):
    is_parameter: bool
    name: "list[Node]"
    parts: list[Part]
    starts_line: bool


#: None stands for braces that hold more than DEEPEST_NESTING levels.
Node = str | Tag | Braces | None


class _Open:
    """An opening that waits for its end: "{", "[", "-" for "-{", or "=" for a heading."""

    __slots__ = ("after_dash", "count", "equals", "height", "kind", "pipes", "start", "starts_line")

    def __init__(self, kind: str, start: int, count: int = 0) -> None:
        self.kind, self.start, self.count = kind, start, count
        self.height = 0
        self.after_dash = self.starts_line = False
        #: Places in the flat list: of each pipe, and of the first equals sign after it, else 0.
        self.pipes: list[int] = []
        self.equals: list[int] = []

    def awaits_equals(self) -> bool:
        return bool(self.equals) and not self.equals[-1]


def parse(text: str, included: bool, starts_line: bool = False) -> list[Node]:
    """Reads a page as it shows itself, or as it is included in another."""
    if "{{" not in text and "<" not in text:
        return [text]
    if (flat := _FLAT_CALL(text)) and "\n=" not in text:
        parts = [([name] if equals else None, [value]) for name, equals, value in _FLAT_PARTS(flat[2])]
        return [Braces(False, [flat[1]], parts, starts_line)]
    return _Parser(text, included, starts_line).parse()


class _Parser:
    def __init__(self, text: str, included: bool, starts_line: bool) -> None:
        self.text, self.included, self.starts_line = text, included, starts_line
        self.only_parts = included and "<onlyinclude>" in text and "</onlyinclude>" in text
        self.nodes: list[Node] = []
        self.stack: list[_Open] = []
        #: What a search did not find, and so need not be searched for again.
        self.absent: set[str] = set()

    def parse(self) -> list[Node]:
        text, nodes, stack = self.text, self.nodes, self.stack
        # The text from `done` to `at` has been read, and is not in the list yet.
        done = at = self._next_included_part(0) if self.only_parts else 0
        while True:
            top = stack[-1] if stack else None
            found = (_OUTSIDE if top is None else _IN_HEADING if top.kind == "=" else _INSIDE)(text, at)
            if found is None:
                break
            token = found[0]
            start, at = found.span()
            first = token[0]
            if first == "<":
                done, at = self._angle(done, start, token)
            elif first == "{":
                nodes += text[done:start], ""
                opened = _Open("{", len(nodes), len(token))
                opened.after_dash = start > done and text[start - 1] == "-"
                opened.starts_line = text[start - 1] == "\n" if start else self.starts_line
                stack.append(opened)
                done = at
            elif top is None or (first == "[" and token[-1] == "]"):
                continue
            elif first == "|":
                if top.kind != "[":
                    nodes.append(text[done:start])
                    self._add_arguments(top, token)
                    done = at
            elif first == "=":
                if top.awaits_equals():
                    nodes += text[done:start], "="
                    top.equals[-1] = len(nodes) - 1
                    done = at
            elif top.kind == "{" and token[:2] == "}}":
                nodes.append(text[done:start])
                done = at = start + self._close(top, min(len(token), top.count))
            else:
                at = self._shield(top, token, start)
        nodes.append(text[done:])
        for opened in stack:
            if opened.kind == "{":
                nodes[opened.start - 1] = "{" * opened.count
        return nodes

    def _add_arguments(self, top: _Open, token: str) -> None:
        """The value of the last one is yet to be read."""
        nodes, first = self.nodes, len(self.nodes)
        if token == "|":
            nodes.append("|")
            top.pipes.append(first)
            top.equals.append(0)
            return
        for argument in token[1:].split("|"):
            nodes.append("|")
            nodes += argument.partition("=")
        top.pipes += range(first, len(nodes), 4)
        top.equals += range(first + 2, len(nodes), 4)
        nodes.pop()

    def _shield(self, top: _Open, token: str, start: int) -> int:
        """Links, headings and language conversions stay text, but hide their content from the braces."""
        if token[0] == "[":
            self.stack.append(_Open("[", 0, len(token)))
        elif token == "-{":
            self.stack.append(_Open("-", 0))
        elif token == "\n":
            if top.kind == "=":
                self._pop()
            self._start_line(start + 1)
        elif token == "]]" and top.kind == "[":
            top.count -= 2
            if top.count < 2:
                self._pop()
        elif token == "}-" and top.kind == "-":
            self._pop()
        else:
            return start + 1
        return start + len(token)

    def _start_line(self, at: int) -> None:
        # A single equals sign rather ends an argument's name.
        if self.stack and self.text.startswith("==" if self.stack[-1].awaits_equals() else "=", at):
            self.stack.append(_Open("=", 0))

    def _pop(self) -> None:
        height = self.stack.pop().height
        if self.stack and self.stack[-1].height < height:
            self.stack[-1].height = height

    def _close(self, top: _Open, width: int) -> int:
        nodes = self.nodes
        ends = [*top.pipes, len(nodes)]
        parts: list[Part] = [
            (nodes[pipe + 1 : equals], nodes[equals + 1 : end]) if equals else (None, nodes[pipe + 1 : end])
            for pipe, equals, end in zip(top.pipes, top.equals, ends[1:], strict=True)
        ]
        top.count -= width
        top.height += 1
        braces = Braces(width == 3, nodes[top.start : ends[0]], parts, top.starts_line and not top.count)
        nodes[top.start :] = [braces if top.height <= DEEPEST_NESTING else None]
        top.pipes, top.equals = [], []
        if top.count < 2:
            nodes[top.start - 1] = "{" * top.count
            if top.count and top.after_dash and len(self.stack) > 1:
                top.kind = "-"
            else:
                self._pop()
        return width

    def _angle(self, done: int, start: int, token: str) -> tuple[int, int]:
        """Reads a comment or a tag. Gives `done` and `at`."""
        text = self.text
        if token == "<!--":
            return self._comment(done, start)
        name, after_name = token[1:].lower().removesuffix(">"), start + len(token)
        if self.only_parts and text.startswith("</onlyinclude>", start):
            return self._skip(done, start, self._next_included_part(start))
        after_name -= token.endswith(">")
        end = 0 if ">" in self.absent else text.find(">", after_name) + 1
        if not end:
            self.absent.add(">")
            return done, after_name
        closes_itself = text[end - 2] == "/"
        if name == ("noinclude" if self.included else "includeonly"):
            closing = None if closes_itself else _CLOSING_TAGS[name](text, end)
            if not (closing or closes_itself or token.islower()):
                return done, end
            return self._skip(done, start, closing.end() if closing else end if closes_itself else len(text))
        if name not in TAG_KINDS:
            is_ignored = (name.lstrip("/") == "includeonly") == self.included
            return self._skip(done, start, end) if is_ignored else (done, after_name)
        content, attributes = None, text[after_name : end - 1 - closes_itself]
        if not closes_itself:
            closing = None if name in self.absent else re.compile(rf"(?i)</{name}\s*>").search(text, end)
            if closing is None:
                self.absent.add(name)
                return done, end
            content, end = text[end : closing.start()], closing.end()
        self.nodes += text[done:start], Tag(name, attributes, content, text[start:end], self.included)
        return end, end

    def _skip(self, done: int, start: int, end: int) -> tuple[int, int]:
        self.nodes.append(self.text[done:start])
        return end, end

    def _next_included_part(self, at: int) -> int:
        start = self.text.find("<onlyinclude>", at)
        return len(self.text) if start < 0 else start + len("<onlyinclude>")

    def _comment(self, done: int, start: int) -> tuple[int, int]:
        """Comments that have a line to themselves take the line with them."""
        text = self.text
        end = text.find("-->", start + 4) + 3
        if end < 3:
            return self._skip(done, start, len(text))
        indent = done + len(text[done:start].rstrip(" \t"))
        if indent and text[indent - 1] == "\n":
            after = self._after_spaces(end)
            while text.startswith("<!--", after) and (close := text.find("-->", after + 4)) >= 0:
                after = self._after_spaces(close + 3)
            if text.startswith("\n", after):
                self._start_line(after + 1)
                return self._skip(done, indent, after + 1)
        return self._skip(done, start, end)

    def _after_spaces(self, at: int) -> int:
        spaces = _SPACES(self.text, at)
        return spaces.end() if spaces else at
