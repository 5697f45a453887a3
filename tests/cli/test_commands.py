import json
import random
import re
from dataclasses import fields

import pytest

from archive_indexer import __version__
from archive_indexer.cli.app import COMMANDS
from archive_indexer.cli.terminal import shorten, width, wrap
from archive_indexer.store.manifest import Manifest
from archive_ranking.schema import TABLES
from support.indexes import HOSTILE, TITLES, WIDE

READING = [
    ("top", "-n", "99"),
    ("show", HOSTILE),
    ("show", WIDE),
    ("show", "Barn owl"),
    ("sql", "FROM pages"),
    ("sql", f'SELECT rank, title AS "{HOSTILE}", [title] FROM pages'),
    ("info",),
]
DANGEROUS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def parsed(result):
    assert (result.code, result.err) == (0, "")
    return json.loads(result.out, parse_constant=pytest.fail)


def test_version(command):
    assert command("--version").out == f"archive-indexer {__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_on_lines_of_their_own(command, name):
    assert re.search(rf"^ +archive-indexer {name}\b", command(name, "--help").out, re.MULTILINE)
    assert re.search(rf"^  {name} ", command("-h").out, re.MULTILINE)


def test_top(command):
    assert command("top", "-n", "2", "--where", "kind = 'article'").out.splitlines() == [
        "rank  title     score  views  inlinks",
        "   2  Barn owl  9.770  2,500        2",
        "   3  Red kite  9.523  1,666        0",
    ]


def test_top_json(command):
    rows = parsed(command("top", "-n", str(len(TITLES)), "--json"))
    assert [row["title"] for row in rows] == TITLES
    assert list(rows[0]) == list(TABLES["pages"])
    assert rows[0]["timestamp"].startswith("2020-01-02T03:04:05")
    unknown = command("top", "--category", "None", "--json")
    assert (unknown.code, json.loads(unknown.out)) == (0, [])
    assert unknown.err.startswith('warning: No category is named "None".')


def test_show(command):
    page = parsed(command("show", "glede", "--json"))
    assert page.keys() >= TABLES["pages"].keys()
    assert (page["title"], page["aliases"], page["terms"][0]["share"]) == ("Red kite", ["Glede"], 1)
    text = command("show", "Tyto alba").out
    for part in ("redirected from Tyto alba", "99.3%", "Birds of prey", "Main Page", "2,500"):
        assert part in text


def test_info(command):
    assert parsed(command("info", "--json")).keys() >= {key.name for key in fields(Manifest)}
    text = command("info").out
    for part in (
        "99,999 of 100,000 views (99.9%)",
        "1,200  other namespace",
        "12.3 kB",
        "1 min 1 s",
        "uses: 3",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("['nan'::DOUBLE, '-inf'::DOUBLE, 0.5]", [None, None, 0.5]),
        ("1.25", 1.25),
        ("0.12345678901234567890123", "0.12345678901234567890123"),
        ("2::HUGEINT << 100", 2 << 100),
        ("DATE '2020-02-29'", "2020-02-29"),
        ("TIMESTAMPTZ '2020-01-01 12:00:00+02'", "2020-01-01T10:00:00Z"),
        ("INTERVAL 90 SECONDS", 90),
        ("'\\xff\\x00'::BLOB", "ff00"),
        ("{a: [MAP {DATE '2020-01-01': 1.5}], b: NULL}", {"a": [{"2020-01-01": 1.5}], "b": None}),
        ("UUID '00000000-0000-0000-0000-000000000001'", "00000000-0000-0000-0000-000000000001"),
    ],
)
def test_sql_values(command, sql, expected):
    assert parsed(command("sql", f"SELECT {sql} AS v", "--json")) == [{"v": expected}]
    assert len(command("sql", f"SELECT {sql} AS v").out.splitlines()) == 2


