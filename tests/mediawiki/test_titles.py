import random
from urllib.parse import quote

import pyarrow as pa
import pytest

from archive_scanners.mediawiki.site import Namespace, Site, base_url_of, split_main_page_url
from archive_scanners.mediawiki.titles import normalise, page_urls, stored_titles, title_key, title_keys
from archive_scanners.native.columns import from_list

ENGLISH = Site("https://en.wikipedia.org/wiki/", language="en")
GERMAN = Site("https://de.wikipedia.org/wiki/", (Namespace(0, ""), Namespace(100, "Portal")), "de")
PRIVATE = Site("https://wiki.example.org/wiki/")


def parsed(title, site=ENGLISH):
    titles = normalise(from_list([title.encode()]), site)
    return (titles.namespaces[0], titles.names.row(0).decode()) if titles.valid[0] else None


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("barn_owl", "Barn owl"),
        (" _barn\u00a0\u3000 Owl_ ", "Barn Owl"),
        ("\u200eowl\u202c", "Owl"),
        ("a\u200bb", "A\u200bb"),
        ("owl #Diet", "Owl"),
        (": owl", "Owl"),
        ("en:owl", "Owl"),
        ("Owl: a life", "Owl: a life"),
        ("E&#769;ire", "Éire"),
        ("%C3%A9ire", "Éire"),
        ("a&amp;b &nGt;", "A&b ≫⃒"),
        ("a&copy b", "A&copy b"),
        ("5% + 5%", "5% + 5%"),
        ("ßeta", "ßeta"),
        ("საქართველო", "საქართველო"),
        ("ǆep", "ǅep"),
        ("𐐨", "𐐀"),
        ("x" * 255, "X" + "x" * 254),
    ],
)
def test_article_titles(typed, name):
    assert parsed(typed) == (0, name)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "#Diet",
        "a|b",
        "a\nb",
        "a%2541",
        "a&nosuch;",
        "a/../b",
        ".",
        "a~~~",
        "é" * 128,
        "::a",
        "Talk:",
        "%FF",
        "wikt:owl",
        "fr:Hibou",
    ],
)
def test_titles_that_name_no_page_here(typed):
    assert parsed(typed) is None


def test_namespaces_by_local_name_alias_and_english_name():
    assert {parsed(f"{prefix}:a", GERMAN) for prefix in ("Datei", "BILD ", "image", "de:File")} == {(6, "A")}
    assert parsed("portal : a", GERMAN) == (100, "A")
    assert parsed("user_Talk:a") == (3, "A")


def test_a_language_code_may_start_a_title_outside_wikimedia():
    assert parsed("It: the novel", PRIVATE) == (0, "It: the novel")


def test_only_prefixes_that_lead_to_a_wiki_leave_this_one():
    assert [parsed(f"{prefix}:a") for prefix in ("Tru", "de-at", "ltg", "zh-tw", "jp")] == [
        (0, "Tru:a"),
        (0, "De-at:a"),
        None,
        None,
        None,
    ]
    swedish = Site("https://sv.wikipedia.org/wiki/", language="sv")
    assert [parsed("S:t Erik", swedish), parsed("src:a", swedish), parsed("S:t Erik")] == [
        (0, "S:t Erik"),
        None,
        None,
    ]


def test_every_namespace_has_its_aliases_if_the_wiki_has_it():
    assert parsed("Benutzerin:a", GERMAN) == (2, "A")
    assert parsed("Modul:a", Site("https://wiki.example.org/wiki/", language="de")) == (0, "Modul:a")


def test_letter_case_follows_the_wiki():
    assert parsed("owl", Site("https://en.wiktionary.org/wiki/", (Namespace(0, "", True),))) == (0, "owl")
    assert parsed("izmir", Site("https://tr.wikipedia.org/wiki/", language="tr")) == (0, "İzmir")


def test_keys_differ_by_wiki_and_namespace():
    keys = {title_key(title, site) for title in ("A", "Talk:A") for site in (ENGLISH, GERMAN)}
    assert len(keys) == 4


def test_keys_of_an_arrow_slice_with_nulls():
    keys = title_keys(pa.array(["skipped", "a_b", None, "<"])[1:], ENGLISH)
    assert keys.to_pylist() == [title_key("A b", ENGLISH), None, None]


def test_a_column_of_mostly_plain_titles_is_read_as_each_is_alone():
    rng = random.Random(3)
    signs = [
        *map(chr, range(128)),
        *"\u00a0\u1680\u180e\u2003\u200e\u202f\u3000\ufffd",
        "File:",
        "~~~",
        "x" * 250,
    ]
    typed = [
        "".join(rng.choice(signs if rng.random() < 0.1 else "aé中  ") for _ in range(rng.randrange(7)))
        for _ in range(4000)
    ]
    column = normalise(from_list([each.encode() for each in typed]), ENGLISH)
    keys = [key if valid else None for key, valid in zip(column.keys, column.valid, strict=True)]
    assert keys == [title_key(each, ENGLISH) for each in typed]
    assert 500 < keys.count(None) < 2000


def test_a_normalised_title_is_a_fixed_point_and_its_url_leads_back():
    rng = random.Random(7)
    pieces = [*"aZé1 _/.'&+%?=\u0301\u00a0ßя中", "&amp;", "%41", "#", "\u200f"]
    typed = ["".join(rng.choices(pieces, k=rng.randrange(1, 9))).encode() for _ in range(3000)]
    first = normalise(from_list(typed), ENGLISH)
    rows = [
        row for row in range(len(typed)) if first.valid[row] and "\u0301" not in first.names.row(row).decode()
    ]
    names = from_list([first.names.row(row) for row in rows])
    urls = page_urls(names, "")
    assert len(rows) > 1000
    assert list(stored_titles(names, ENGLISH, 0).keys) == list(first.keys[rows])
    assert list(normalise(urls, ENGLISH).keys) == list(first.keys[rows])
    for row in range(len(rows)):
        assert urls.row(row).decode() == quote(names.row(row).replace(b" ", b"_"), safe=";@$!*(),/~:")


@pytest.mark.parametrize(
    ("base", "prefix", "main_page"),
    [
        (
            "https://de.wikipedia.org/wiki/Wikipedia:Haupt/seite",
            "https://de.wikipedia.org/wiki/",
            "Wikipedia:Haupt/seite",
        ),
        ("HTTP://Example.org:80/w/index.php/A/B", "http://example.org/w/index.php/", "A/B"),
        (
            "http://example.org:8080/index.php?title=Caf%C3%A9_X",
            "http://example.org:8080/index.php?title=",
            "Café X",
        ),
        ("https://example.org/wiki/Home/Start", "https://example.org/wiki/", "Home/Start"),
        ("//example.org/Main_Page", "https://example.org/", "Main Page"),
        ("https://example.org/", "https://example.org/wiki/", None),
    ],
)
def test_the_prefix_of_article_urls(base, prefix, main_page):
    assert split_main_page_url(base) == (prefix, main_page)


def test_a_typed_prefix_may_lack_its_slash_or_end_in_a_placeholder():
    assert {base_url_of(f"https://a.org/wiki{end}") for end in ("", "/", "/$1")} == {"https://a.org/wiki/"}
