"""Gives back what pages other than articles are made of, since the trees have mostly seen articles."""

import re

import numpy as np
from numpy.typing import NDArray

from archive_scanners.native import Text, kernel
from archive_scanners.native.chars import find
from archive_scanners.web.documents.html.boxes import Hint
from archive_scanners.web.documents.html.signals import Floats, Layout
from archive_scanners.web.documents.page import Form

Mask = NDArray[np.bool_]

#: With fewer bytes outside links and headings than the first, a page has no article. With fewer than the
#: second, what it has may only introduce a list.
NO_ARTICLE_BYTES, INTRODUCTION_BYTES = 80, 600
#: A list is the page's content if it is at least this long, as a share of its introduction.
LIST_FACTOR = 0.5
#: It has at least this many like entries, and at most this many other blocks between it and the introduction.
MIN_ENTRIES, MAX_GAP = 3, 2
#: The share of a page without furniture from which it counts as a bare document.
BARE_SHARE = 0.8

_NOTICES = [Hint.FOOTER, Hint.CONSENT, Hint.DIALOG, Hint.RELATED, Hint.SHARE]
_FURNITURE = [
    *(Hint.FOOTER, Hint.ASIDE, Hint.MENU, Hint.RELATED, Hint.SHARE),
    *(Hint.OFFER, Hint.CONSENT, Hint.DIALOG, Hint.FORM, Hint.UNSEEN),
]
_FORUM_URL = re.compile(
    r"[/.](?:forums?|discuss(?:ions?)?|threads?|(?:view|show)(?:topic|thread))[/.?]"
    r"|/(?:questions|comments)/\w*\d|/(?:issues|pull)/\d+$"
)
_FORUM_TYPES = re.compile(rb'[/"](?:DiscussionForumPosting|QAPage)["\'\s>]')


def declares_forum(url: str, html: bytes) -> bool:
    """By its address, or by a type of schema.org in its microdata or JSON-LD."""
    return bool(_FORUM_URL.search(url) or (_names_forum_type(html) and _FORUM_TYPES.search(html)))


@kernel
def _names_forum_type(html: Text) -> int:
    """Skips from one rare capital to the next, which Python's own search does not."""
    end = len(html)
    return 1 if min(find(html, b"ForumPosting", 0, end), find(html, b"QAPage", 0, end)) < end else 0


def settle(layout: Layout, chances: Floats, is_forum: bool) -> Mask:
    """Which blocks are main text."""
    page = _Page(layout, chances)
    page.drop_notices()
    page.drop_teasers()
    page.add_posts(is_forum)
    page.add_records()
    page.add_list()
    page.add_reference()
    page.add_remainder()
    page.add_headings()
    return page.kept if page.kept.any() else ~page.kept


