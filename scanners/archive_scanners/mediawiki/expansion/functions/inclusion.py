"""The functions that bring in other text: modules, messages, tags, sections, and Wikisource's pages."""

import re
from collections.abc import Iterator
from html import escape

from archive_scanners.mediawiki.expansion import markers
from archive_scanners.mediawiki.expansion.compiler import (
    LINE_MARKUP,
    LONGEST_TEXT,
    Arguments,
    concatenate,
    run,
)
from archive_scanners.mediawiki.expansion.frames import BLANKS, Code, Frame, OverBudget
from archive_scanners.mediawiki.expansion.functions.conditions import LOOKUP_WORK
from archive_scanners.mediawiki.expansion.functions.signatures import Function, eager, integer
from archive_scanners.mediawiki.expansion.placeholders import examined
from archive_scanners.mediawiki.expansion.preprocessor import TAG_KINDS, Node, Tag
from archive_scanners.mediawiki.expansion.wiki import MEDIAWIKI, MODULE, Title

#: Where a book's last page is not given, this many missing pages in a row end it.
LONGEST_GAP = 50
MOST_BOOK_PAGES = 5000
FIRST_CUSTOM_NAMESPACE = 100

_BEGIN, _END = ("begin", "anfang", "começo", "התחלה"), ("end", "ende", "fim", "סוף")
_HEADING = re.compile(r"^(={1,6})(.+)\1[ \t]*$", re.MULTILINE)
_RANGE = re.compile(r"([0-9]{1,9})(?:\s*-\s*([0-9]{1,9}))?")
_LINK_TARGET = re.compile(r"\[\[([^\[\]|]+)")


def _invoke(frame: Frame, name: str, arguments: Arguments) -> str:
    from archive_scanners.mediawiki.expansion.lua import ScriptError

    engine = frame.engine
    module = engine.wiki.title_in(MODULE, name) if MODULE in engine.wiki.namespaces else None
    if module is None or not arguments:
        return frame.fail("#invoke", "no such module" if arguments else "no function is named")
    function, values = arguments.text(0, frame), arguments.values(frame, 1)
    caller = frame if any(map(callable, values.values())) else None
    scripts, runaways = engine.scripts, engine.scripts.runaways
    try:
        return scripts.invoke(module, function, Frame(engine, module, values, caller, frame.ancestors, frame))
    except ScriptError as error:
        return engine.fail(engine.wiki.prefixed(module), str(error))
    finally:
        if scripts.runaways != runaways:
            # Each runaway must be counted, and once a module is given up its earlier results are void.
            engine.accidents += 1
            engine.results.clear()


