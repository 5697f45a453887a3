"""Tables line up alike in wikitext, in its HTML, in rendered pages and on the web."""

import random
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from archive_scanners.grid import TABLE_GROWTH
from archive_scanners.mediawiki.rendered.text import read_text
from archive_scanners.web.documents.html.tables import line_up
from archive_scanners.web.documents.html.text import read_blocks
from archive_scanners.web.documents.page import join_blocks
from support.rendering import extract, text_of


def rendered(html):
    return read_text(LexborHTMLParser(html).body)[1].decode()


def web(html):
    return join_blocks(line_up(read_blocks(LexborHTMLParser(html).body).blocks))


def as_html(rows):
    lines = ("".join(f"<td {attributes}>{text}</td>" for attributes, text in row) for row in rows)
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def as_wikitext(rows):
    lines = (" || ".join(f"{attributes} | {text}" for attributes, text in row) for row in rows)
    return "{|\n| " + "\n|-\n| ".join(lines) + "\n|}"


def every_reading(rows):
    html = as_html(rows)
    return [text_of(as_wikitext(rows)), text_of(html), rendered(html), web(html)]


@pytest.mark.parametrize("read", [text_of, rendered, web])
@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<caption>T</caption><tr><th><th>a<tr><td>b<td>", "T\n | a\nb | "),
        ("<tr><td ROWSPAN = '2;'>a<td>b<tr><td>c<tr><td>d<td>e", "a | b\na | c\nd | e"),
        ("<tr><td rowspan=2>a<td>b<tr></tr><tr><td>c<td>d", "a | b\nc | d"),
        ("<tr><td>a<td rowspan=0>b<tr><td>c<tr><td>d", "a | b\nc | b\nd | b"),
        (
            "<tr><td colspan=x>a<td data-colspan=2 rowspan=-1>b<td>c<tr><td colspan=0>d<td>e",
            "a | b | c\nd | e | ",
        ),
        ("<tr><td>a<td>b<tr><td colspan=99999999999999999999>c", "a | b\nc | "),
        ("<tr><td>a<td>b<tr><td style=display:none>x</td><td>c<td>d", "a | b\nc | d"),
        ("<tr><td>a<td>b<tr><td style=visibility:hidden>x</td><td>c", "a | b\n | c"),
        ("<tr><td>a | b<td>&#124;<tr><td>c|d<td>e", "a \\| b | \\|\nc|d | e"),
        (
            "<tr><td>Ann<br>Bo<td><p>Cy<p>Di<tr><td><ul><li>Ed<li>Flo</ul><td>Gus,<br>Hal<br>(Jr)",
            "Ann; Bo | Cy; Di\nEd; Flo | Gus, Hal (Jr)",
        ),
        ("<tr><td><div>Ann</div><div>Bo</div><td>c<tr><td>## d<td>e", "Ann; Bo | c\n ## d | e"),
    ],
)
def test_html_tables(read, rows, text):
    assert read(f"<table>{rows}</table>") == text


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("{|\n|+ colspan=2 | T\n|-\n!rowspan=2|a!!b\n|-\n|-\n|c\n|}", "T\na | b\na | c"),
        ("{|\n|a||b||c\n|-\n|colspan=2 {{x}} d||e\n|}", "a | b | c\nd |  | e"),
        (
            "{|\n|{{plainlist|\n*Ann\n*Bo}}\n|Cy\n\nDi\n|-\n|{{ubl|Ed|Flo}}||g\n|}",
            "Ann; Bo | Cy; Di\nEd, Flo | g",
        ),
        ("{{start}}\n|rowspan=2|a||b\n|-\n|c\n|}", "a | b\na | c"),
        ("{|\n|a||b\n|-\nstray\n|-\n|c||d\n|}", "a | b\nstray | \nc | d"),
    ],
)
def test_wikitext_tables(wikitext, text):
    assert text_of(wikitext) == text


def test_a_span_ends_with_its_group_of_rows_and_two_tables_stay_apart():
    table = "<table><thead><tr><th rowspan=9>a<th>b<tbody><tr><td>c<td>d</table>"
    assert web(table * 2) == rendered(table * 2) == "a | b\nc | d\n\na | b\nc | d"


def test_random_spans_fill_the_slots_that_a_browser_gives_them():
    generator = random.Random(1)
    for _ in range(150):
        rows, slots = [], {}
        for row in range(generator.randint(2, 5)):
            rows.append([])
            column = 0
            for cell in range(generator.randint(2, 4)):
                down, across = generator.choices((1, 1, 2, 3), k=2)
                text = f"r{row}c{cell}" if cell == 0 or generator.random() < 0.7 else ""
                while (row, column) in slots:
                    column += 1
                for below in range(row, row + down):
                    for beside in range(column, column + across):
                        slots.setdefault((below, beside), text if beside == column else "")
                rows[-1].append((f'rowspan="{down}" colspan={across}', text))
        columns = range(1 + max(column for (_, column), text in slots.items() if text))
        lines = (" | ".join(slots.get((row, column), "") for column in columns) for row in range(len(rows)))
        assert every_reading(rows) == ["\n".join(lines)] * 4, rows


def test_a_cell_too_long_to_repeat_still_keeps_its_column():
    long = "word " * 500 + "end"
    rows = [[("rowspan=999", long), ("", "a")], *[[("", "b")]] * 300]
    assert every_reading(rows) == [f"{long} | a" + "\n | b" * 300] * 4


@pytest.mark.parametrize(
    "rows",
    [
        [[("colspan=999 rowspan=999", "a"), ("", "b")]] * 500,
        [[("rowspan=0", "a")] * 900, *[[("", "b")]] * 900],
        [[("", "a")] * 1500] * 2,
    ],
)
def test_absurd_tables_stay_small_and_lose_no_word(rows):
    for text in every_reading(rows):
        assert len(text) < len(as_wikitext(rows))
        assert re.findall(r"\w", text) == [word for row in rows for _, word in row]


def test_a_batch_of_pages_that_all_grow_finds_room():
    page = "{|\n|rowspan=99|" + "a" * 50 + "||b" + "\n|-\n|c" * 98 + "\n|}"
    texts = {text for _, text in extract([page] * 100)}
    assert texts == {"a" * 50 + " | b" + f"\n{'a' * 50} | c" * 98}
    assert 3 * len(page) < len(texts.pop()) < TABLE_GROWTH * len(page)


@pytest.mark.parametrize(
    ("span", "lines", "cell"),
    [(2, "ĒRAS", "ĒRAS"), (2, "ABC", "A; B; C"), (2, "1234", "1; 2; 3; 4"), (1, "ABCD", "A; B; C; D")],
)
def test_a_word_written_down_a_tall_cell_is_one_word(span, lines, cell):
    rows = [[(f"rowspan={span}", "<br>".join(lines)), ("", "x")], [("", "y")]]
    assert {text.split(" | ")[0] for text in every_reading(rows)} == {cell}
