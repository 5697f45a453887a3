"""Rewrites the functions that could crash Lua 5.1.

When a function with named parameters and `...` gets too few arguments, Lua pads them without making room on
its stack (CVE-2014-5461). The stack's reserve covers three. So `function(a, b, c, ...) BODY end` becomes

    function(...) local a, b, c = ... return (function(...) BODY end)(select(4, ...)) end
"""

import re

#: With a method's `self`, these make three.
SAFE_PARAMETERS = 2

_LONG = rb"\[(?P<level>=*)\[.*?\](?P=level)\]"
_COMMENT = re.compile(rb"--(?:" + _LONG + rb"|[^\r\n]*)", re.DOTALL)
_HEADER = re.compile(rb"(?:%b|[^)])*+\)" % _COMMENT.pattern, re.DOTALL)
_TOKEN = re.compile(
    rb"""(?:--)?%b|--[^\r\n]*|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
    rb"|(?<![\w\x80-\xff])(?P<word>function|do|if|end)(?![\w\x80-\xff])" % _LONG,
    re.DOTALL,
)
#: Spares most modules the reading of their tokens.
_MAY_END_PARAMETERS = re.compile(rb"\.\.\.\s*+(?:\)|--)")
#: What stands before such dots on their line, if they follow few parameters or none. No comment ends in it.
_HARMLESS = re.compile(
    rb"""(?:[^,\]\s]|['")}][ \t]*,|\((?:[ \t]*\w+[ \t]*,){1,%d})[ \t]*\Z""" % SAFE_PARAMETERS
)


def with_safe_varargs(source: bytes) -> bytes:
    """Takes source that compiles, and keeps its line numbers. Gives the same object if nothing changes."""
    ends = (dots.start() for dots in _MAY_END_PARAMETERS.finditer(source))
    if all(_HARMLESS.search(source, max(end - 80, 0), end) for end in ends):
        return source
    pieces: list[bytes] = []
    #: For each open block, what to add after its `end`.
    closings: list[bytes] = []
    copied = 0
    for token in _TOKEN.finditer(source):
        if token["word"] == b"end":
            if closing := closings.pop():
                pieces += source[copied : token.end()], closing
                copied = token.end()
        elif token["word"]:
            closings.append(b"")
        if token["word"] == b"function" and (header := _HEADER.match(source, token.end())):
            name, _, parameters = _COMMENT.sub(b" ", header[0][:-1]).partition(b"(")
            *named, last = b"".join(parameters.split()).split(b",")
            if last == b"..." and len(named) > SAFE_PARAMETERS:
                start = b" %b(...) local %b = ... return (function(...)" % (
                    b"".join(name.split()),
                    b",".join(named),
                )
                pieces += source[copied : token.end()], start, b"\n" * header[0].count(b"\n")
                closings[-1], copied = b")(_vararg_select(%d, ...)) end" % (len(named) + 1), header.end()
    return b"".join([b"local _vararg_select = select; ", *pieces, source[copied:]]) if pieces else source