def test_sql_keeps_repeated_columns_and_every_batch(command):
    rows = parsed(command("sql", "SELECT range AS a, 2 AS a, 3 AS a_1 FROM range(5000)", "--json"))
    assert rows == [{"a": n, "a_2": 2, "a_1": 3} for n in range(5000)]
    assert command("sql", "FROM range(5000)").out.split() == ["range", *map(str, range(5000))]


def test_a_plan_keeps_its_lines(command):
    assert len(command("sql", "EXPLAIN FROM pages").out.splitlines()) > 3


def test_sql_pivots(command):
    query = "PIVOT (SELECT kind FROM pages) ON kind USING count(*)"
    assert parsed(command("sql", query, "--json")) == [{"article": len(TITLES) + 1, "main": 1}]


@pytest.mark.parametrize("arguments", READING)
@pytest.mark.parametrize("columns", [24, 60])
def test_output_fits_a_terminal_and_cannot_command_it(command, arguments, columns):
    result = command(*arguments, columns=columns)
    assert result.code == 0
    assert max(map(width, result.out.splitlines())) <= columns
    assert not DANGEROUS.search(result.out)


@pytest.mark.parametrize("arguments", READING)
def test_json_is_the_same_in_any_locale(command, arguments):
    utf8 = command(*arguments, "--json")
    assert not DANGEROUS.search(utf8.out)
    assert parsed(utf8) == parsed(command(*arguments, "--json", encoding="ascii"))


def test_a_pipe_gets_whole_titles_with_their_markup_as_text(command):
    text = command("top", "-n", "99").out
    assert WIDE in text
    assert r"[bold]Red[/bold] \x1b[31m\x07\x9b\u202eevil\nline" in text


def test_a_latin_terminal_gets_escapes_that_fit(command):
    text = command("top", "-n", "99", columns=40, encoding="latin-1").out
    assert r"\u0112rglis" in text
    assert max(map(len, text.splitlines())) <= 40


def test_only_a_terminal_without_no_color_is_styled(command):
    assert "\x1b[1m" in command("top", columns=80, color=True).out
    assert "\x1b" not in command("top", columns=80).out + command("top", color=True).out


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("show", "Barn owel", "--json"), 1, '"Barn owl"'),
        (("show", "\x1b[2J[red]"), 1, r"\x1b[2J[red]"),
        (("show", "\udcff"), 2, "UTF-8"),
        (("sql", "SELEC 1", "--json"), 2, "syntax error"),
        (("sql", "SELECT title::INT FROM pages", "--json"), 2, "Conversion"),
        (("top", "--where", "nope"), 2, "nope"),
        (("top", "-n", "-1"), 2, "-n"),
        (("top", "\x1b]0;x\x07"), 2, "Usage"),
        (("tpo",), 2, "top"),
        ((), 2, "Commands"),
        (("info", "-i", "absent\x1b\udcff"), 3, r"absent\x1b\udcff"),
    ],
)
def test_errors(command, arguments, code, message):
    result = command(*arguments)
    assert (result.code, result.out) == (code, "")
    assert message in result.err
    assert not DANGEROUS.search(result.err)


def test_wrapping_and_shortening_fit_and_wrapping_loses_nothing():
    rng = random.Random(2)
    for _ in range(500):
        text, limit = "".join(rng.choices("ab  鳥🦉\u0301", k=rng.randrange(40))), rng.randrange(3, 20)
        lines = list(wrap(text, limit))
        assert max(map(width, [*lines, shorten(text, limit)])) <= limit
        assert "".join(lines).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("name", ["report", "simulate"])
def test_a_page_is_not_written_under_the_name_of_another_format(command, name):
    done = command(name, "-o", "figures.csv")
    assert (done.code, "writes HTML" in done.err) == (2, True)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_a_narrow_terminal_but_for_its_examples(command, name):
    options = command(name, "--help", columns=46).out.partition("Options:")[2].partition("Examples:")[0]
    assert 0 < max(map(len, options.splitlines())) <= 46
