"""The table `external_links`, from wikitext and from rendered pages."""

import random

import numpy as np
import pytest

from archive_indexer import scan
from archive_scanners.mediawiki.wikitext.mentions import find_mentions, new_found
from archive_scanners.mediawiki.wikitext.preprocessor import new_markup
from archive_scanners.native.columns import from_list
from support.dumps import dump, links, page, rows, write
from support.enterprise import ndjson, record
from support.warcs import response, warc
from support.zims import zim

LISTED = "SELECT title, e.url, in_reference FROM external_links e LEFT JOIN pages USING (doc_id) ORDER BY ALL"


def addresses(text):
    """Those in references end with a star."""
    data = text.encode()
    found = new_found(1, len(data))
    find_mentions(from_list([data]), np.zeros(1, np.int64), False, new_markup(len(data)), found)
    urls, _, cited, _, used = found.addresses
    return " ".join(urls.row(row).decode() + "*" * cited[row] for row in range(used[0]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "See http://a.org/x. (Or ftp://b.org/y), http://c.org/(z)!",
            "http://a.org/x ftp://b.org/y http://c.org/(z)",
        ),
        ("[http://a.org/x. label] [//b.org] //c.org [//d.org\n]", "http://a.org/x. https://b.org"),
        ("[http://a.org/x. never closed\n", "http://a.org/x"),
        ("[http://a.org see http://b.org] http://c.org", "http://a.org http://c.org"),
        ("xhttp://a.org http:// http://. http:///a foo://a.org", ""),
        (
            "http://a.org/é#b\u3000c ''http://b.org'' http://c.org<br>",
            "http://a.org/é#b http://b.org http://c.org",
        ),
        ("http://[::1]:80/a [http://[::2]/b c]", "http://[::1]:80/a http://[::2]/b"),
        ("http://a.org/?a=1&amp;b&#61;2&copy=3&#91;&eacute;.", "http://a.org/?a=1&b=2&copy=3%5Bé"),
        ("&lt;http://a.org&gt; http://b.org&nbsp;c", "http://a.org http://b.org"),
        ("[http://a.org/x|y z] http://b.org/{c}|d", "http://a.org/x%7Cy http://b.org/{c}%7Cd"),
        ("{|\n|http://a.org||http://b.org\n|}", "http://a.org http://b.org"),
        ("[[File:A.png|link=http://a.org|From http://b.org|thumb]]", "http://a.org http://b.org"),
        ("<gallery>\nA.png|link=http://a.org|b\n</gallery>", "http://a.org"),
        (
            "{{Lien web|adresse = http://a.org/Inc. |titre=b}}{{c|url=//b.org}}",
            "http://a.org/Inc. https://b.org",
        ),
        ("{{c|note=http://a.org. And|b=At http://b.org.|c=// no}}", "http://a.org http://b.org"),
        ("{{c|url=http://a.org/?b{{=}}c{{!}}d}}", "http://a.org/?b=c%7Cd"),
        ("http://a.org/{{b}} [http://b.org/c{{d}} e] http://c.org/d{{dead link}}", "http://c.org/d"),
        (
            "http://a.org/<!-- b -->c <!-- http://b.org --> http://c.org/<nowiki/>d",
            "http://a.org/c http://c.org/",
        ),
        ("<nowiki>http://a.org</nowiki><pre>http://b.org</pre>{{#tag:nowiki|http://c.org}}", ""),
        ('<q cite="http://a.org">b</q> <a href="http://b.org">', "http://b.org"),
        (
            "<REF name=a>http://a.org</REF>http://b.org<ref name=a/>http://c.org",
            "http://a.org* http://b.org http://c.org",
        ),
        (
            "<references>http://a.org <ref name=a>{{c|1=http://b.org}}</ref></references>",
            "http://a.org http://b.org*",
        ),
        ("{{reflist|refs=<ref name=a>[http://a.org b]</ref>|c=http://b.org}}", "http://a.org* http://b.org"),
        (
            "{{#tag:ref|<ref>b</ref> http://a.org.|group=n}}{{#tag:b|http://b.org}}",
            "http://a.org* http://b.org",
        ),
        ("{{ #balise: ref |http://a.org}}<ref>http://b.org", "http://a.org* http://b.org"),
    ],
)
def test_where_an_address_ends_and_whether_it_is_cited(text, expected):
    assert addresses(text) == expected


