"""The elements of a page as a flat list, and what their tags, roles and class names say about them."""

import re
from collections.abc import Mapping
from enum import IntEnum, auto
from functools import lru_cache

Attributes = Mapping[str, str | None]


class Boxes:
    """Elements in document order. Those within box `n` are the boxes from `n + 1` up to `ends[n]`."""

    def __init__(self) -> None:
        self.tags = ["body"]
        self.attributes: list[Attributes] = [{}]
        self.parents = [0]
        self.ends = [1]

    def holding(self, one: int, other: int) -> int:
        """The innermost box that holds both."""
        while one != other:
            one, other = min(one, other), self.parents[max(one, other)]
        return one


class Hint(IntEnum):
    MAIN = 0
    ARTICLE = auto()
    BODY = auto()
    CONTENT = auto()
    LEAD = auto()
    TITLE = auto()
    HEADER = auto()
    FOOTER = auto()
    #: The footer of an article or a quotation, since the site's is not read.
    SIGNATURE = auto()
    ASIDE = auto()
    MENU = auto()
    COMMENT = auto()
    POST = auto()
    FORUM = auto()
    RELATED = auto()
    CARD = auto()
    SHARE = auto()
    OFFER = auto()
    CONSENT = auto()
    DIALOG = auto()
    FORM = auto()
    AUTHOR = auto()
    META = auto()
    CAPTION = auto()
    MEDIA = auto()
    QUOTE = auto()
    LIST = auto()
    DEFINITION = auto()
    TABLE = auto()
    UNSEEN = auto()


_TAGS = {
    Hint.MAIN: "main",
    Hint.ARTICLE: "article",
    Hint.HEADER: "header",
    Hint.SIGNATURE: "footer address",
    Hint.ASIDE: "aside",
    Hint.MENU: "nav menu",
    Hint.DIALOG: "dialog",
    Hint.FORM: "form button label fieldset",
    Hint.META: "time",
    Hint.CAPTION: "figcaption",
    Hint.MEDIA: "figure",
    Hint.QUOTE: "blockquote",
    Hint.LIST: "li",
    Hint.DEFINITION: "dl",
    Hint.TABLE: "table",
    Hint.UNSEEN: "noscript",
}
# Sites name their parts in English whatever their language. Each pattern is sought at the start of a word.
_WORDS = {
    Hint.MAIN: r"main\b|primary\b",
    Hint.ARTICLE: r"article|story|hentry|post\b|entry|blog posting",
    Hint.BODY: r"(?:article|entry|post|story|news|blog) ?(?:body|content|text)|rich ?text|body ?(?:text|copy)"
    r"|rte\b|wysiwyg|prose|markdown|parser output|text ?(?:block|editor)",
    Hint.CONTENT: r"content|text\b|body|paragraph|section",
    Hint.LEAD: r"lead|intro|standfirst|abstract|summary|dek\b|sub ?(?:title|head|line)|description",
    Hint.TITLE: r"title|headline|heading",
    Hint.HEADER: r"header|masthead|hero",
    Hint.FOOTER: r"\w*footer|foot\b|copyright|colophon|contentinfo|legal|disclaimer|imprint",
    Hint.ASIDE: r"\w*sidebar|side\b|aside|widget|complementary|rail\b|secondary",
    Hint.MENU: r"nav|menu|breadcrumb|pagina|pager|next\b|prev\b|previous|toolbar|skip",
    Hint.COMMENT: r"[ck]omment(?!ary)|disqus|respond|discussion|reviews?\b",
    Hint.POST: r"thread|topic|question|answer|repl(?:y|ies)|message",
    Hint.FORUM: r"forum|qa ?page|phpbb|bbpress",
    Hint.RELATED: r"\w*related|recommend|popular|most\b|trending|more\b|similar|latest|recent|also\b|recirc",
    Hint.CARD: r"teaser|card|excerpt|tile|preview|thumb",
    Hint.SHARE: r"shar(?:e|ing|iff)|social|follow|likes?\b|print\b|rating",
    Hint.OFFER: r"newsletter|subscri|sign ?up|promo|ads?\b|advert|sponsor|cta\b|banner|paywall|donat|login",
    Hint.CONSENT: r"\w*cookie|consent|gdpr|privacy|cmp\b",
    Hint.DIALOG: r"modal|popup|overlay|(?:alert)?dialog|tooltip|dropdown",
    Hint.FORM: r"form\b|button|btn|search",
    Hint.AUTHOR: r"author|byline|bio\b|about|profile|contact|vcard",
    Hint.META: r"\w*meta|date|time|tags\b|categories|posted|published|info\b|source",
    Hint.CAPTION: r"caption|credit",
    Hint.MEDIA: r"gallery|slide|carousel|video|player|image|photo|figure",
    Hint.QUOTE: r"tweet|instagram|embed",
    Hint.UNSEEN: r"hidden|hide\b|sr only|screen reader|no ?print|d none|nocontent",
}
_BY_TAG = {tag: hint for hint, tags in _TAGS.items() for tag in tags.split()}
_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _WORDS.items()}
_ANY = re.compile("|".join(_WORDS.values()))
# The only patterns of two words start like this.
_PAIR = re.compile(
    r"\b(?=((?:article|entry|post|story|news|blog|rich|body|parser|text|sub|qa|sign|sr|screen|no|d) \w+))"
)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These tell what an element has or is about, and not what it is.
_STATE = re.compile(r"(?:tag|category|has|with|no|format|status)[-_](?!print)")
_NAMING = ("class", "role", "itemprop", "itemtype")
_ANCHORED = frozenset(("a", "dt", "h1", "h2", "h3", "h4", "h5", "h6"))
_SECTION = re.compile(r"(?:ref|sub)*sect(?:ion|\d)(?:\s|$)")
_MAX_NAME_CHARACTERS = 300