def _message(frame: Frame, key: str, arguments: Arguments) -> str:
    engine, wiki = frame.engine, frame.engine.wiki
    engine.budget.spend(LOOKUP_WORK)
    title = wiki.title_in(MEDIAWIKI, key)
    page = engine.load(title) if title else None
    text = page.source if page else None
    if text is None:
        text = wiki.language.message(wiki.language.lower_first(key.replace(" ", "_")))
    if page is None or text is None:
        return frame.fail("int", f"unknown message {key}")
    values = {f"${number}": argument.text(frame) for number, argument in enumerate(arguments, 1)}
    engine.budget.spend(text.count("$") * (1 + max(map(len, values.values()), default=0) // 16))
    text = re.sub(r"\$[0-9]+", lambda place: values.get(place[0], place[0]), text)
    return engine.enter(frame, page, {}, part=lambda inner: inner.preprocess(text))


def _tag(frame: Frame, name: str, arguments: Arguments) -> str:
    name = name.lower()
    content = arguments[0].untrimmed(frame) if arguments else None
    values = {}
    for argument in arguments[1:]:
        frame.engine.budget.spend(2)
        if argument.name is not None:
            parts = argument.name, argument.value
            key, value = (examined(run(each, frame), frame).strip(BLANKS) for each in parts)
            frame.engine.budget.spend((len(key) + len(value)) // 4)
            is_quoted = len(value) > 1 and value[0] in "\"'" and value[-1] in "\"'"
            values[key] = value[1:-1] if is_quoted else value
    if name == "pages":
        return _book_pages(frame, values)
    attributes = "".join(f' {_escaped(key)}="{_escaped(value)}"' for key, value in values.items())
    if name not in TAG_KINDS:
        return f"<{name}{attributes}/>" if content is None else f"<{name}{attributes}>{content}</{name}>"
    if content is None:
        return markers.strip(frame, name, f"<{name}{attributes}/>")
    return markers.strip_tag(frame, name, attributes, content)


def _escaped(text: str) -> str:
    return escape(markers.kill(text), quote=False).replace('"', "&quot;")


def _is_label(node: Node, attributes: tuple[str, ...], name: str) -> bool:
    if not (name and isinstance(node, Tag) and node.name == "section" and name in node.attributes):
        return False
    return name in map(node.attribute_values().get, attributes)


def _section(frame: Frame, title: Title, begin: str, end: str, instead: str | None = None) -> str:
    """The labelled parts of a page, or with `instead` all else. Without `begin`, from the page's start."""
    engine = frame.engine
    page = engine.load(title)
    if page.source is None:
        return frame.fail("#lst", f"no page {engine.wiki.prefixed(title)}")
    engine.budget.spend(2 * len(page.pieces) + len(page.source) // 64)
    chosen: list[Code] = []
    is_inside = not begin and instead is None
    for node, code in page.pieces:
        if is_inside and _is_label(node, _END, end):
            is_inside = False
        elif not is_inside and _is_label(node, _BEGIN, begin):
            is_inside = True
            chosen.append(instead or "")
            engine.budget.spend(len(instead or "") // 16)
        elif is_inside == (instead is None):
            chosen.append(code)
    return engine.enter(frame, page, {}, part=concatenate(chosen))


def _page_title(frame: Frame, name: str) -> Title | None:
    engine = frame.engine
    engine.budget.spend(LOOKUP_WORK)
    return engine.included_title(name) if name.startswith(("/", "../")) else engine.wiki.title(name)


def _lst(frame: Frame, name: str, begin: str = "", end: str | None = None) -> str:
    title = _page_title(frame, name)
    return _section(frame, title, begin, begin if end is None else end) if title and (begin or end) else ""


def _lstx(frame: Frame, name: str, begin: str = "", instead: str = "", end: str = "") -> str:
    title = _page_title(frame, name)
    return _section(frame, title, begin, end or begin, instead) if title else ""


def _lsth(frame: Frame, name: str, first: str = "", last: str = "") -> str:
    title = _page_title(frame, name)
    page = frame.engine.load(title) if title else None
    if page is None or page.source is None:
        return frame.fail("#lsth", f"no page {name}")
    frame.engine.budget.spend(len(page.source) // 16 + page.source.count("\n="))
    text = _under_heading(page.source, first.lower(), last.lower())
    return frame.engine.enter(frame, page, {}, part=lambda inner: inner.preprocess(text)).strip(BLANKS)


def _under_heading(source: str, first: str, last: str) -> str:
    """From one heading to the end of its section, or of the section `last`. Without `first`, the lead."""
    headings = [(at, len(at[1]), at[2].strip().lower()) for at in _HEADING.finditer(source)]
    names = [name for _, _, name in headings]
    if first and first not in names:
        return ""
    index = names.index(first) if first else -1
    start = headings[index][0].end() if first else 0
    if last in names[index + 1 :]:
        index = names.index(last, index + 1)
    level = headings[index][1] if index >= 0 else 6
    end = next((at.start() for at, depth, _ in headings[index + 1 :] if depth <= level), len(source))
    return source[start:end]


def _book_pages(frame: Frame, options: dict[str, str]) -> str:
    """The text of <pages>. A space joins two pages, and a word that a hyphen breaks across them is mended."""
    engine = frame.engine
    if not options.get("index"):
        return frame.fail("<pages>", "no index is named")
    ends = options.get("from", "") + options.get("to", "")
    titles = list((_listed_pages if ends and not ends.isdecimal() else _numbered_pages)(frame, options))
    pieces: list[str] = []
    size = 0
    for title in titles:
        begin = options.get("fromsection", "") if title == titles[0] else ""
        end = options.get("tosection", "") if title == titles[-1] else ""
        only = options.get("onlysection", "")
        text = examined(_section(frame, title, begin or only, end or only), frame)
        size += len(text)
        if size > LONGEST_TEXT:
            raise OverBudget("too much text")
        if text.startswith(LINE_MARKUP):
            text = "\n" + text
        if pieces and pieces[-1].endswith("-") and not pieces[-1].endswith(("|-", "--", "}-")):
            pieces[-1] = pieces[-1][:-1]
        elif pieces and not pieces[-1].endswith("\n"):
            pieces.append(" ")
        pieces.append(text)
    engine.budget.spend(size // 16)
    return f"<div>\n{''.join(pieces)}\n</div>" if size else ""


def _in_custom_namespace(frame: Frame, name: str, namespaces: list[int]) -> Title | None:
    """The namespaces of a Wikisource have other names and numbers in each language, so all are tried."""
    wiki = frame.engine.wiki
    for namespace in namespaces:
        frame.engine.budget.spend(LOOKUP_WORK)
        title = wiki.title_in(namespace, name)
        if title and wiki.exists(title):
            return title
    return None


def _custom_namespaces(frame: Frame) -> list[int]:
    namespaces = frame.engine.wiki.namespaces
    return [id for id in namespaces if id >= FIRST_CUSTOM_NAMESPACE and id % 2 == 0 and id != MODULE]


def _ranges(text: str) -> list[range]:
    return [range(int(first), int(last or first) + 1) for first, last in _RANGE.findall(text)[:1000]]


def _numbered_pages(frame: Frame, options: dict[str, str]) -> Iterator[Title]:
    wiki, namespaces = frame.engine.wiki, _custom_namespaces(frame)
    first, last = (int(options.get(name, "")[:9] or 0) for name in ("from", "to"))
    ranges, excluded = _ranges(options.get("include", "")), _ranges(options.get("exclude", ""))
    if first or last:
        ranges.append(range(first or 1, (last or first + MOST_BOOK_PAGES) + 1))
    frame.engine.budget.spend(sum(len(each[:MOST_BOOK_PAGES]) for each in ranges) // 8)
    numbers = sorted({number for each in ranges for number in each[:MOST_BOOK_PAGES]})
    gap = 0
    for number in numbers[: MOST_BOOK_PAGES : max(integer(options.get("step", "")), 1)]:
        frame.engine.budget.spend(1 + len(excluded))
        if any(number in each for each in excluded):
            continue
        title = None
        for digits in dict.fromkeys([wiki.language.local_digits(str(number)), str(number)]):
            name = f"{options['index']}/{digits}"
            title = title or _in_custom_namespace(frame, name, namespaces)
            # A dump that lists no such namespace has the prefix as part of the title.
            if title is None and (title := wiki.title(f"Page:{name}")) and not wiki.exists(title):
                title = None
        gap = 0 if title else gap + 1
        if title:
            namespaces = [title.namespace] if title.namespace else []
            yield title
        elif gap >= LONGEST_GAP and first and not last:
            return


def _listed_pages(frame: Frame, options: dict[str, str]) -> list[Title]:
    """A book of single images has its pages as the links of its index page, and `from` and `to` name them."""
    wiki, namespaces = frame.engine.wiki, _custom_namespaces(frame)
    first, last = (_in_custom_namespace(frame, options.get(name, ""), namespaces) for name in ("from", "to"))
    page = first or last
    others = [id for id in namespaces if page and id != page.namespace]
    index = _in_custom_namespace(frame, options["index"], others)
    if page is None or index is None:
        return []
    targets = _LINK_TARGET.findall(frame.engine.load(index).source or "")
    frame.engine.budget.spend(LOOKUP_WORK * len(targets))
    titles = [each for each in map(wiki.title, targets) if each and each.namespace == page.namespace]
    start = titles.index(first) if first in titles else 0
    end = titles.index(last) + 1 if last in titles else len(titles)
    return [title for title in titles[start:end] if wiki.exists(title)]


FUNCTIONS: dict[str, Function] = {
    "#invoke": _invoke,
    "int": _message,
    "#tag": _tag,
    **dict.fromkeys(("#lst", "#section", "#abschnitt", "#trecho", "#קטע"), eager(_lst)),
    **dict.fromkeys(("#lstx", "#section-x", "#abschnitt-x", "#trecho-x", "#בלי קטע"), eager(_lstx)),
    **dict.fromkeys(("#lsth", "#section-h"), eager(_lsth)),
}
