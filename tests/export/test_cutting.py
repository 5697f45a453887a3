"""The blocks of a text, and where passages break."""

import random
import re

import pyarrow as pa
import pytest

from archive_indexer.blocks import Block, blocks, cells
from archive_indexer.export.cutting import cut

UNSPACED = "\u0e01-\u0e5b\u3041-\u30ff\u4e00-\u9fff"
WORD = re.compile(f"[{UNSPACED}]|[^\\W_{UNSPACED}]+")
PIECES = [
    "kite",
    "Owl",
    "é",
    "हिन्दी",
    "雨",
    "น้ำ",
    "3.5",
    "a-b",
    ". ",
    "。",
    ", ",
    " ",
    " ",
    "\n",
    "\n\n",
    "\n- ",
    "\n  ",
]


def passages(text, limit):
    return cut(pa.array([text]), limit).texts.to_pylist()


def test_each_kind_of_block_is_known():
    table = "Caption\n | Wing | \n- | 2 \\| 3 | 4"
    text = f"A | b.\n\n### Kinds\n- x\n- y\nEnd\n\n{table}\n\nif a | b:\n  c | d\n\n ## e"
    assert list(blocks(text)) == [
        Block("paragraph", ["A | b."]),
        Block("heading", ["Kinds"], 3),
        Block("list", ["x", "y"]),
        Block("paragraph", ["End"]),
        Block("table", ["Caption", " | Wing | ", "- | 2 \\| 3 | 4"]),
        Block("code", ["if a | b:", "  c | d"]),
        Block("paragraph", [" ## e"]),
    ]
    assert (cells(" | Wing | "), cells("a \\| b |  | c")) == (["", "Wing", ""], ["a \\| b", "", "c"])


@pytest.mark.parametrize(
    ("text", "limit", "expected"),
    [
        ("a b\n\nc d\n\nOne two. Six ten.", 6, ["a b\n\nc d", "One two. Six ten."]),
        ("One two six. Ask Dr. Lee J. Fox.", 5, ["One two six.", "Ask Dr. Lee J. Fox."]),
        ('He said "go." She went on.', 4, ['He said "go."', "She went on."]),
        ("one two six. ten red hen.", 4, ["one two six.", "ten red hen."]),
        ("- a b c\n- d e", 4, ["- a b c", "- d e"]),
        ("a b c, d e", 4, ["a b c,", "d e"]),
        ("a b-c d", 2, ["a", "b-c", "d"]),
        ("雨が降る。「風だ。」雪", 5, ["雨が降る。", "「風だ。」雪"]),
        ("น้ำน้ำ", 2, ["น้", "ำ", "น้", "ำ"]),
        ("def f:\n  a b\n  c d", 4, ["def f:\n  a b", "  c d"]),
        ("T\nx | y\n1 | 2\n3 | \n5 | 6", 5, ["T\nx | y\n1 | 2", "x | y\n3 | \n5 | 6"]),
        ("x | y\n1 | \n3 | 4", 4, ["x | y\n1 | ", "x | y\n3 | 4"]),
        ("T | \nx | y\n1 | 2\n3 | 4", 5, ["T | \nx | y\n1 | 2", "T | \nx | y\n3 | 4"]),
        ("x | y\n1 | a b c\n\nd e f", 4, ["x | y\n1 | a", "x | y\nb c", "d e f"]),
        ("a b\n\nx | y\n1 | 2\n3 | 4", 4, ["a b", "x | y\n1 | 2", "x | y\n3 | 4"]),
        ("w x | y z\n1 | 2\n3 | 4", 4, ["w x | y z", "1 | 2\n3 | 4"]),
        (" \n", 1, []),
    ],
)
def test_breaks(text, limit, expected):
    assert passages(text, limit) == expected


def test_a_passage_has_the_headings_above_it():
    found = cut(pa.array(["a\n## B\n#### C\nc\n### D\nd\n## Empty\n## E\ne", "f"]), 10**30)
    assert list(zip(found.headings.to_pylist(), found.texts.to_pylist(), strict=True)) == [
        ([], "a"),
        (["B", "C"], "c"),
        (["B", "D"], "d"),
        (["Empty"], "Empty"),
        (["E"], "e"),
        ([], "f"),
    ]


@pytest.mark.parametrize("limit", [1, 2, 5, 30])
def test_no_passage_is_too_long_and_nothing_is_lost(limit):
    choose = random.Random(limit).choices
    for _ in range(200):
        text = "".join(choose(PIECES, k=80))
        found = passages(text, limit)
        assert max(len(WORD.findall(each)) for each in found) <= limit
        assert [word for each in found for word in WORD.findall(each)] == WORD.findall(text)
        assert "".join("".join(found).split()) == "".join(text.split())


@pytest.mark.parametrize("limit", [1, 3, 8, 30])
def test_tables_and_headings_keep_the_limit_and_their_words(limit):
    choose = random.Random(limit).choices
    for _ in range(200):
        pieces = choose([*PIECES, " | ", " | ", " | \n", "\n## ", "\n### ", "\n##"], k=80)
        text = "".join(f"{piece} w{number} " if number % 2 else piece for number, piece in enumerate(pieces))
        found = cut(pa.array([text]), limit)
        assert max(len(WORD.findall(each)) for each in found.texts.to_pylist()) <= limit
        kept = " ".join(found.texts.to_pylist() + found.headings.flatten().to_pylist())
        assert set(WORD.findall(kept)) == set(WORD.findall(text))