def describe(tag: str, attributes: Attributes) -> tuple[str, tuple[Hint, ...]]:
    """An element's kind, which the likes of it share, and its hints."""
    if not attributes:
        return _describe(tag, "")
    if len(attributes) == 1 and "class" in attributes:
        return _describe(tag, (attributes["class"] or "")[:_MAX_NAME_CHARACTERS])
    names = [attributes[key] or "" for key in _NAMING if key in attributes]
    if "id" in attributes and not _is_anchor(tag, attributes.get("class") or ""):
        names.append(attributes["id"] or "")
    return _describe(tag, " ".join(names)[:_MAX_NAME_CHARACTERS])


def _is_anchor(tag: str, classes: str) -> bool:
    """Whether an id such as "cookies" would name a section's subject, and not a part of the site."""
    return tag in _ANCHORED or (tag == "section" and not classes) or _SECTION.match(classes) is not None


@lru_cache(8192)
def _describe(tag: str, names: str) -> tuple[str, tuple[Hint, ...]]:
    parts = list(map(_read_name, names.split()))
    hints = {hint for _, found in parts for hint in found}
    # Sphinx sets each footnote in an `<aside>`.
    if tag in _BY_TAG and "footnote" not in names:
        hints.add(_BY_TAG[tag])
    return f"{tag} {parts[0][0]}" if parts else tag, tuple(hints)


@lru_cache(16384)
def _read_name(name: str) -> tuple[str, tuple[Hint, ...]]:
    words = " ".join(_WORD.findall(name)).lower()
    if _STATE.match(name):
        return words, ()
    parts = words.split()
    return words, sum(map(_read_words, [*parts, *_PAIR.findall(words)]), ())


@lru_cache(16384)
def _read_words(words: str) -> tuple[Hint, ...]:
    if not _ANY.match(words):
        return ()
    return tuple([hint for hint, pattern in _PATTERNS.items() if pattern.match(words)])
