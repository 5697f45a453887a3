"""Which web pages are copies of which, and what a search shows of them. Each case has a host of its own."""

import json
import random

import pytest

from archive_indexer import open_index, scan
from archive_scanners.web.documents.canonical import canonical_in_head, canonical_in_headers
from archive_scanners.web.http import Headers
from support.dumps import column, command, rows, write
from support.warcs import response, revisit, warc

HAN, THAI = [chr(code) for code in range(0x4E00, 0x5200)], [chr(code) for code in range(0xE01, 0xE2F)]
GROUPS = "SELECT own.url, other.url FROM pages own JOIN pages other ON own.duplicate_of = other.doc_id"


def prose(seed, words=300):
    draw = random.Random(seed)
    return " ".join("".join(draw.choices("bdfgklmnprstaeiou", k=7)) for _ in range(words))


def edited(text, *places):
    return " ".join(f"edit{at}" if at in places else word for at, word in enumerate(text.split()))


def page(url, text, title="Chapter", canonical=None, **more):
    link = f'<link rel="canonical" href="{canonical}">' if canonical else ""
    return response(f"https://{url}", f"<title>{title}</title>{link}<body><p>{text}</p>", **more)


def unspaced(host, letters):
    one, other = ("".join(random.Random(seed).choices(letters, k=3000)) for seed in (1, 2))
    yield page(f"{host}/a", one)
    yield page(f"{host}/a/print", one[:700] + letters[0] + one[700:])
    yield page(f"{host}/b", other)


def framed(host, count, title, canonical=None, frame=200):
    for number in range(count):
        own = prose(f"{host}{number}", 12)
        yield page(f"{host}/{number}", f"{prose(host, frame)} {own}", title or own[:7], canonical)


def records():
    text = f"kestrel {prose('book')}"
    yield page("book.test/ch/", text)
    yield page("book.test/ch/index.html", text)
    yield page("book.test/ch/?print=1", f"{text} Printed on papyrus.", "Print: Chapter")
    yield page("mirror.book2.test/ch/", edited(text, 9, 99, 199), "Chapter at the mirror")
    yield revisit("https://book.test/again/", fields={"WARC-Refers-To-Target-URI": "https://book.test/ch/"})
    yield from (page(f"birds.test/{at}", f"kestrel {prose(at, 400 + at)}", f"Bird {at}") for at in range(70))
    yield from (
        page(f"many.test/{at}", f"kestrel kestrel {prose('many')} {at}", "Bird 7") for at in range(80)
    )

    text, more = prose("named"), prose("more", 120)
    yield page("named.test/the/long/one", text)
    yield response("https://named.test/moved", status=301, headers={"Location": "/the/long/one"})
    yield page("named.test/a", text, canonical="/moved")
    yield page("named.test/b", f"{text} {more}", canonical="http://named.test/the/long/one")
    link = {"Link": '</style>; rel=preload, </the/long/one>; rel="canonical"'}
    yield page("named.test/c", f"{prose('other', 120)} {text}", headers=link)
    yield page("named.test/silent", f"{text} {prose('silent', 120)}")
    yield page("named.test/page2", prose("page2"), canonical="/the/long/one")

    yield page("paper.test/kites", f"Kites {prose('paper', 200)}", "Kites")
    yield page("paper.test/download", prose("paper", 200), "draft2.pdf", "/kites")
    yield page("paper.test/owls", f"Owls {prose('paper', 200)}", "Owls", "/kites")

    yield page("home.test/", f"{prose('home.test', 60)} Welcome", "Home")
    yield from framed("home.test", 3, None, "/", frame=60)
    yield from framed("few.test", 3, None)
    yield from framed("untitled.test", 10, "Shop", "/0")
    yield from framed("shop.test", 30, None, frame=700)
    for url in ("kettle", "kettle?ref=1"):
        yield page(f"shop.test/{url}", f"{prose('shop.test', 700)} {prose('kettle', 150)} {url}", "Kettle")
    yield from (page(f"app.test/{at}", "Please turn on JavaScript.", f"View {at}") for at in range(2))
    yield from (page(f"app.test/empty{at}", "") for at in range(2))
    yield from (page(f"shell.test/{at}", prose("shell", 60), f"View {at}") for at in range(8))

    words = prose("chain", 1200).split()
    yield from (page(f"chain.test/{at:02}", " ".join(words[at * 15 :][:600])) for at in range(40))
    yield from unspaced("han.test", HAN)
    yield from unspaced("thai.test", THAI)
    yield response("https://headed.test/", f"<title>Fishers</title><h1>Fishers</h1><p>osprey {prose('head')}")
    yield page("gone.test/a", prose("gone"))
    yield response("https://gone.test/a", status=404, date="2024-06-01T00:00:00Z")
    yield page("gone.test/moved/a", prose("gone"))


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("duplicates")
    return scan(warc(folder / "site.warc.gz", *records()), output=folder / "index")


