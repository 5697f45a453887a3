"""The front page and the results, as a visitor without JavaScript gets them, and the calls behind them."""

from xml.etree import ElementTree

import pytest
from selectolax.lexbor import LexborHTMLParser

import archive_indexer
from archive_indexer import Facet, Index, PageNotFound, UsageError
from support import ROOT, SAMPLES
from support.served_sites import HOSTILE
from support.serving import serving


class Shown:
    def __init__(self, client, path="/search", status=200, **parameters):
        answer = client.get(path, **parameters)
        assert answer.status == status
        self.client, self.tree = client, LexborHTMLParser(answer.text)
        self.titles, self.text = self.texts(".hit h2, .hit h3"), self.texts("main")[0]

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def follow(self, text, within="main"):
        link = next(link for link in self.tree.css(f"{within} a") if text in link.text())
        return Shown(self.client, link.attributes["href"].partition("#")[0])


@pytest.fixture(scope="module")
def index(mixed_index):
    with archive_indexer.open_index(mixed_index) as opened:
        yield opened


def test_the_front_page_leads_through_all_pages_in_the_order_of_their_ranks(mixed, index):
    front = Shown(mixed, "/")
    titles, page = front.titles, front.follow("More pages")
    while page.texts("[rel=next]"):
        titles, page = titles + page.titles, page.follow("Next")
    assert titles + page.titles == index.top(100)["title"].to_pylist()


def test_each_main_category_and_host_leads_to_its_pages(mixed):
    front = Shown(mixed, "/")
    assert front.follow("Raptors", ".facets").titles == ["Red kite"]
    assert sorted(front.follow("a.example", ".facets").titles) == ["Harbour", "Lighthouse", "Lighthouse"]
    assert len(front.follow("Seabirds", ".facets").follow("Next").follow("Next").titles) == 3


def test_the_front_page_is_worked_out_once(mixed, monkeypatch):
    first = Shown(mixed, "/")
    for call in ("facets", "top_rows", "info"):
        monkeypatch.delattr(Index, call)
    assert Shown(mixed, "/").text == first.text


def test_a_topic_comes_before_a_larger_category_for_upkeep(index):
    assert index.facets(n=1) == archive_indexer.Facets(
        [Facet("en.wikipedia.org", 25)], [Facet("Seabirds", 23)]
    )
    assert index.facets("kite", n=1).categories == [Facet("Raptors", 1)]
    assert index.facets("qqqq") == archive_indexer.Facets([], [])


def test_the_category_of_the_first_hits_comes_before_those_of_many_later_ones(birds_index):
    with archive_indexer.open_index(birds_index) as birds:
        assert "Owls" in [each.name for each in birds.facets("owls hunting at night", n=2).categories]


def test_the_pages_of_results_are_the_hits_of_the_library(mixed, index):
    first = Shown(mixed, q="seabird")
    last = (second := first.follow("Next")).follow("Next")
    assert first.titles + second.titles + last.titles == index.search("seabird", 99)["title"].to_pylist()
    assert (first.texts(".paging a"), last.texts(".paging a")) == (["Next"], ["Previous"])
    assert second.follow("Previous").titles == first.titles
    assert Shown(mixed, q="seabird", offset=500).follow("first page").titles == first.titles


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("nesting oak", ["Nests", "nested", "oaks"]),
        ("harb*", ["harbour"]),
        ("harbour -gull site:a.example", ["harbour"]),
        ("مكتبة", ["المكتبات"]),
        ("圖書館", ["图书馆"]),
        ("馆", ["馆"]),
        ("ห้องสมุด", ["ห้องสมุด"]),
    ],
)
def test_a_snippet_marks_the_words_in_the_form_that_it_has(mixed, query, marked):
    assert Shown(mixed, q=query).texts(".hit:first-child .snippet mark") == marked


def test_highlights_count_characters_and_pass_over_short_common_words(index):
    assert index.highlights("a nest", ["🦅 é: a nests, Nested", ""]) == [[(7, 12), (14, 20)], []]
    assert index.highlights("nests", ["nests nested"], exact=True) == [[(0, 5)]]
    assert index.highlights("a", ["a kite"]) == [[(0, 1)]]


def test_the_library_refuses_a_negative_offset_and_an_unknown_page(index):
    with pytest.raises(UsageError, match="negative"):
        index.top(offset=-1)
    with pytest.raises(PageNotFound):
        index.previews([-1])
    assert index.top(hosts=True, offset=2)["rank"].to_pylist() == [3]


