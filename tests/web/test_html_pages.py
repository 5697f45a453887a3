import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from archive_scanners.web.documents.html.reader import read_page
from archive_scanners.web.documents.html.trim import MAX_TAGS, trim
from archive_scanners.web.documents.page import MAX_ANCHOR_CHARACTERS
from archive_scanners.web.http import Headers
from archive_scanners.web.urls.normalise import normalise_url

SITE = "http://a.test/"
URL = SITE + "d/page?q=1"
PROSE = "The red kite is a bird of prey that nests in tall trees."


def read(html, want_text=True, url=URL, **headers):
    fields = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return read_page(html.encode(), url, Headers(fields), want_text)


@pytest.mark.parametrize("want_text", [False, True])
@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ("<a href=x><A HREF=' ../y#z '><a href='/x?a=1&amp;b=2'><a href=?r>", "d/x y x?a=1&b=2 d/page?r"),
        ("<a href=#x><a href=''><a href='page?q=1'><a href=mailto:a@b><a href='javascript:f()'><a>", ""),
        ("<a href=x></a><base target=t><base href=../b/><base href=/c/><a href=#top>", "b/x b/"),
        (
            "<a rel='noopener NoFollow' href=x><a rel=ugc href=y><area rel=sponsored href=z><a href=/k>",
            "k",
        ),
        ("<map><area href=/a></map><iframe src=/b><a href=/no></iframe>", "a b"),
        ("<frameset><frame src=/a><noframes><a href=/b></a></noframes></frameset>", "a b"),
        ("<!-- <a href=x> --><script>'<a href=x>'</script><textarea><a href=x></textarea>", ""),
        ("<template><a href=x></a></template><img alt='<a href=x>'><a title='>' href=/k>", "k"),
        ("<script><!--\nwrite('<script></script><a href=x>')\n--></script><a href=/k>", "k"),
        ("<script src='s'/><title/><a href=/k>", "k"),
        ("<nav><a href=/a></a></nav><div hidden><a href=/b></a></div>", "a b"),
        ("<meta name=ROBOTS content='index, NOFOLLOW'><a href=x>", ""),
    ],
)
def test_links(html, paths, want_text):
    assert set(read(html, want_text).links) == {SITE + path for path in paths.split()}


def test_pages_of_one_folder_do_not_share_what_depends_on_the_page():
    for name in "ab":
        links = read("<a href=?x><a href=//b.test><a href=c>", url=f"{SITE}{name}?p=/q/").links
        assert list(links) == [f"{SITE}{name}?x", "http://b.test/", SITE + "c"]


def test_plain_links_get_the_normal_form_too():
    starts = [
        "",
        "/",
        "https://b.test",
        "http://B.test",
        "http://xn--a.test",
        "http://b.test.",
        "http://1.2.3",
    ]
    pieces = ["/", "/a", "/.", "/..", ".", "-", "~", ",", "_", ":80", "%7e", ";jsessionid=1", "9"]
    rng = random.Random(1)
    hrefs = [rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randrange(4))) for _ in range(2000)]
    links = read("".join(f"<a href='{href}'>" for href in hrefs), False).links
    assert set(links) == {normalise_url(href, URL) for href in hrefs} - {None, URL}


def test_anchors_are_distinct_and_capped():
    html = "<a href=/x>Red <b>k</b>ite</a><a href=/x#y>Red\nkite</a><a href=/x><img alt=Photo></a>"
    assert read(html).links == {SITE + "x": "Red kite\nPhoto"}
    many = "".join(f"<a href=/x>anchor {n}</a>" for n in range(500))
    assert 250 < len(read(many).links[SITE + "x"]) <= MAX_ANCHOR_CHARACTERS


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "nofollow"),
    [
        ("name=robots content=NONE", "", True, True),
        ("name=archive-indexer content=noindex", "all", True, False),
        ("name=googlebot content=noindex", "googlebot: noindex, nofollow", False, False),
        ("", "max-snippet: 5, noindex", True, False),
        ("", "other: noindex, Archive-Indexer: nofollow", False, True),
        ("", "unavailable_after: Friday, 25 Jun 2010 15:00:00 PST, nofollow", False, True),
        ("name=robots content='max-image-preview: none'", "max-image-preview:none", False, False),
    ],
)
def test_robot_rules(meta, header, noindex, nofollow):
    page = read(f"<meta {meta}>", x_robots_tag=header)
    assert (page.noindex, page.nofollow) == (noindex, nofollow)


