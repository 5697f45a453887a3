"""What later passes take of a call's result, worked out once for equal results."""

import re

from archive_scanners.mediawiki.expansion.choice import text_bytes

#: A shorter result is read faster in its place.
SHORTEST_BLOCK = 256

#: A module can write these, and later passes would take them for their own marks.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n"))
_LEFT_CALL = re.compile(rb"\{\{([^{}|]+)([^{}]*)")


class Result:
    __slots__ = ("is_block", "left_calls", "made")

    def __init__(self, wikitext: str) -> None:
        made = self.made = wikitext.encode(errors="replace").translate(None, _CONTROLS)
        #: The name and the `text_bytes` of each call that was left to the rules.
        self.left_calls = [(name.strip(), text_bytes(rest)) for name, rest in _LEFT_CALL.findall(made)]
        #: Whether it is worth reading apart, and has no link that runs into the text around it.
        self.is_block = (
            len(bare := made.strip()) >= SHORTEST_BLOCK
            and bare.startswith((b"<", b"{|"))
            and bare.endswith((b">", b"|}", b"]]"))
        )

    def has_relative_links(self) -> bool:
        return b"[[/" in self.made or b"link=/" in self.made or b"../" in self.made