def test_a_correction_is_announced_and_can_be_refused(mixed):
    page = Shown(mixed, q="harbuor")
    assert "Showing results for harbour" in page.text
    assert page.texts(".snippet mark") == ["harbour"]
    typed = page.follow("harbuor", ".corrected")
    assert "No page matches harbuor" in typed.text
    assert typed.follow("Allow other forms").titles == ["Harbour"]


def test_filters_narrow_the_results_and_can_be_removed(mixed):
    page = Shown(mixed, q="seabird")
    on_host = page.follow("a.example", ".filters")
    assert on_host.titles == ["Harbour"]
    assert on_host.tree.css_first("form [name=host]").attributes["value"] == "a.example"
    assert on_host.follow("Remove the filter").titles == page.titles
    assert page.follow("Game birds", ".filters").titles == ["Red grouse"]


def test_vanished_pages_and_copies_are_marked(mixed):
    assert Shown(mixed, q="harbour").texts(".badge") == ["Gone from its site since 2024-03-05"]
    folded = Shown(mixed, q="lighthouse")
    unfolded = folded.follow("Show the copies")
    anchor = folded.tree.css_first(".copies").attributes["href"].partition("#")[2]
    assert folded.follow("1 copy folded").texts(f'[id="{anchor}"]') == ["Copies"]
    assert (folded.titles, unfolded.titles) == (["Lighthouse"], ["Lighthouse"] * 2)
    assert unfolded.follow("Fold them").titles == ["Lighthouse"]


def test_no_hits_gives_advice_that_leads_to_some(mixed):
    assert Shown(mixed, q='"kite red"').follow("kite red", ".advice").titles[0] == "Red kite"
    assert Shown(mixed, q="kite", host="b.example").follow("Remove the filters").titles == ["Red kite"]
    assert Shown(mixed, category="Hunters").follow("subcategories").titles == ["Red kite"]
    assert "Check the spelling" in Shown(mixed, q="?!").text


def test_strangers_and_visitors_text_stays_text(mixed):
    found = Shown(mixed, q="mischief")
    assert found.titles == [HOSTILE]
    for page in (found, Shown(mixed, q=HOSTILE), Shown(mixed, host=HOSTILE, category=HOSTILE)):
        assert len(page.tree.css("script")) == 1
        assert not page.tree.css("[onerror], [style], style")


def test_errors_are_pages_with_a_search_box(mixed):
    bad, missing = Shown(mixed, status=400, q="kite", offset="x"), Shown(mixed, "/nothing", 404)
    assert "The parameter offset must be" in bad.text
    assert bad.tree.css("[role=search]")
    assert missing.follow("front page").titles


def test_every_address_has_the_public_prefix(mixed_index):
    with serving(mixed_index, public_url="https://example.org/find") as client:
        for page in (Shown(client, "/"), Shown(client, q="seabird")):
            nodes = page.tree.css("a:not(.address, .skip), link, script, img, form")
            names = ("href", "src", "action", "data-suggest", "data-page")
            assert {node.attrs[name][:6] for node in nodes for name in names if name in node.attrs} == {
                "/find/"
            }
        described = ElementTree.fromstring(client.get("/opensearch.xml").text)
    assert described.find("{*}Url").get("template") == "https://example.org/find/search?q={searchTerms}"


def test_an_index_without_text_finds_titles_and_says_so(tmp_path):
    archive_indexer.scan(SAMPLES / "birds.xml.bz2", output=tmp_path / "index", text=False, workers=1)
    with serving(tmp_path / "index") as client:
        front, found = Shown(client, "/"), Shown(client, q="KITE réd")
        assert (len(front.titles), found.titles) == (10, ["Red kite"])
        assert Shown(client, q="glead").titles == ["Red kite"]
        assert Shown(client, q="%").titles == []
    assert all("has no text" in page.text for page in (front, found))


def test_an_index_of_the_release_is_searched_and_says_what_it_lacks():
    with serving(ROOT / "tests/formats/format-1") as client:
        front, found = Shown(client, "/"), Shown(client, q="forked tail")
        assert found.follow("Birds of prey", ".filters").titles[0] == "Red kite"
    assert (len(front.titles), found.texts(".hit:first-child .snippet mark")) == (10, ["forked", "tail"])
    assert all("earlier release" in page.text for page in (front, found))
