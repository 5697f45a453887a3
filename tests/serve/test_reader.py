from urllib.parse import urlencode, urlsplit

import pytest

from archive_indexer import Block, open_index, scan
from archive_indexer.serve.typesetting import direction_of, lay_out, with_formulas
from support import ROOT
from support.dumps import dump, page, write
from support.serving import serving
from support.warcs import response, warc

ATTACK = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}"
ESCAPED = ATTACK.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
OWL, HOSTILE, ARABIC = (f"en.wikipedia.org:{number}" for number in (1, 2, 3))
FILLER = "\n\n".join(["Owls hunt at night over fields and marshes."] * 40)
OWL_TEXT = f"""{{{{Infobox bird|wing_span=95 cm}}}}
An owl, of area <math>\\pi r^2</math>. See [[Vole 1]].
== Range ==
* Angola
* Benin
{{| class="wikitable"
|+ Counts
! {" !! ".join(f"Column{number}" for number in range(20))}
|-
| {" || ".join(f"a{number}" for number in range(20))}
|}}
<pre>if owl:
    hoot()</pre>

{FILLER}
== Range ==
{FILLER}
== 100% "Ērglis" & co ==
Pellets tell the diet.

{FILLER}
[[Category:Night birds]]"""
PROSE = "<p>" + " ".join(f"The river number {number} runs to the sea." for number in range(30)) + "</p>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    quoted = f"<nowiki>{ESCAPED}</nowiki>"
    wiki = dump(
        page("Owl", OWL_TEXT, id=1),
        page("Hooter", redirect="Owl"),
        page(
            "A \"quoted\" 'one'",
            f"{{{{Infobox x|a={quoted}}}}}\n== {quoted} ==\n* {quoted}\n<math>{ATTACK}</math>",
            id=2,
        ),
        page("بومة", "NASA البومة طائر جارح ينشط في الليل.\n\nAn English paragraph.", id=3),
        *(page(f"Vole {number}", "Food of the [[owl]].") for number in range(60)),
    )
    hostile = f"""<html lang="{ESCAPED}"><title>{ESCAPED}</title><main><h2 id="{ESCAPED}">{ESCAPED}</h2>
        <p>{ESCAPED} Marmalade.</p><pre>x\n  {ESCAPED}</pre><h2>No id</h2><p>More.</p><a href="/a">a</a>
        <table><caption>{ESCAPED}</caption><tr><th>{ESCAPED}<th>b<tr><td>{ESCAPED}<td>d</table></main>"""
    crawl = warc(
        folder / "crawl.warc.gz",
        response("https://site.test/evil?'onmouseover='alert(3)", hostile),
        response("https://site.test/a", f"<title>Rivers</title>{PROSE}"),
        response("https://site.test/a/copy", f"<title>Rivers</title>{PROSE}"),
        response("https://site.test/old", "<title>Old</title><p>Once here.</p>", "2020-01-01T00:00:00Z"),
        response("https://site.test/old", "Not found", "2021-02-03T00:00:00Z", status=404),
    )
    scan([write(folder / "dump.xml", wiki), crawl], output=folder / "index", workers=1)
    return folder


@pytest.fixture(scope="module")
def index(folder):
    with open_index(folder / "index") as handle:
        yield handle


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder / "index") as client:
        yield client


@pytest.fixture
def visit(client, new_tab):
    def opened(key, fragment="", width=1200, **options):
        tab = new_tab(viewport={"width": width, "height": 600}, **options)
        assert tab.goto(f"{client.url}page?{urlencode({'key': key})}{fragment}").status == 200
        return tab

    return opened


def test_an_article_has_all_its_parts_on_a_phone_without_scripts(visit, index):
    tab = visit(OWL, width=400, java_script_enabled=False)
    texts = lambda selector: tab.locator(selector).all_text_contents()  # noqa: E731
    assert texts("details.outline a") == texts("article h2") == ["Range", "Range", '100% "Ērglis" & co']
    assert texts(".text li") == ["Angola", "Benin"]
    assert (texts("caption"), texts(".text td")) == (["Counts"], [f"a{number}" for number in range(20)])
    assert (texts("pre"), texts(".formula")) == (["if owl:\n    hoot()"], ["$\\pi r^2$"])
    assert [each.strip() for each in texts(".infobox :is(dt, dd)")] == ["wing span", "95 cm"]
    assert (texts(".aliases li"), texts(".chips a")) == (["Hooter"], ["Night birds"])
    assert texts(".terms td:nth-child(4)") == [f"{each.contribution:.3f}" for each in index.show(OWL).terms]
    assert tab.get_by_text("Original at").get_attribute("href") == "https://en.wikipedia.org/wiki/Owl"
    assert tab.locator(".text table").bounding_box()["width"] > 400
    assert tab.evaluate("document.documentElement.scrollWidth") == 400
    tab.get_by_role("link", name="Night birds").click()
    assert tab.locator("main").get_by_role("link", name="Owl", exact=True).count() == 1


@pytest.mark.parametrize("query", ["pellets", "marmalade"])
def test_the_section_of_a_hit_is_a_heading(visit, index, query):
    [hit] = index.search_rows(query)
    tab = visit(hit["key"], "#" + urlsplit(hit["section_url"]).fragment)
    assert tab.locator(":target").text_content() == hit["section"]


