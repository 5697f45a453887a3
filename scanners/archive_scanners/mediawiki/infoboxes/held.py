"""Finds the values that a template holds itself, as Template:Infobox argon does for its one article."""

from collections.abc import Callable, Iterable, Iterator

from archive_scanners.mediawiki.expansion.preprocessor import Braces, Node, Part, Tag, parse


def held_arguments(source: str, is_infobox: Callable[[bytes], object]) -> list[bytes]:
    """The arguments of each outermost infobox that a template calls when it is given none itself."""
    boxes = _boxes(parse(source, True), is_infobox)
    return ["".join(f"|{_argument(part)}" for part in box.parts).encode(errors="replace") for box in boxes]


def _boxes(nodes: Iterable[Node], is_infobox: Callable[[bytes], object]) -> Iterator[Braces]:
    """Not those in a parser function, which may choose between them."""
    for node in nodes:
        if isinstance(node, Braces) and not node.is_parameter:
            name = _wikitext(node.name).strip()
            if is_infobox(name.encode(errors="replace")):
                yield node
            elif not name.startswith("#"):
                for _, value in node.parts:
                    yield from _boxes(value, is_infobox)


def _argument(part: Part) -> str:
    name, value = part
    return ("" if name is None else f"{_wikitext(name)}=") + _wikitext(value)


def _wikitext(nodes: Iterable[Node]) -> str:
    """With each parameter's default in its place."""
    pieces = []
    for node in nodes:
        if isinstance(node, str):
            pieces.append(node)
        elif isinstance(node, Tag):
            pieces.append(node.wikitext)
        elif node is None:
            continue
        elif node.is_parameter:
            pieces += map(_argument, node.parts[:1])
        else:
            pieces.append("{{" + "|".join([_wikitext(node.name), *map(_argument, node.parts)]) + "}}")
    return "".join(pieces)
