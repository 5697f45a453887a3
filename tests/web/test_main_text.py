"""What `text` keeps of articles, forums, index pages and manuals."""

import json

import pytest
from warcio.archiveiterator import ArchiveIterator

from archive_scanners.web.documents.html import main_text
from archive_scanners.web.documents.html.reader import read_page
from archive_scanners.web.http import Headers
from benchmarks.main_text import SETS, read_marks, split
from support import real

SENTENCES = [
    "Red kites were counted at forty roosts this winter, and the total was the highest yet.",
    "Volunteers watched from dusk until dark, when the birds settle in old oaks and beeches.",
    "Most of the growth came from the eastern valleys, where farmers now leave carrion out.",
    "The next count is planned for January, and anyone with binoculars may take part in it.",
]
PROSE = "".join(f"<p>{sentence}</p>" for sentence in SENTENCES)
ARTICLE = f"<h1>Kite count</h1>{PROSE}"
TEXT = "\n\n".join(["## Kite count", *SENTENCES])
NOTICE = "We and our partners keep small files in your browser, to count visits and to choose adverts."
POSTS = [
    "My feeder has stood empty for a week now, although I changed nothing. Has anyone else seen this, and "
    "what did you do about it? I use sunflower hearts, and it hangs two metres from a hedge.",
    "Same here.",
    "A sparrowhawk may have moved in. Ours kept everything away for a month, and then they all came back.",
    "Try washing it, since damp seed goes mouldy",
    "Thanks, that was it!",
]
NAMES = ["Avocet", "Bittern", "Chough", "Dunlin", "Eider", "Fulmar", "Gannet", "Hobby"]


def text_of(body, url="https://a.test/page"):
    html = (
        "<title>Kite count - Bird club</title>"
        "<header><nav><a href=/>Home</a> <a href=/n>News</a></nav></header>"
        f"{body}<div class=site-footer-inner><p>Copyright Bird Club, 2 Mill Lane</p></div>"
    )
    return read_page(html.encode(), url, Headers(), True).text


def each(template, texts):
    return "".join(template.format(n=n, name=NAMES[n], text=text) for n, text in enumerate(texts))


COMMENTS = each("<li class=comment><div class=author>{name} says:</div><p>{text}</p></li>", POSTS)
TEASERS = each("<li><a href=/{n}>{name} seen on the estuary again</a></li>", NAMES[:4])


@pytest.mark.parametrize("wrapper", ["main", "article", "div"])
@pytest.mark.parametrize(
    "other",
    [
        f"<div id=comments><h2>5 comments</h2><ol>{COMMENTS}</ol></div>",
        "<div id=respond><h3>Leave a reply</h3><form><p>Your address will not be published.</p>"
        "<label>Name</label><input><button>Send</button></form></div>",
        f"<section class=related-posts><h2>Related</h2><ul>{TEASERS}</ul></section>",
        f"<div><h3>Elsewhere</h3><ul>{TEASERS}</ul></div>",
        "<div class=share-buttons><span>Share this:</span><a href=/f>Mail</a><a href=/t>Print</a></div>",
        f"<div id=cookie-bar><p>{NOTICE}</p><button>Agree</button></div>",
        f"<div role=dialog><p>{NOTICE}</p></div>",
        f"<div style=display:none><p>{NOTICE}</p></div>",
        "<noscript><p>This site needs JavaScript. Please turn it on in your browser and reload.</noscript>",
    ],
    ids=lambda other: other[:30],
)
def test_an_article_loses_what_stands_around_it(wrapper, other):
    assert text_of(f"<{wrapper}>{ARTICLE}</{wrapper}>{other}") == TEXT


@pytest.mark.parametrize(
    "page",
    [
        f"<div>Bird club</div><div style='visibility: hidden'>{ARTICLE}</div>",
        f"<h1>Kite count</h1><div id=text hidden>{PROSE}</div>",
        f"<div id=app>Loading</div><div style=display:none><article>{ARTICLE}</article></div>",
        f"<div id=app>Loading...</div><noscript><div>{ARTICLE}</div></noscript>",
    ],
    ids=lambda page: page[:50],
)
def test_an_unseen_article_is_read_where_nothing_else_shows(page):
    assert text_of(page).endswith(TEXT)


def test_visibility_can_be_turned_on_again():
    assert text_of("<div style=visibility:hidden>x<div><p style=visibility:visible>a</p>x</div></div>") == "a"


@pytest.mark.parametrize(
    "unseen",
    [
        f"<div class=consent hidden>{NOTICE}</div>",
        "<noscript>This site needs JavaScript. Please turn it on in your browser and then reload.</noscript>",
    ],
)
def test_an_unseen_notice_does_not_replace_a_short_page(unseen):
    assert text_of(f"<h1>Kite count</h1><p>Cancelled.</p>{unseen}") == "## Kite count\n\nCancelled."


