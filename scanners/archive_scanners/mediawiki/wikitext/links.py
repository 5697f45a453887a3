"""The syntax of a link in marked wikitext."""

from archive_scanners.mediawiki.wikitext import marks as m
from archive_scanners.native import Ints32, Text, part, routine
from archive_scanners.native import chars as c

#: In place of a link's closing position: another link opens first, as only an image's caption allows.
NESTED, UNCLOSED = -1, -2
SCHEMES = b" bitcoin: geo: magnet: mailto: matrix: news: sip: sips: sms: tel: urn: xmpp: "
LONGEST_SCHEME = 12


@routine
def is_url(text: Text, at: int) -> bool:
    end = at
    while end < at + LONGEST_SCHEME and c.is_letter(c.peek(text, end)):
        end += 1
    if c.starts(text, end, b"://") or c.starts(text, at, b"//"):
        return True
    if c.peek(text, end) == c.COLON:
        for start in range(1, len(SCHEMES) - (end - at) - 1):
            if SCHEMES[start - 1] == c.SPACE and c.starts_caseless(
                text, at, part(SCHEMES, start, start + end - at + 1)
            ):
                return SCHEMES[start + end - at] == c.COLON
    return False


@routine
def target_end(text: Text, at: int) -> int:
    while at < len(text) and text[at] >= c.SPACE and text[at] not in b"<>[]{}|":
        at += 1
    return at


@routine
def read_link(text: Text, jump: Ints32, start: int) -> tuple[int, int, int]:
    """For a target at `start`: where it ends, where the label starts, and where `]]` is."""
    end = at = target_end(text, start)
    # A section's name may come from a template without changing the page that is meant.
    while m.opens(c.peek(text, at)) and c.find(text, b"#", start, end) < end:
        at = target_end(text, m.end_of(jump, at))
    while c.peek(text, at) == m.FILL:
        at += 1
    if end == start or is_url(text, c.skip_space(text, start, end)):
        return end, at, UNCLOSED
    if c.peek(text, at) != c.PIPE:
        return end, start, at if c.starts(text, at, b"]]") else UNCLOSED
    label = at = at + 1
    while at < len(text) and text[at] != m.ARGUMENT and text[at] != m.CLOSE:
        if c.starts(text, at, b"[["):
            return end, label, NESTED
        if at > label and c.starts(text, at, b"]]"):
            return end, label, at
        at = m.end_of(jump, at) if m.opens(text[at]) else at + 1
    return end, label, UNCLOSED