class _Page:
    def __init__(self, layout: Layout, chances: Floats) -> None:
        self._layout, self._chances = layout, chances
        self._words = layout.unlinked * (layout.level == 0)
        self._title = int(layout.box[layout.heading])
        self._comments = self._named([Hint.COMMENT])
        self._furniture = self._named(_FURNITURE)
        self._plain = ~self._furniture & ~self._comments
        #: The block that is most surely prose of the main text.
        self._core = int(np.argmax(chances**2 * np.minimum(self._words + 1, 300) * (1 + 2 * self._plain)))
        self.kept: Mask = chances > 0.5

    def drop_notices(self) -> None:
        """What a site calls a footer, a dialog or comments goes, if it stands beside other text."""
        layout = self._layout
        if not self._plain.any():
            return
        article = np.flatnonzero(self._plain & (self.kept | ~(self.kept & self._plain).any()))
        notices = self._named(_NOTICES)
        if self._words[self.kept & notices].sum() > max(INTRODUCTION_BYTES, 2 * self._words[article].sum()):
            # So much text is more likely an article in a box with a misleading name.
            notices[:] = False
        notices |= self._comments & (layout.likes[layout.hinted[Hint.COMMENT]] > 1)
        notices |= self._comments & ~self._comments[self._core]
        notices[article[0] : article[-1]] = False
        self.kept &= ~notices

    def drop_teasers(self) -> None:
        """Links go, with their headings, if they stand outside the box of the heading and all the prose."""
        layout = self._layout
        prose = layout.box[self.kept & (layout.level == 0) & (layout.linked < 0.8)]
        if len(prose):
            first, last = min(self._title, int(prose.min())), max(self._title, int(prose.max()))
            self.kept &= layout.within(layout.boxes.holding(first, last))

    def _named(self, hints: list[Hint]) -> Mask:
        """The blocks in a box with one of these hints, unless it wraps the page's heading or bulk."""
        layout = self._layout
        boxes = layout.hinted[hints]
        wraps = (boxes <= self._title) & (layout.ends[boxes] > self._title) & (layout.counts[boxes] > 1)
        if Hint.COMMENT not in hints:
            wraps |= layout.sizes[boxes] > max(0.7 * layout.sizes[0], INTRODUCTION_BYTES)
        return np.asarray(((boxes > 0) & ~wraps).any(axis=0))

    def add_posts(self, is_forum: bool) -> None:
        """Replies stay where the page is a discussion, and comments also where they comment on no article."""
        layout = self._layout
        posts = layout.hinted[Hint.POST]
        is_forum |= bool(layout.hinted[Hint.FORUM, layout.heading] or layout.hinted[Hint.FORUM, self._core])
        if is_forum or self._words[self.kept & ~self._comments].sum() < NO_ARTICLE_BYTES:
            self._plain |= self._comments & ~self._furniture
            self.kept |= self._plain & (self._comments | (posts > 0))
        elif posts[self._core]:
            self.kept |= self._plain & (posts > 0)
        if is_forum:
            self.kept[layout.heading :] |= (self._plain & (layout.linked < 0.5))[layout.heading :]

    def add_records(self) -> None:
        """Where the main text is one of several boxes from one template, as posts are, all of them stay."""
        layout = self._layout
        paths, inner = layout.paths[layout.box], int(layout.box[self._core])
        repeated = (layout.ends > inner) & (layout.likes > 1) & (layout.counts > 1)
        for box in np.flatnonzero(repeated[: inner + 1]).tolist():
            parts = np.bincount(paths, layout.within(box))[paths] > 0
            likes = np.flatnonzero(layout.paths == layout.paths[box])
            owner = likes[np.maximum(np.searchsorted(likes, layout.box, "right") - 1, 0)]
            inside = (owner <= layout.box) & (layout.box < layout.ends[owner])
            # A like has two of the box's parts, such as an author and a paragraph.
            pairs = set(zip(owner[parts & inside].tolist(), paths[parts & inside].tolist(), strict=True))
            shared = np.bincount([like for like, _ in pairs], minlength=len(layout.ends))
            if (shared >= 2).sum() < 2:
                continue
            records = inside & (shared[owner] >= 1)
            own, rest = self._words[layout.within(box)].sum(), self._words[records].sum()
            holds_title = box <= self._title < layout.ends[box]
            if own < 0.7 * rest or not holds_title:
                self.kept |= records & self._plain
                return

    def add_list(self) -> None:
        """An index keeps its list, and a page without prose keeps all but its furniture."""
        layout = self._layout
        prose = self._words[self.kept].sum()
        rest = self._plain & ~self.kept
        if (in_main := layout.hinted[Hint.MAIN] > 0)[layout.heading]:
            rest &= in_main
        if prose < NO_ARTICLE_BYTES:
            self.kept |= rest
            return
        rest[: layout.heading] = False
        box = layout.boxes.holding(self._title, int(layout.box[self._core]))
        if prose < INTRODUCTION_BYTES and not (rest & layout.within(box)).any():
            box = layout.larger[box]
        rest &= layout.within(box)
        # It must follow the introduction at once.
        paths = layout.paths[layout.box]
        entries = rest & (np.bincount(paths, rest)[paths] >= MIN_ENTRIES)
        if (
            layout.size[(np.bincount(paths, entries)[paths] > 0) & layout.within(box)].sum()
            > LIST_FACTOR * prose
        ):
            first = int(entries.argmax())
            if self.kept[max(first - MAX_GAP - 1, 0) : first + 2].any():
                self.kept |= rest

    def add_reference(self) -> None:
        """Tables and definitions stay with the main text. A page with code is a manual, and stays whole."""
        layout = self._layout
        forms = np.array([block.form for block in layout.blocks], object)
        main = layout.within(layout.main_box(self._chances))
        near = layout.within(layout.boxes.holding(self._title, int(layout.box[self._core])))
        tabular = (forms == Form.ROW) | (layout.hinted[Hint.DEFINITION] > 0)
        self.kept |= self._plain & tabular & (main | (near & (layout.linked < 0.5)))
        # A list of which the trees keep half is not left with gaps.
        lists = layout.larger[layout.hinted[Hint.LIST]]
        items = self._plain & (layout.hinted[Hint.LIST] > 0) & (forms == Form.ITEM)
        self.kept |= items & (2 * np.bincount(lists, items & self.kept) >= np.bincount(lists, items))[lists]
        if (code := self._plain & (forms == Form.CODE)).any():
            sure = np.flatnonzero(code | (self.kept & self._plain & (layout.prose > 0)))
            span = slice(sure[0], sure[-1] + 1)
            self.kept[span] |= self._plain[span]
            self.kept[span.stop :] |= (main & self._plain)[span.stop :]

    def add_remainder(self) -> None:
        """Where the trees find almost nothing to drop, the page is a bare document and stays whole."""
        layout = self._layout
        if layout.size[self.kept].sum() > BARE_SHARE * layout.sizes[0] and self._plain.all():
            self.kept |= layout.within(layout.main_box(np.maximum(self._chances, self.kept)))

    def add_headings(self) -> None:
        """A heading stays with the block after it, and the page's own also if `title` does not repeat it."""
        layout = self._layout
        for at in np.flatnonzero((layout.level > 0) & self._plain & ~self.kept)[::-1].tolist():
            if at + 1 < len(self.kept) and not 0 < layout.level[at + 1] <= layout.level[at]:
                self.kept[at] = self.kept[at + 1] and (at > layout.heading or layout.linked[at] < 0.5)
        own = layout.blocks[layout.heading]
        if own.level == 1 and own.text.casefold() not in layout.title.casefold():
            self.kept[layout.heading] = True