FORUMS = {
    "posts": each(
        "<div class='post bg{n}'><dl class=postprofile><dt><a href=/u{n}>{name}</a><dd>Posts: 1{n}</dl>"
        "<div class=postbody><p class=author>3 May</p><div class=content>{text}</div></div></div>",
        POSTS,
    ),
    "no names": each("<div><div><a href=/u{n}>{name}</a></div><div><p>{text}</p></div></div>", POSTS),
    "bare posts": each("<div class=post><p>{text}</p></div>", POSTS),
    "articles": each("<article class=message><h4>{name}</h4><div class=bb>{text}</div></article>", POSTS),
    "tables": each("<table><tr><td><a href=/u{n}>{name}</a><td>{text}</table>", POSTS),
    "only comments": f"<ol class=comment-tree>{COMMENTS}</ol>",
    "nested comments": each("<div class=comment><a href=/u{n}>{name}</a><p>{text}</p>", POSTS) + "</div>" * 5,
    "answers": f"<div class=question><p>{POSTS[0]}</p></div><div id=answers>"
    + each("<div class=answer><p>{text}</p><a href=/u{n}>{name}</a></div>", POSTS[1:])
    + "</div>",
    "microdata": f"<div itemtype=https://schema.org/DiscussionForumPosting><p>{POSTS[0]}</p>"
    + each("<div itemprop=comment><b>{name}</b><p>{text}</p></div>", POSTS[1:])
    + "</div>",
    "long first post": each(
        "<div class=post><div class=user>{name}</div><div class=text><p>{text}</div></div>",
        [PROSE * 3 + POSTS[0], *POSTS[1:]],
    ),
}


@pytest.mark.parametrize("forum", FORUMS)
def test_a_forum_keeps_all_its_posts(forum):
    text = text_of(f"<div id=page><h1>Kite count</h1>{FORUMS[forum]}</div>")
    assert [post for post in POSTS if post not in text] == []
    assert "Copyright" not in text


def test_comments_are_posts_where_the_address_or_the_type_is_a_forums():
    page = f"<div>{ARTICLE}</div><ol>{COMMENTS}</ol>"
    assert POSTS[2] in text_of(page, "https://forum.a.test/kite-count")
    assert POSTS[2] in text_of('<script type=application/ld+json>{"@type": "QAPage"}</script>' + page)
    assert POSTS[2] not in text_of(page, "https://a.test/issues/12/kite-count")


@pytest.mark.parametrize("introduction", ["", f"<p>{SENTENCES[0]}</p>", PROSE], ids=len)
@pytest.mark.parametrize(
    ("around", "entry"),
    [
        ("ul", "<li><a href=/{n}>{name} numbers in the county</a></li>"),
        ("table", "<tr><td><a href=/{n}>{name} numbers in the county</a><td>201{n}"),
        ("dl", "<dt><a href=/{n}>{name} numbers</a><dd>A report on the county"),
        ("div", "<article class=card><h2><a href=/{n}>{name} numbers</a></h2><p>{text}</p></article>"),
    ],
    ids=["list", "table", "definitions", "cards"],
)
def test_an_index_keeps_its_list(introduction, around, entry):
    entries = each(entry, SENTENCES * 2)
    text = text_of(f"<main><h1>Kite count</h1>{introduction}<{around}>{entries}</{around}></main>")
    assert [name for name in NAMES if f"{name} numbers" not in text] == []
    assert "Copyright" not in text


def test_a_manual_keeps_its_code_tables_and_definitions():
    text = text_of(
        f"<div class=body>{ARTICLE}<section id=cookies><h2>Cookies</h2><p>Each roost has one.</p>"
        "<pre>count --all</pre></section><section id=comments><h2>Comments</h2><p>They start with a hash.</p>"
        "<table><tr><th>Flag<th>Use<tr><td><a href=/v>-v</a><td><a href=/l>Logs</a></table>"
        "<dl><dt><a href=/r>roost</a><dd>A tree</dl></section></div>"
    )
    assert text == (
        f"{TEXT}\n\n## Cookies\n\nEach roost has one.\n\ncount --all\n\n## Comments"
        "\n\nThey start with a hash.\n\nFlag | Use\n-v | Logs\n\nroost\n\nA tree"
    )


def test_links_come_from_the_whole_page():
    html = f"<main>{ARTICLE}</main><ul class=related-posts>{TEASERS}</ul>"
    page = read_page(html.encode(), "https://a.test/", Headers(), True)
    assert (page.text, len(page.links)) == (TEXT, 4)


def test_a_page_of_too_many_blocks_keeps_them_all(monkeypatch):
    monkeypatch.setattr(main_text, "MAX_BLOCKS", 5)
    assert "Copyright" in text_of(ARTICLE)


def test_the_known_cases():
    for case in map(json.loads, real("cases/html.jsonl").read_bytes().splitlines()):
        text = read_page(case["input"].encode(), case["url"], Headers(), True).text
        assert all(words in text for words in case["text_has"]), case["url"]
        assert not any(words in text for words in case.get("text_lacks", ())), case["url"]


@pytest.mark.parametrize(("name", "least"), [("articles", 0.94), ("snippets", 0.90)])
def test_pages_that_the_trees_were_not_fitted_to(name, least):
    marks = {mark["url"]: mark for mark in split(read_marks(real(f"web/main-text/{name}.jsonl")))[1]}
    with real(f"web/main-text/{name}.warc.gz").open("rb") as file:
        texts = {
            url: read_page(
                record.content_stream().read(), url, Headers(record.http_headers.headers), True
            ).text
            for record in ArchiveIterator(file)
            if (url := record.rec_headers["WARC-Target-URI"]) in marks
        }
    assert SETS[name](list(marks.values()), texts) >= least


def test_the_two_measures():
    marks = [{"url": "a", "body": "a b c d e", "with": ["a  b", "x"], "without": ["d z", "y"]}]
    assert SETS["articles"](marks, {"a": "a b c d z"}) == 0.5
    assert SETS["snippets"](marks, {"a": "a\nb c d z"}) == 0.5
