"""The one set of weights by which every index is searched."""

from typing import NamedTuple

#: Scores are whole numbers out of this, so that their parts add up exactly and in any order.
WHOLE = 1 << 30
#: One occurrence in a body of average length, and 1 among the weights that kernels take.
UNIT = 1 << 12


class Likeness(NamedTuple):
    """What an occurrence is worth beside one of the word as it was typed."""

    #: Another inflection.
    relative: float = 0.7
    #: In the other form of its script, or with signs inside: Wi-Fi for wifi.
    variant: float = 0.9
    #: With accents where none were typed, and with others than those that were.
    accented: float = 0.6
    misaccented: float = 0.1
    #: .NET for net, and the reverse.
    with_symbol: float = 0.3
    without_symbol: float = 0.02
    #: Of the pages of a word's rarer forms, the share that lack its commonest form.
    other_pages: float = 0.6


class Field(NamedTuple):
    #: How many occurrences in the body one in this field is worth.
    weight: float
    #: BM25's b: how much a long field is discounted.
    b: float


class Passage(NamedTuple):
    """A page gains by its best stretch of `length` positions, which is scored like a small page."""

    length: int
    weight: float
    #: As BM25's. At 0, only a word's first occurrence counts.
    k1: float


class Weights(NamedTuple):
    body: Field = Field(1, b=0.75)
    heading: Field = Field(8, b=0.5)
    title: Field = Field(7, b=0.75)
    # Each alias or link names the page on its own, so the others hardly dilute it.
    alias: Field = Field(4, b=0.3)
    anchor: Field = Field(10, b=0.1)
    # A value mostly names something else than the page's subject, such as its country or its successor.
    infobox: Field = Field(0.3, b=0.3)
    #: A word's counts are summed over the fields and saturate once: titles, headings and anchors repeat each
    #: other, so scoring them apart would count one fact thrice.
    k1: float = 1.8
    #: For having all of the query's words. It falls with the cube of their share that a page has.
    words: float = 0.2
    likeness: Likeness = Likeness()
    #: The weights of wifi beside Wi and Fi, of U, S and A beside usa, of one character of a Chinese word,
    #: of a root, and of a word that replaces a misspelt one.
    joined: float = 0.5
    fragment: float = 0.15
    character: float = 0.7
    root: float = 0.6
    corrected: float = 0.6
    #: For two words that stand as in the query, and for two within `window` positions.
    adjacent: float = 0.35
    near: float = 0.15
    window: int = 6
    #: The first is about a sentence, and gives the snippet. The second finds a section on the subject,
    #: which the length of a long page would hide.
    sentence: Passage = Passage(16, 0.3, k1=0)
    section: Passage = Passage(200, 0.3, k1=3)
    #: The best ranked page's relevance counts this much more than the last page's.
    static: float = 0.2

    @property
    def most(self) -> float:
        """What no page's relevance reaches."""
        nearness = self.adjacent + self.near + self.sentence.weight + self.section.weight
        return (1 + self.words + nearness) * (1 + self.static) * 1.01
