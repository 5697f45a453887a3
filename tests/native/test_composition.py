"""Composing only the lines that may need it gives what composing all of them does."""

import random
import unicodedata

from archive_scanners.native.composition import composed, composed_lines


def test_every_character_is_composed_as_python_composes_it():
    characters = [chr(code) for code in range(0x30000) if unicodedata.category(chr(code)) not in ("Cn", "Cs")]
    changing = [each for each in characters if unicodedata.normalize("NFD", each) != each]
    # Far apart, so that no line is composed for its neighbour's sake.
    apart = "\n" + "x" * 70 + "\n"
    decomposed = [unicodedata.normalize("NFD", each) for each in changing]
    text = apart.join([*changing, *decomposed, "\uac00\u11a8", "a\u0315\u0300"])
    assert bytes(composed_lines(memoryview(text.encode()))) == unicodedata.normalize("NFC", text).encode()


def test_any_bytes_give_the_same_in_parts_as_whole():
    pieces = [
        each.encode() for each in ("\n", "\n" + "x" * 70 + "\n", *"eéЖ雨\u0301\u0b47\u0b3e\u212b😀\ufffd")
    ]
    pieces += [
        b"\x80",
        b"\xc0\xaf",
        b"\xc3",
        b"\xe0\x80\xaf",
        b"\xe9\x9b",
        b"\xed\xa0\x80",
        b"\xf0\x9f",
        b"\xff",
    ]
    chance = random.Random(1)
    for _ in range(3000):
        lines = memoryview(b"".join(chance.choices(pieces, [6, 6] + [1] * 18, k=chance.randrange(12))))
        assert bytes(composed_lines(lines)) == composed(lines)
