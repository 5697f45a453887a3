"""The variables and functions that give parts of titles, namespaces and addresses."""

from collections.abc import Callable
from urllib.parse import unquote_plus

from archive_scanners.mediawiki.expansion import placeholders
from archive_scanners.mediawiki.expansion.escapes import escape_wikitext
from archive_scanners.mediawiki.expansion.frames import Frame
from archive_scanners.mediawiki.expansion.functions.conditions import LOOKUP_WORK
from archive_scanners.mediawiki.expansion.functions.signatures import Function, Variable, eager, integer
from archive_scanners.mediawiki.expansion.wiki import SPECIAL, Title, Wiki, url_form
from archive_scanners.mediawiki.site import FILE, MEDIA

Part = Callable[[Wiki, Title], str]
MOST_TITLE_PARTS = 25


def _steps(wiki: Wiki, title: Title) -> list[str]:
    return title.text.split("/") if wiki.has_subpages(title.namespace) else [title.text]


def _subject(title: Title) -> Title:
    return title._replace(namespace=title.namespace & ~1) if title.namespace > 0 else title


def _talk(part: Part) -> Part:
    def of_talk_page(wiki: Wiki, title: Title) -> str:
        has_talk = title.namespace >= 0 and not title.interwiki
        return part(wiki, title._replace(namespace=title.namespace | 1)) if has_talk else ""

    return of_talk_page


def _namespace(wiki: Wiki, title: Title) -> str:
    return wiki.namespace_name(title.namespace)


#: Each also has a form for addresses, whose id ends in a further "e".
_PARTS: dict[str, Part] = {
    "pagename": lambda wiki, title: title.text,
    "fullpagename": Wiki.prefixed,
    "subpagename": lambda wiki, title: _steps(wiki, title)[-1],
    "rootpagename": lambda wiki, title: next(filter(None, _steps(wiki, title)), title.text),
    "basepagename": lambda wiki, title: "/".join(_steps(wiki, title)[:-1]) or title.text,
    "talkpagename": _talk(Wiki.prefixed),
    "subjectpagename": lambda wiki, title: wiki.prefixed(_subject(title)),
    "namespace": _namespace,
    "talkspace": _talk(_namespace),
    "subjectspace": lambda wiki, title: _namespace(wiki, _subject(title)),
}


def _spelled(part: Part, spell: Callable[[str], str]) -> Part:
    return lambda wiki, title: escape_wikitext(spell(part(wiki, title)))


_OF_TITLE: dict[str, Part] = {
    **{id: _spelled(part, str) for id, part in _PARTS.items()},
    **{f"{id}e": _spelled(part, url_form) for id, part in _PARTS.items()},
    "namespacenumber": lambda wiki, title: str(title.namespace),
    "pageid": lambda wiki, title: str(wiki.page_id(title) or 0),
}


def _title(frame: Frame, name: str) -> Title | None:
    frame.engine.budget.spend(LOOKUP_WORK // 2)
    return frame.engine.wiki.title(name)


def _of_this_page(part: Part) -> Variable:
    return lambda frame: part(frame.engine.wiki, frame.engine.wiki.current_title())


def _of_this_namespace(part: Part) -> Variable:
    """The title stays unread, so that the result can be kept for other pages."""

    def variable(frame: Frame) -> str:
        wiki = frame.engine.wiki
        return part(wiki, Title(wiki.current_namespace(), "", "", "", 0))

    return variable


def _of_named_page(part: Part) -> Function:
    return eager(lambda frame, name: part(frame.engine.wiki, title) if (title := _title(frame, name)) else "")


def _ns(frame: Frame, name: str) -> str:
    wiki = frame.engine.wiki
    namespace = integer(name) if integer(name) or name == "0" else wiki.namespace_id(name)
    return "" if namespace is None else wiki.namespace_name(namespace)


def _url(is_full: bool, is_escaped: bool) -> Function:
    def url(frame: Frame, name: str, query: str = "") -> str:
        wiki = frame.engine.wiki
        if placeholders.names_this_page(name, wiki):
            title: Title | None = Title(0, placeholders.ADDRESS, "", "", 0)
        else:
            name = placeholders.examined(name, frame)
            title = _title(frame, name) or _title(frame, unquote_plus(name))
        if title is None:
            return ""
        if title.namespace == MEDIA:
            title = title._replace(namespace=FILE)
        address = wiki.local_url(title, query)
        if is_full:
            address = wiki.server + address + (f"#{title.fragment.replace(' ', '_')}" * bool(title.fragment))
        return address.replace("&", "&amp;") if is_escaped else address

    function = eager(url)
    vars(function)["takes_placeholders"] = True
    return function


def _special(frame: Frame, name: str) -> str:
    wiki = frame.engine.wiki
    return f"{wiki.namespace_name(SPECIAL)}:{wiki.language.upper_first(name)}"


def _titleparts(frame: Frame, name: str, count: str = "", first: str = "") -> str:
    title = _title(frame, name)
    if title is None:
        return name
    steps = frame.engine.wiki.prefixed(title).split("/", MOST_TITLE_PARTS - 1)
    start = integer(first)
    return "/".join(steps[start - (start > 0) :][: integer(count) or None])


def _rel2abs(frame: Frame, path: str, base: str = "") -> str:
    wiki = frame.engine.wiki
    base, path = base or wiki.prefixed(wiki.current_title()), path.rstrip(" /")
    if path in ("", "."):
        return base
    is_relative = path.startswith(("/", "./", "../")) or path == ".."
    steps: list[str] = []
    for step in f"{base * is_relative}/{path}".split("/"):
        if step == ".." and not steps:
            return frame.fail("#rel2abs", "the path leads above the root")
        if step == "..":
            steps.pop()
        elif step not in ("", "."):
            steps.append(step)
    return "/".join(steps)


def _pagesize(frame: Frame, name: str, option: str = "") -> str:
    wiki, title = frame.engine.wiki, _title(frame, name)
    size = len(((title and wiki.source(title)) or "").encode(errors="replace"))
    frame.engine.budget.spend(LOOKUP_WORK + size // 16)
    return str(size) if frame.engine.names.keyword(option) else wiki.language.format_number(str(size))


VARIABLES: dict[str, Variable] = {
    id: _of_this_namespace(part) if "space" in id else _of_this_page(part) for id, part in _OF_TITLE.items()
} | {"pagename": lambda _: placeholders.NAME, "fullpagename": lambda _: placeholders.FULL_NAME}
FUNCTIONS: dict[str, Function] = {
    **{id: _of_named_page(part) for id, part in _OF_TITLE.items()},
    "ns": eager(_ns),
    "nse": eager(lambda frame, name: url_form(_ns(frame, name))),
    "localurl": _url(False, False),
    "localurle": _url(False, True),
    "fullurl": _url(True, False),
    "fullurle": _url(True, True),
    "canonicalurl": _url(True, False),
    "canonicalurle": _url(True, True),
    "pagesize": eager(_pagesize),
    "#special": eager(_special),
    "#speciale": eager(lambda frame, name: url_form(_special(frame, name))),
    "#titleparts": eager(_titleparts),
    "#rel2abs": eager(_rel2abs),
}