@pytest.mark.parametrize("value", ["0;url=/x", "0; URL = '/x'", "0,/x", " 0.0 url=/x "])
def test_an_immediate_refresh_moves_the_page(value):
    assert read(f'<meta http-equiv=Refresh content="{value}">').refresh == SITE + "x"
    assert read("<p>", refresh=value).refresh == SITE + "x"
    assert read(f'<noscript><meta http-equiv=Refresh content="{value}"></noscript>').refresh is None


@pytest.mark.parametrize(
    "value", ["5;url=/x", "05;url=/x", "0", "0; ", "0; url=", "0;url=#top", "0;url=tel:1"]
)
def test_other_refreshes_do_not(value):
    assert read(f'<meta http-equiv=refresh content="{value}">').refresh is None


@pytest.mark.parametrize("want_text", [False, True])
@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>\n a &amp;&nbsp;<b>\x1b </title><title>c</title>", "a & <b>"),
        ("<svg><title>icon</title></svg><h1>Red <i>kite</i></h1>", "Red kite"),
        ("<title>Unclosed<p>text", "Unclosed"),
        ("<p>text", None),
    ],
)
def test_title(html, title, want_text):
    assert read(html, want_text).title == title


def test_language():
    assert read("<html lang=pt-BR>", False, content_language="de").language == "pt-BR"
    assert read("<html lang='{{x}}'>", content_language="de, en").language == "de"
    assert read("<p>").language is None


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<h1>A</h1><p>b\n c<br>d<h3>E<a class=headerlink href=#e>¶</a></h3>f",
            "## A\n\nb c\nd\n\n### E\n\nf",
        ),
        ("<ul><li>a<ol><li><p>b</ol><li>c</ul>", "- a\n- b\n- c"),
        ("<table><tr><th>a<th>b<tr><td><p>c<p>d<td>e<td></table>", "a | b\nc; d | e"),
        ("<table><tr><td><h2>A</h2>b<td>c</table>", "## A\n\nb\n\nc"),
        ("<pre>\nif a:\n  <b>b</b>\n## c</pre>", "if a:\n  b\n ## c"),
        ("a <math><mi>x</mi><annotation encoding='application/x-tex'>x^2</annotation></math>", "a $x^2$"),
        ("10<sup>3</sup> < hy&shy;phen <<b>p>", "10^3 < hyphen <p>"),
        ("a<script>x</script><style>x</style><svg><text>x</text></svg><select><option>x</select>", "a"),
        ("a<p hidden>x</p><i style='display: none'>x</i><i aria-hidden=true>x</i> b", "a b"),
        ("<body style=display:none><div role=tabpanel hidden>a</div>", "a"),
        (
            "<header><a href=/>x</a> x</header><nav>x</nav><div role=navigation>x</div>a<footer>x</footer>",
            "a",
        ),
        ("<div class=navheader>x</div><div id=side-bar><a href=/>x</a></div>a", "a"),
        (
            "<header><a href=/>x</a><h2>A</h2></header><article>b<footer>c</footer></article>",
            "## A\n\nb\n\nc",
        ),
        (f"<div class=sidebar>{PROSE}</div><section id=navigation>a</section>", f"{PROSE}\n\na"),
        ("<p>a<nav><main>b</main>", "a\n\nb"),
        (f"<p>a<nav>{PROSE * 12}", f"a\n\n{PROSE * 12}"),
        ("<nav>x</nav><h1>A</h1><ul class=toc><li><a href=b>b</a></ul>", "## A\n\n- b"),
        ("<nav><a href=a>a</a></nav>", "a"),
    ],
)
def test_text(html, text):
    assert read(html).text == text


