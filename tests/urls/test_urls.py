import random

import pytest

from archive_scanners.native.columns import from_list
from archive_scanners.web.urls.keys import normalise_urls, url_keys
from archive_scanners.web.urls.normalise import host_of, normalise_url, registered_domains


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("http://1.2.3../a", "http://1.2.0.3/a"),
        ("https://user:secret@example.org.:443/a/./b/../C#top", "https://example.org/a/C"),
        (
            "http://example.org:8080/%7euser/%2f%c3%a9 é|?",
            "http://example.org:8080/~user/%2F%C3%A9%20%C3%A9%7C",
        ),
        ("http://Bücher.example/100%", "http://xn--bcher-kva.example/100%25"),
        ("http://a.org/?UTM_source=x&b=2&&a=1&fbclid=y", "http://a.org/?b=2&a=1"),
        ("http://a.org/p;JSESSIONID=1A?PHPSESSID=2", "http://a.org/p"),
        (f"http://a.org/(S({'a' * 24}))/p?sid={'0f' * 16}", "http://a.org/p"),
        ("http://a.org/?sid=12&source=x", "http://a.org/?sid=12&source=x"),
        (" http://[::1]:80/\n", "http://[::1]/"),
    ],
)
def test_normal_forms(typed, normal):
    assert normalise_url(typed) == normal


@pytest.mark.parametrize(
    "url", ["", "/path", "mailto:a@b.org", "dns:a.org", "http://", "http://a b/", "http://./", "\ud800"]
)
def test_what_is_no_web_address(url):
    assert normalise_url(url) is None


def test_relative_urls_resolve_as_in_a_browser():
    base = "https://a.org/x/y?q=1"
    assert [normalise_url(href, base) for href in ("", "?r=2", "..\\z", "//B.org", "javascript:go()")] == [
        *(base, "https://a.org/x/y?r=2", "https://a.org/z", "https://b.org/", None)
    ]


def test_the_column_agrees_and_normal_forms_are_fixed_points():
    rng = random.Random(4)
    hosts = [
        "a.org",
        "a.org",
        "a-b.c1.org",
        "A.org",
        "a.org:80",
        "1.2.3",
        "a..org",
        "xn--a.org",
        "a.0x1",
        "a.org.",
        "[::1]:8",
    ]
    pieces = [
        *"//..aB1?&=%;#'(é ~+",
        "%2e",
        "%2F",
        "%41",
        "%c3",
        "utm_x=1",
        "sid=",
        "GCLID",
        ";jsessionid=1",
        "page",
    ]
    typed = [
        f"{rng.choice(['http', 'https'])}://{rng.choice(hosts)}{rng.choice(['/', '/', ''])}"
        + "".join(rng.choices(pieces, k=rng.randrange(6)))
        for _ in range(20_000)
    ]
    column, valid = normalise_urls(from_list([url.encode() for url in typed]))
    found = url_keys(column).hosts
    for row, url in enumerate(typed):
        normal = normalise_url(url)
        assert (column.row(row).decode() if valid[row] else None) == normal, url
        assert normal is None or (normalise_url(normal), host_of(normal)) == (
            normal,
            found.row(row).decode(),
        ), url


def keys(kind, *urls):
    return set(getattr(url_keys(from_list([normalise_url(url).encode() for url in urls])), kind))


def test_an_articles_spellings_share_a_loose_key():
    spellings = [
        "https://en.wikipedia.org/wiki/Mohs%27_scale",
        "http://en.m.wikipedia.org/wiki/mohs' scale",
        "https://en.wikipedia.org/w/index.php?title=Mohs%27_scale",
    ]
    assert (len(keys("loose", *spellings)), len(keys("exact", *spellings))) == (1, 3)


def test_other_pages_do_not():
    urls = [
        "en.wiktionary.org/wiki/a",
        "en.wiktionary.org/wiki/A",
        "x.org/a/index.php/A",
        "x.org/b/index.php/A",
    ]
    urls += ["x.org/wiki/A", "x.org:8/wiki/A", "x.org/w/index.php?title=A&action=edit", "x.org/A"]
    assert len(keys("loose", *(f"http://{url}" for url in urls))) == len(urls)


def test_path_keys_ignore_the_origin():
    assert len(keys("path", "http://a.org/x?y", "https://b.org:1/x?y", "http://a.org/x")) == 2


def test_registered_domains():
    hosts = ["www.bbc.co.uk", "a.github.io", "localhost", "10.1.2.3", "[::1]", "docs.site.test"]
    assert registered_domains(["a.b.xn--55qx5d.cn"]) == ["b.xn--55qx5d.cn"]
    assert registered_domains(hosts) == [
        "bbc.co.uk",
        "a.github.io",
        "localhost",
        "10.1.2.3",
        "[::1]",
        "site.test",
    ]
