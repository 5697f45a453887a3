"""Whether two different texts are copies of one page, and which earlier text each is a copy of."""

from typing import NamedTuple

from archive_scanners.native import Bytes, Ints, Ints32, kernel, part, routine
from archive_scanners.native import chars as c
from archive_scanners.web.duplicates.signatures import BINS, EMPTY, MARK, TITLE, WIDTH, WORDS

#: The shared shingles of two texts, in per cent of all that they have: where a canonical link vouches for
#: the pair, where nothing speaks against it, and where only its length speaks for it.
VOUCHED, NEAR, VERY_NEAR = 50, 80, 90
#: In shared words. Fewer than the first say nothing, and a frame seldom has as many as the second.
FEW_WORDS, MANY_WORDS = 30, 500
#: A text with at most this many shingles of its own, as one changed phrase gives, lies within the other.
STRAY_SHINGLES = 6

#: What a title adds to another: no word, only words that its text lacks, such as a site's name, or more.
NOTHING, ORNAMENT, SUBJECT = range(3)

#: A text is looked up by this many of its shingles, and compared with at most WAYS others for each.
KEYS, WAYS = 8, 4


class Texts(NamedTuple):
    """The distinct texts, each with what is known of the plainest URL that has it."""

    sketches: Ints32
    hosts: Ints
    #: Whether it has a title, and one that few other texts of its host have.
    is_titled: Bytes


@routine
def _sketch(texts: Texts, text: int) -> Ints32:
    return part(texts.sketches, text * WIDTH, (text + 1) * WIDTH)


@routine
def _overlap(one: Ints32, other: Ints32) -> tuple[int, int, int]:
    """About how many shingles both have, only the one, and only the other. Frames are left out."""
    both, ones, others, filled = 0, 0, 0, 0
    for at in range(BINS):
        left, right = one[at], other[at]
        filled += (left != EMPTY) + (right != EMPTY)
        if left | MARK == right | MARK:
            both += left != EMPTY and not (left | right) & MARK
        elif not min(left, right) & MARK:
            ones += left < right
            others += right < left
    words, filled = one[WORDS] + other[WORDS], max(filled, 1)
    return both * words // filled, ones * words // filled, others * words // filled


@routine
def _title_beyond(one: Ints32, other: Ints32) -> int:
    """What the one title has that the other lacks."""
    found = NOTHING
    for at in range(TITLE, WIDTH):
        is_shared = one[at] == EMPTY
        for slot in range(TITLE, WIDTH):
            is_shared = is_shared or one[at] | MARK == other[slot] | MARK
        if not is_shared:
            found = max(found, SUBJECT if one[at] & MARK else ORNAMENT)
    return found


@routine
def _is_like(texts: Texts, text: int, other: int, is_vouched: bool) -> bool:
    one, two = _sketch(texts, text), _sketch(texts, other)
    both, ones, others = _overlap(one, two)
    share = 100 * both // max(1, both + ones + others)
    if both < (FEW_WORDS // 3 if is_vouched else FEW_WORDS) or share < (VOUCHED if is_vouched else NEAR):
        return False
    if both >= MANY_WORDS and (is_vouched or share >= VERY_NEAR):
        return True
    # What is shared may still be a frame that too few pages have to show it. The titles tell.
    larger, smaller = (one, two) if ones > others else (two, one)
    added, dropped = _title_beyond(larger, smaller), _title_beyond(smaller, larger)
    is_one_site = texts.hosts[text] == texts.hosts[other]
    if added == SUBJECT and (dropped == SUBJECT or (dropped != NOTHING and is_one_site and not is_vouched)):
        return False
    may_be_one_title = min(added, dropped) == NOTHING or not is_one_site
    if may_be_one_title and texts.is_titled[text] and texts.is_titled[other]:
        return True
    if is_vouched:
        return min(ones, others) <= STRAY_SHINGLES or 2 * both >= MANY_WORDS
    return min(ones, others) <= STRAY_SHINGLES and share >= VERY_NEAR


@kernel
def check_canonicals(texts: Texts, own: Ints, named: Ints, may_vouch: Bytes, is_like: Bytes) -> int:
    """Whether each text of `own` is like the one that its page names."""
    for at in range(len(own)):
        is_like[at] = own[at] == named[at] or _is_like(texts, own[at], named[at], may_vouch[at] != 0)
    return len(own)


@routine
def _choose_keys(sketch: Ints32, keys: Ints) -> int:
    """The least hashes outside the frame. Like texts all but surely share one."""
    count = 0
    for place in range(BINS):
        key = sketch[place] * BINS + place
        if sketch[place] == EMPTY or sketch[place] & MARK or (count == KEYS and key > keys[KEYS - 1]):
            continue
        count = min(count + 1, KEYS)
        at = count - 1
        while at and keys[at - 1] > key:
            keys[at] = keys[at - 1]
            at -= 1
        keys[at] = key
    return count


@routine
def _bucket(slots: Ints, key: int) -> tuple[Ints, int]:
    """Where the leaders with a key are, and the tag that tells them from those with other keys."""
    mixed = c.mix(c.mix(1, key), 1)
    start = (mixed >> 24 & 0x7FFFFFFFFF) % (len(slots) // WAYS) * WAYS
    return part(slots, start, start + WAYS), mixed & 0xFFFFFF


@routine
def _find_leader(texts: Texts, text: int, keys: Ints, slots: Ints) -> int:
    for at in range(len(keys)):
        bucket, tag = _bucket(slots, keys[at])
        for way in range(WAYS):
            other = (bucket[way] >> 24) - 1
            if other >= 0 and bucket[way] & 0xFFFFFF == tag and _is_like(texts, text, other, False):
                return other
    return text


@routine
def _add_leader(text: int, keys: Ints, slots: Ints) -> None:
    for at in range(len(keys)):
        bucket, tag = _bucket(slots, keys[at])
        for way in range(WAYS):
            if not bucket[way]:
                bucket[way] = (text + 1) << 24 | tag
                break


@kernel
def choose_leaders(texts: Texts, order: Ints, vouched: Ints, leaders: Ints, slots: Ints, keys: Ints) -> int:
    """In `order`, each text joins an earlier leader that it is like, or becomes one.

    Only leaders are compared with, so no chain of small steps joins unlike texts. `vouched` is the text that
    each names as canonical, or -1. `leaders` starts at -1, and `slots` at 0.
    """
    for at in range(len(order)):
        text = order[at]
        leader = leaders[vouched[text]] if vouched[text] >= 0 else -1
        if leader < 0 or not _is_like(texts, text, leader, True):
            own = part(keys, 0, _choose_keys(_sketch(texts, text), keys))
            leader = _find_leader(texts, text, own, slots)
            if leader == text:
                _add_leader(text, own, slots)
        leaders[text] = leader
    return len(order)