def test_any_markup_gives_addresses_without_marks():
    rng = random.Random(19)
    pieces = "http:// // [// a | = {{ }} {{{ }}} [ ] [[ ]] <ref> </ref> <tabber> </tabber> |-| & &#91; ; ."
    pieces = [*pieces.split(), " ", "\n", "#tag:ref", "{{!}}", "&#10;", "&#xD800;", "é", '="', "<"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randrange(25)))
        assert all("://" in url and url.isprintable() for url in addresses(text).split(" ") if url), text
    assert addresses("[//a]" * 1000 + "http://" + "|a" * 1000).count(" ") == 1000


@pytest.mark.parametrize("options", [{}, {"text": False}, {"templates": "rules"}])
def test_a_dump_gives_distinct_rows_of_its_current_pages(tmp_path, options):
    kite = (
        "A {{Film|7|unused=http://unused.org}} {{Note|[http://note.org n]}} {{Home}}."
        "<ref>{{Cite|url=http://a.org/1}}</ref><ref>{{Absent|адрес=http://a.org/1}}</ref> http://a.org/1"
    )
    wiki = dump(
        page("Kite", "http://old.org", id=1, time="2019-01-01T00:00:00Z"),
        page("Kite", kite, id=1),
        page("Owl", "[//b.org b] [//b.org c] [//en.wikipedia.org/w/index.php?title=Gull&action=edit d]"),
        page("Talk:Owl", "http://talk.org", ns=1),
        page("Template:Film", "[http://films.org/{{{1}}} film]", ns=10),
        page("Template:Home", "[https://en.wikipedia.org/wiki/Owl owl]", ns=10),
        page("Template:Note", "{{#tag:ref|{{{1}}}}}", ns=10),
        page("Template:Cite", "[{{{url}}} source]", ns=10),
    )
    site = warc(tmp_path / "site.warc.gz", response("https://c.org/", '<a href="https://d.org/">d</a>'))
    index = scan([write(tmp_path / "wiki.xml", wiki), site], output=tmp_path / "index", **options)
    made = [
        ("http://films.org/7", False),
        ("http://note.org", True),
        ("https://en.wikipedia.org/wiki/Owl", False),
    ]
    if "templates" in options:
        made = [("http://note.org", False), ("http://unused.org", False)]
    of_kite = [("Kite", *row) for row in [("http://a.org/1", False), ("http://a.org/1", True), *made]]
    assert rows(index, LISTED) == [*of_kite, ("Owl", "https://b.org", False)]
    # An address that a template makes is no edge.
    assert not links(index)


def test_a_rendered_page_gives_the_links_that_it_shows(tmp_path):
    body = (
        '<p><a rel="mw:ExtLink" href="//a.org/?b|c&amp;d">a</a> <a href="./Owl">owl</a>'
        '<a rel="mw:WikiLink/Interwiki" href="https://fr.wikipedia.org/wiki/Milan">b</a>'
        '<a class="extiw" href="https://de.wikipedia.org/wiki/Milan">c</a>'
        '<ol class="mw-references references"><li>'
        '<a href="ftp://b.org/">d</a><a href="ftp://b.org/">e</a></ol>'
    )
    source = write(tmp_path / "wiki.ndjson", ndjson([record("Kite", body, id=1)]))
    assert rows(scan(source, output=tmp_path / "index", text=False), LISTED) == [
        ("Kite", "ftp://b.org/", True),
        ("Kite", "https://a.org/?b%7Cc&d", False),
    ]


def test_a_zim_page_gives_them_too(tmp_path):
    body = (
        '<p><a class="external" href="http://a.org/">a</a>'
        '<span class="reference-text"><a class="external" href="http://b.org/">b</a></span>'
        '<div class="zim-footer"><a href="https://en.wikipedia.org/wiki/Kite?oldid=1">Wikipedia</a></div>'
    )
    source = write(
        tmp_path / "a.zim", zim({"Kite": body}, Scraper="mwoffliner 1.14", Source="en.wikipedia.org")
    )
    found = rows(scan(source, output=tmp_path / "index", text=False), LISTED)
    assert found == [("Kite", "http://a.org/", False), ("Kite", "http://b.org/", True)]