@pytest.fixture(scope="module")
def groups(result):
    return {copy[8:]: standing[8:] for copy, standing in rows(result, GROUPS)}


@pytest.fixture(scope="module")
def index(result):
    with open_index(result.path) as handle:
        yield handle


def on(host, groups):
    return {copy: standing for copy, standing in groups.items() if host in copy}


def hits(index, query, n=10, **options):
    return [(row["url"][8:], row["duplicates"]) for row in index.search_rows(query, n, **options)]


def test_the_plainest_url_stands_for_equal_and_nearly_equal_texts(groups):
    copies = ["book.test/ch/index.html", "book.test/ch/?print=1", "mirror.book2.test/ch/", "book.test/again/"]
    assert on("book", groups) == dict.fromkeys(copies, "book.test/ch/")
    assert on("many.test", groups) == {f"many.test/{at}": "many.test/0" for at in range(1, 80)}
    assert on("gone.test", groups) == {"gone.test/a": "gone.test/moved/a"}


def test_a_canonical_link_counts_only_if_the_pages_are_alike(groups):
    assert on("named.test", groups) == {f"named.test/{name}": "named.test/the/long/one" for name in "abc"}


def test_a_canonical_link_outweighs_a_title_that_names_nothing_in_the_text(groups):
    assert on("paper.test", groups) == {"paper.test/download": "paper.test/kites"}


@pytest.mark.parametrize("host", ["home", "few", "untitled", "app", "shell", "birds"])
def test_pages_that_share_only_a_frame_stay_apart(groups, host):
    assert on(f"{host}.test", groups) == {}


def test_a_copy_is_found_within_a_frame(groups):
    assert on("shop.test", groups) == {"shop.test/kettle?ref=1": "shop.test/kettle"}


def test_near_neighbours_do_not_chain(groups):
    steps = [int(copy[-2:]) - int(standing[-2:]) for copy, standing in on("chain.test", groups).items()]
    assert len(steps) >= 10
    assert max(steps) <= 5


@pytest.mark.parametrize("host", ["han.test", "thai.test"])
def test_scripts_without_spaces(groups, host):
    assert on(host, groups) == {f"{host}/a/print": f"{host}/a"}


def test_neither_views_nor_the_order_of_inputs_chooses_the_copy(result, tmp_path):
    backwards = list(records())[::-1]
    files = [warc(tmp_path / f"{at}.warc", *backwards[at::2], gzip=False) for at in range(2)]
    views = write(tmp_path / "views.tsv", "https://book.test/ch/index.html\t900\nhttps://many.test/5\t80\n")
    other = scan(files, freq=views, output=tmp_path / "index")
    assert sorted(rows(other, GROUPS)) == sorted(rows(result, GROUPS))
    with open_index(other.path) as index:
        assert hits(index, "kestrel site:book.test") == [("book.test/ch/", 3)]


