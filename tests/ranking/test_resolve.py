import pytest

from archive_ranking.resolve import DOCS
from support.ranking_tables import Entry, read_file, read_table


def docs(bench):
    return {row["title"]: row for row in read_file(bench.resolve()[0] / DOCS)}


def test_a_moved_page_keeps_its_key_and_leaves_a_gap(bench):
    bench.add_split([Entry("Old", 1), Entry("Other", 2)])
    bench.add_split([Entry("New", 1, year=2021), Entry("Old", 3, to="New", year=2021)])
    out, report = bench.resolve()
    assert sorted((row["doc_id"], row["title"], row["key"]) for row in read_file(out / DOCS)) == [
        (1, "Other", "en.wikipedia.org:2"),
        (2, "New", "en.wikipedia.org:1"),
    ]
    assert read_table(out, "redirects") == [
        {"url": "https://en.wikipedia.org/wiki/Old", "title": "Old", "doc_id": 2}
    ]
    assert (report.pages, report.redirects, report.skipped) == (2, 1, {"superseded": 1})


def test_a_page_moved_out_of_the_chosen_namespaces_is_gone(bench):
    bench.add_split([Entry("A", 1), Entry("B", 2), Entry("Draft:A", 1, namespace=118, year=2021)])
    assert list(docs(bench)) == ["B"]


def test_page_ids_repeat_only_within_a_wiki_and_may_be_missing(bench):
    bench.add_split([Entry("A", 1), Entry("B"), Entry("C")], main_page="A")
    bench.add_split([Entry("D", 1)], site="other.example")
    pages = docs(bench)
    assert len({page["key"] for page in pages.values()}) == 4
    assert len(pages["B"]["key"]) == 16
    assert [pages[title]["kind"] for title in "ABCD"] == ["main", "article", "article", "article"]


@pytest.mark.parametrize("length", [2, 3, 5, 9, 1025])
def test_long_chains_resolve_and_long_loops_end(bench, length):
    chain = [Entry(f"C{number}", to=f"C{number + 1}") for number in range(length)]
    loop = [Entry(f"L{number}", to=f"L{(number + 1) % length}") for number in range(length)]
    bench.add_split([*chain, Entry(f"C{length}")])
    assert bench.resolve()[1].redirects == length
    bench.add_split([*loop, Entry("Into", to="L0"), Entry("Self", to="Self")])
    report = bench.resolve()[1]
    assert (report.redirects, report.skipped) == (length, {"redirect loop": length + 2})


def test_slash_depth_and_is_wiki_follow_the_base_url(bench):
    expected = {
        "https://en.wikipedia.org/wiki/": (2, True),
        "https://wikipedia.org/": (1, True),
        "http://de.wikipedia.org:8080/w/index.php?title=": (3, True),
        "https://wikipedia.org.example.net/index.php?title=": (2, False),
        "https://notwikipedia.org/?a=b/c&title=": (1, False),
        "https://example.org/a//index.php/": (3, False),
    }
    for base_url in expected:
        bench.add_split([Entry("AC/DC")], site=base_url, base_url=base_url)
    rows = read_file(bench.resolve()[0] / DOCS)
    assert {
        row["url"].removesuffix("AC/DC"): (row["slash_depth"], row["is_wiki"]) for row in rows
    } == expected
