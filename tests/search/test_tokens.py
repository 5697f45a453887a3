import random
import re
import unicodedata

import pytest

from archive_indexer.search import tokens
from archive_indexer.search.characters import GROWTH, LIMIT
from archive_indexer.search.names import folded
from archive_indexer.search.query import MOST_TOKENS, Role, parse_query
from archive_scanners.native.columns import from_list


def read(text):
    """Each token's term, its spelled form, and whether it is an extra."""
    found = tokens.tokenise(from_list([text.encode()]))
    extras = tokens.field(found, tokens.IS_EXTRA).tolist()
    return [
        (found.terms.row(n).decode(), found.spelled.row(n).decode(), extra) for n, extra in enumerate(extras)
    ]


def terms(text):
    return [term for term, _, is_extra in read(text) if not is_extra]


def phrase_of(text):
    (alternative,) = parse_query(f'"{text}"').alternatives
    return alternative.required[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Red-KITE's pg_dump 2024", "red kite s pg dump 2024"),
        ("Café ŁÓDŹ Straße İzmir Ærø ΟΔΌΣ Ёж", "cafe lodz strasse izmir aero οδοσ еж"),
        ("ﬁn Ｗide km² soft\u00adware Foo™", "fin wide km2 software foo"),
        ("東京タワー is 高", "東京 京タ タワ ワー ー is 高"),
        ("の第2次世界、a、東京", "の第 第 2 次 次世 世界 a 東京"),
        ("ﾊﾞｽ バス ハ\u3099ス", "バス バス バス"),
        ("แมวดำ", "แม มว วด ดำ"),
        ("हिन्दी किताब कुतुब தமிழ்", "हिन्दी किताब कुतुब தமிழ்"),
        ("كَتَبَ שָׁלוֹם", "كتب שלום"),
        ("x" * 100 + " y", "x" * 64 + " y"),
        ("!!! 😀", ""),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Node.js, Wi-Fi and the U.S.A. at McDonald’s", "nodejs- wifi- usa- mcdonalds-"),
        ("AT&T pg_dump TCP/IP COVID-19 don't O'Neill", "att- pgdump- tcpip- covid19- dont- oneill-"),
        ("10,000 1.234.567 5\u202f000", "10000- 1234567- 5000-"),
        ("3.5 1990-1995 12,34 1234,567 l'eau red,kite red - kite one-two-three-four", ""),
        ("东京，大米。タワー", "京- 米-"),
    ],
)
def test_extra_tokens(text, expected):
    assert [term for term, _, is_extra in read(text) if is_extra] == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CAFÉ Straße Việt plain İzmir soft\u00adware", "café straße việt"),
        ("C++ (C#) .NET C++11 F#.", "c++ c# .net c++ f#"),
        ("a+b a#b ASP.NET end...Next .5 3++", ""),
    ],
)
def test_spelled_forms(text, expected):
    assert [spelled for _, spelled, _ in read(text) if spelled] == expected.split()


def test_any_stretch_of_mixed_scripts_is_a_phrase_of_its_text():
    rng = random.Random(4)
    for _ in range(300):
        text, start = "".join(rng.choices([*"東京都年", "2020", "x "], k=12)), rng.randrange(9)
        found = tokens.tokenise(from_list([b"word", text.encode()]))
        places = set(
            zip(
                ["word", *(term for term, *_ in read(text))],
                tokens.field(found, tokens.POSITION).tolist(),
                strict=True,
            )
        )
        stretch = "".join(re.findall(r"[a-z0-9]+ *|.", text)[start : start + 3])
        phrase = phrase_of(stretch).tokens
        assert len(phrase) < 2 or any(
            all((term, position + shift) in places for term, position, *_ in phrase) for shift in range(30)
        ), (text, stretch)


def test_composed_and_decomposed_text_agree():
    text = "Việt Nam ড়ো क़ がぱヴ ǅ"
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)


def test_every_character_is_safe_and_folds_to_a_fixed_point():
    characters = [chr(code) for code in range(LIMIT + 9) if not 0xD800 <= code < 0xE000]
    found = tokens.fold(from_list([each.encode() for each in characters]))
    assert all(len(found.row(row)) <= GROWTH * len(each.encode()) for row, each in enumerate(characters))
    once = terms(" ".join(characters[:0x3000]))
    assert terms(" ".join(once)) == once


def test_names_keep_their_punctuation():
    assert [folded(name) for name in (" C++ ", "Café_au  LAIT", "東京")] == ["c++", "cafe au lait", "東京"]


def test_operators():
    query = parse_query('+a -b "c d" -“e f” site:X.org -site:y.org g-h | i', False)
    first, second = query.alternatives
    assert [[word.term for word in each.words] for each in (first, second)] == [[*"acdgh", "gh"], ["i"]]
    assert query.operators == ["+a", "-b", '"c d"', "-“e f”", "site:X.org", "-site:y.org"]
    assert (first.required, first.excluded) == (
        [phrase_of("a"), phrase_of("c d")],
        [phrase_of("b"), phrase_of("e f")],
    )
    assert (query.sites, query.other_sites) == (["X.org"], ["y.org"])


def test_a_hyphen_after_a_quote_excludes_nothing():
    (only,) = parse_query("„Model C“-Schulen").alternatives
    assert ([word.term for word in only.words], only.excluded) == (["model", "c", "schulen"], [])


@pytest.mark.parametrize(
    ("text", "starts"), [("aardv*", ["aardv"]), ("pg_du*", ["du"]), ('a* "ab*" ab-* *ab', [])]
)
def test_prefixes(text, starts):
    assert [
        word.term for word in parse_query(text).alternatives[0].words if word.role is Role.PREFIX
    ] == starts


def test_any_text_parses_into_few_terms():
    rng = random.Random(2)
    for _ in range(50):
        text = "".join(rng.choices([*'+-"| a東\0\ud800\n', "site:", "b c "], k=rng.randrange(3000)))
        assert sum(len(each.words) for each in parse_query(text, True).alternatives) <= MOST_TOKENS