def test_without_text_no_page_is_a_duplicate(tmp_path):
    site = warc(tmp_path / "site.warc", page("a.test/a", prose(1)), page("a.test/b", prose(1)))
    result = scan(site, text=False, output=tmp_path / "index")
    assert column(result, "SELECT duplicate_of FROM pages") == [None, None]


@pytest.mark.parametrize("query", ["kestrel", "Bird 7", "kestrel | bird", '"kestrel"'])
def test_search_fills_its_list_with_one_hit_for_each_group(index, query):
    everything = hits(index, query, 500)
    assert ("many.test/0", 79) in everything
    assert len(everything) == 72
    assert [hit for at in range(0, 75, 15) for hit in hits(index, query, 15, offset=at)] == everything
    kept = hits(index, query, 500, keep_duplicates=True)
    assert [count for _, count in kept] == [0] * sum(1 + count for _, count in everything)


def test_a_copy_is_shown_where_only_it_will_do(index):
    mirror, printed = [("mirror.book2.test/ch/", 0)], "book.test/ch/?print=1"
    assert hits(index, "kestrel site:book2.test") == hits(index, "site:book2.test") == mirror
    assert hits(index, "kestrel", where="host LIKE 'mirror%'") == mirror
    assert hits(index, "papyrus") == [(printed, 0)]
    assert hits(index, "kestrel papyrus", 1) == [(printed, 4)]


def test_listings_and_completions_fold_too(index):
    assert hits(index, "site:many.test") == [("many.test/0", 79)]
    assert sorted(hits(index, "bird 7", prefix=True)) == [("birds.test/7", 0), ("many.test/0", 79)]
    assert len(hits(index, "bird 7", 99, prefix=True, keep_duplicates=True)) == 81


def test_the_command_says_what_it_folded(result, index):
    search = ("search", "-i", result.path, "kestrel site:book.test")
    assert "and 3 copies" in command(*search).stdout
    assert len(json.loads(command(*search, "--keep-duplicates", "--json").stdout)) == 4
    assert index.verify().ok


@pytest.mark.parametrize(
    ("markup", "path"),
    [
        ("<LINK HREF=b REL=Canonical>", "x/b"),
        ("<link rel='alternate canonical' href='/é?a=1&amp;b&copy=2#top'/>", "%C3%A9?a=1&b&copy=2"),
        ('<link rel="stylesheet" href="canonical.css"><link rel="canonical" href=" /b ">', "b"),
        ("<!-- <link rel=canonical href=/b> --><script>'<link rel=canonical href=/b>'</script>", None),
        ("<body><link rel=canonical href=/b>", None),
        ("<link rel=canonical>", None),
    ],
)
def test_the_canonical_link_of_a_head(markup, path):
    assert canonical_in_head(markup.encode(), "https://a.test/x/a") == (path and f"https://a.test/{path}")


def test_the_canonical_link_of_a_header():
    value = '</a>; title="x, y; rel=canonical"; rel=next, </b,c>; REL = "canonical"'
    assert canonical_in_headers(Headers([("Link", value)]), "https://a.test/") == "https://a.test/b,c"


def test_show_names_the_copies_and_the_standing_one_first(index, result):
    def copies(url):
        return [each.url[8:] for each in index.show(f"https://{url}").copies]

    assert (copies("gone.test/moved/a"), copies("birds.test/1")) == (["gone.test/a"], [])
    standing, *others = copies("named.test/b")
    assert (standing, sorted(others)) == ("named.test/the/long/one", ["named.test/a", "named.test/c"])
    said = command("show", "https://gone.test/a", "-i", result.path).stdout
    assert "https://gone.test/moved/a" in said.partition("the first stands for all")[2]


def test_a_hit_does_not_repeat_its_title_as_a_section(result):
    said = command("search", "osprey", "-i", result.path).stdout
    assert ("1. Fishers\n" in said, "§" in said) == (True, False)