def test_the_summary_is_the_lead_or_else_the_description():
    start = "<meta name=description content='About kites'><h1>Kite</h1><p>By Ann"
    assert read(f"{start}<p>{PROSE}<p>{PROSE}<h2>More</h2><p>{PROSE}").summary == f"{PROSE}\n\n{PROSE}"
    assert read(start).summary == "About kites"
    assert read("<h1>Kite</h1><p>Short").summary == "Short"


def depth_and_size(markup):
    depths = {}
    for node in LexborHTMLParser(markup).root.traverse():
        depths[node.mem_id] = depths.get(node.parent.mem_id, 0) + 1
    return max(depths.values()), len(depths)


@pytest.mark.parametrize(
    "unit",
    [
        "<div>",
        "<ul><li>",
        "<li><dd>",
        "<table><tr><td>",
        "<span><p></span></p>",
        "<li><ul></li>",
        "<td><div>",
        "<p><div>",
        "<svg><td>",
        "<p><font/color={}>x",
        "<b/hidden={}><p>",
        "<h1><span>",
        "<a/href={}><div>",
        "<<b>div>",
        "<svg><style><div>",
    ],
)
def test_nesting_is_bounded_and_loses_no_content(unit):
    html = "".join(unit.format(n) for n in range(2000))
    depth, size = depth_and_size(trim(html.encode(), True)[0])
    assert depth < 300
    assert size < 20_000
    assert SITE + "end" in read(html + "<a href=/end>end</a>").links


def test_a_page_is_cut_at_the_tag_limit():
    page = read("<a href=/a>" + "<b>" * MAX_TAGS + "<a href=/b>", False)
    assert (page.is_cut, list(page.links)) == (True, [SITE + "a"])


def test_links_in_tag_soup_are_those_of_the_standard_parser():
    pieces = [
        "<p>",
        "</p>",
        "<div>",
        "</div>",
        "<b>",
        "</b>",
        "</a>",
        "<table>",
        "<td>",
        "</table>",
        "<li>",
        "<!--",
        "-->",
        "<!>",
        "<?",
        ">",
        "<",
        "</",
        "'",
        '"',
        "=",
        "/",
        "x",
        "é",
        "&amp;",
        "<script>a<b</script>",
        "<style>a{}</style>",
        "<i",
        "<br/>",
        "\n",
        "\x00",
    ]
    rng = random.Random(4)
    for _ in range(1500):
        html = "".join(rng.choice([*pieces, *[f"<a href='/{n}'>"] * 5]) for n in range(rng.randrange(30)))
        hrefs = [node.attributes.get("href") for node in LexborHTMLParser(html).tags("a")]
        expected = {SITE + href[1:] for href in hrefs}
        assert set(read(html).links) == set(read(html, False).links) == expected, html


@pytest.mark.parametrize(
    ("codec", "query"),
    [("cp1251", "%FF%26%23955%3B"), ("utf-8", "%D1%8F%CE%BB"), ("utf-16", "%D1%8F%CE%BB")],
)
def test_a_query_is_sent_in_the_encoding_of_its_page(codec, query):
    body = f"<meta charset={codec}><a href='/я?q=я&#955;&amp;r=1'>".encode(codec)
    assert list(read_page(body, URL, Headers(), False).links) == [f"{SITE}%D1%8F?q={query}&r=1"]


@pytest.mark.parametrize("name", ["screen-reader-shortcut", "sr-only sr-only-focusable", "skip-to-main"])
def test_skip_links_are_no_text(name):
    assert read(f"<a href=#main class='{name}'>Skip to main content</a><p>{PROSE}").text == PROSE