def test_the_contents_lead_to_a_repeated_heading(visit):
    tab = visit(OWL)
    tab.get_by_role("link", name="Range").nth(1).click()
    assert tab.locator(":target").get_attribute("id") == "Range_2"
    assert 0 <= tab.locator(":target").bounding_box()["y"] < 100


def test_links_are_paged_and_the_back_button_works(visit, index):
    tab = visit(OWL, java_script_enabled=False)
    tab.get_by_role("link", name="List all 60").click()
    first = tab.locator(".pages a").all_text_contents()
    tab.get_by_role("link", name="Next").click()
    rest = tab.locator(".pages a").all_text_contents()
    assert (len(first), first + rest) == (50, [each.title for each in index.links(OWL, "in", 100)])
    assert tab.get_by_role("link", name="Next").count() == 0
    tab.go_back()
    tab.locator(".pages a").first.click()
    assert tab.locator("h1").text_content() == first[0]


def test_hostile_pages_stay_text(visit, index):
    [hit] = index.search_rows("marmalade")
    for key, places in ((hit["key"], ["h1", "pre", "caption", "th", "td"]), (HOSTILE, ["h2", "li", "dd"])):
        tab = visit(key)
        assert tab.locator("main :is(img, script, [onerror], [onmouseover], [style])").count() == 0
        for place in places:
            assert ATTACK in tab.locator(f"article {place}").first.text_content()


def test_each_paragraph_runs_in_the_direction_of_most_of_its_letters(visit):
    directions = visit(ARABIC).locator("h1, .text p, .about")
    found = directions.evaluate_all("all => all.map(each => getComputedStyle(each).direction)")
    assert found == ["rtl", "rtl", "ltr", "ltr"]


def test_a_web_page_has_its_history_and_copies(client, index):
    gone, copy = (index.show(f"https://site.test/{path}") for path in ("old", "a/copy"))
    text = client.get("/page", key=gone.key).text
    assert all(each in text for each in ("gone from its site since 2021-02-03", "An error", "Shown here"))
    text = client.get("/page", key=copy.key).text
    assert f'a copy of <a href="/page?key={index.show("https://site.test/a").key}"' in text
    assert "Vanished" not in text


@pytest.mark.parametrize("path", ["/page", "/links"])
def test_only_a_key_finds_a_page(client, path):
    assert [client.get(path, key=key).status for key in (OWL, "Owl", ATTACK, "")] == [200, 404, 404, 400]


def test_links_keep_the_prefix_of_a_proxy(folder):
    with serving(folder / "index", public_url="https://example.org/wiki") as client:
        text = client.get("/page", key=OWL).text
    assert text.count('href="/') == text.count('href="/wiki/') > 10


def test_an_index_without_text_says_so(folder):
    scan(folder / "dump.xml", output=folder / "bare", text=False, workers=1)
    with serving(folder / "bare") as client:
        text = client.get("/page", key=OWL).text
    assert all(each in text for each in ("This index holds no text", "Night birds", "Why this rank"))


def test_an_index_of_the_first_release_says_what_it_lacks():
    old = ROOT / "tests/formats/format-1"
    with open_index(old) as index, serving(old) as client:
        for source, lacking in (("mediawiki", "no infoboxes"), ("web", "no history")):
            [row] = index.top(1, where=f"source = '{source}'").to_pylist()
            text = client.get("/page", key=row["key"]).text
            assert lacking in text
            assert "<p dir=" in text


@pytest.mark.parametrize(
    ("line", "formulas"),
    [
        ("So $x$ and $2 \\times 10^4$, or $a \\$ b$.", ["x", "2 \\times 10^4", "a \\$ b"]),
        ("面积$x^2$是", ["x^2"]),
        ("for $7.2 million ($ adjusted), US$5 or $5-$10", []),
        ("$HOME/$USER, $a,$b and $$ body $$", []),
    ],
)
def test_prices_and_variables_are_no_formulas(line, formulas):
    assert with_formulas(line)[1::2] == formulas


def test_text_without_letters_keeps_the_direction_around_it():
    assert [direction_of("1990", around) for around in ("ltr", "rtl")] == ["ltr", "rtl"]


def test_a_listing_keeps_its_empty_lines_and_sheds_the_prose_beside_it():
    prose = "This paragraph follows the listing directly, and is too long to be read on a single line."
    layout = lay_out(None, [Block("code", ["if a:", "  b"]), Block("code", ["if c:", "  d", prose])])
    assert layout.lead == [Block("code", ["if a:", "  b", "", "if c:", "  d"]), Block("paragraph", [prose])]


def test_the_outline_skips_no_level_and_repeats_no_id():
    given = [("Title", 2, "top"), ("A", 4, None), ("B", 6, "section-1"), ("C", 3, "section-1")]
    layout = lay_out("Title", [Block("heading", [name], level, anchor) for name, level, anchor in given])
    assert layout.title_anchor == "top"
    found = [(each.level, each.anchor) for each in layout.body]
    assert found == [(2, "section-2"), (3, "section-1"), (2, "section-3")]
