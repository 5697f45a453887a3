"""What pages get from the pages that they include."""

import random
from collections import Counter

import pytest

from archive_ranking import links, templates
from archive_ranking.profile import Profile, Term
from support import naive_ranking as naive
from support.ranking_tables import Entry, Transcluded, read_file, template

TARGETS = [Entry("X"), Entry("Y"), Entry("Z")]


def kinds(run):
    return {page["title"]: page["kind"] for page in run.pages if page["kind"] != "article"}


def random_wiki(rng):
    """Few titles for many entries, which makes loops, redirects and superseded versions common."""
    articles, boxes = [f"A{n}" for n in range(40)], [f"Template:{n}" for n in range(30)]

    def some(choices):
        return tuple(rng.sample(choices, rng.choice([0, 0, 1, 2, 3])))

    def content():
        included = boxes + articles[:8]
        labels = some([None, *"abcdefghijkl"])
        return {"links": some(articles), "uses": some(included), "if_uses": some(included), "labels": labels}

    def entry(title):
        is_box = title in boxes
        has_own = rng.random() < (0.95 if is_box else 0.3)
        return Entry(
            title,
            page_id=rng.randrange(600),
            to=rng.choice([*boxes, *articles[:15], ""]) if rng.random() < 0.2 else None,
            year=rng.choice([2020, 2021]),
            namespace=10 if is_box else 0,
            transcluded=Transcluded(**content(), if_links=some(articles), if_labels=some([None, *"amn"]))
            if has_own
            else None,
            **content(),
        )

    return [entry(rng.choice(articles + boxes)) for _ in range(150)]


@pytest.mark.parametrize("seed", range(8))
def test_links_and_labels_equal_the_naive_rules(bench, monkeypatch, seed):
    depth = (100, 100, 2, 3)[seed % 4]
    monkeypatch.setattr(templates, "MAX_DEPTH", depth)
    if seed % 2:
        monkeypatch.setattr(links, "RANGE_ROWS", 100)
        monkeypatch.setattr(templates, "RANGE_ROWS", 40)
    if seed >= 5:
        monkeypatch.setattr("archive_ranking.link_sort.BYTES_PER_ROW", 1 << 40)
    entries = random_wiki(random.Random(seed))
    for start in range(0, len(entries), 50):
        bench.add_split(entries[start : start + 50])
    run, current = bench.rank(), naive.current_entries(entries)

    assert run.via_template == naive.links(current, depth)
    pairs = [(row["dst"], row["src"]) for row in run.links]
    assert pairs == sorted(set(pairs))
    counts = Counter(dst for (_, dst), via_template in run.via_template.items() if via_template)
    best = sorted(counts.items(), key=lambda item: (-item[1], run.by_title[item[0]]["doc_id"]))
    assert run.linked.via_templates == counts.total() > 0
    assert run.linked.most_linked_through_templates == best[:10]

    labels = naive.labels(current, depth)
    assert set(run.memberships) == {(title, label) for title, label in labels if label}
    rows = [(row["doc_id"], row["category"]) for row in run.categories]
    assert rows == sorted(set(rows))
    assert kinds(run) == {title: "disambiguation" for title, label in labels if label is None}
    assert (run.templates.categories, run.templates.disambiguations) == (len(rows), len(kinds(run)))


def test_the_newest_template_is_found_through_redirects_in_other_splits(bench):
    bench.add_split([template("Box", year=2021, links=("X", "Y", "A"), uses=("Box",)), *TARGETS])
    bench.add_split([Entry("A", links=("X",), uses=("Alias",)), template("Box", links=("Z",))])
    bench.add_split([Entry("Alias", namespace=10, to="Box")])
    assert bench.rank().via_template == {("A", "X"): False, ("A", "Y"): True}


def test_typed_links_alone_keep_the_categories_of_templates(bench):
    page = Entry("A", links=("X",), uses=("Box",))
    bench.add_split([page, template("Box", links=("Y",), labels=("Boxed",)), *TARGETS])
    run = bench.rank(typed_only=True)
    assert run.via_template == {("A", "X"): False}
    assert (run.linked.via_templates, run.linked.most_linked_through_templates) == (0, [])
    assert run.memberships == [("A", "Boxed")]


def test_a_branch_hides_labels_but_not_links(bench):
    inner = template("Inner", if_links=("X",), labels=("Always",), if_labels=("Errors", None))
    users = [Entry("A", uses=("Inner",)), Entry("B", if_uses=("Inner",)), Entry("C", uses=("Outer",))]
    bench.add_split([inner, template("Outer", if_uses=("Inner",)), *users, *TARGETS])
    run = bench.rank()
    assert set(run.via_template) == {("A", "X"), ("B", "X"), ("C", "X")}
    assert run.memberships == [("A", "Always")]
    assert kinds(run) == {"A": "disambiguation"}


def test_an_included_article_gives_its_marked_part_or_else_all_that_it_has(bench):
    whole = Entry("Whole", links=("X",), uses=("Box",), labels=("Shared",))
    closed = Entry("Closed", links=("Z",), labels=("Private",), transcluded=Transcluded())
    bench.add_split(
        [Entry("A", uses=("Whole", "Closed")), whole, closed, template("Box", links=("Y",)), *TARGETS]
    )
    run = bench.rank()
    assert {dst for src, dst in run.via_template if src == "A"} == {"X", "Y"}
    assert [category for title, category in run.memberships if title == "A"] == ["Shared"]


def test_nesting_ends_at_depth_100(bench):
    chain = [template(f"T{n}", uses=(f"T{n + 1}",), links=(f"P{n}",)) for n in range(1, 131)]
    bench.add_split([Entry("A", uses=("T1",)), *chain, *(Entry(f"P{n}") for n in range(1, 131))])
    assert set(bench.rank().via_template) == {("A", f"P{n}") for n in range(1, 101)}


def test_only_used_templates_with_links_to_pages_are_kept(bench):
    boxes = [
        template("Unused", links=("X",)),
        template("Cite", uses=("Empty",), links=("Missing",)),
        template("Empty"),
        template("Outer", uses=("Inner",)),
        template("Inner", links=("X",)),
    ]
    bench.add_split([Entry("A", uses=("Cite", "Outer")), *boxes, *TARGETS])
    run = bench.rank()
    assert run.templates.with_links == 1
    for name in (templates.TEMPLATE_LINKS, templates.TEMPLATE_USES):
        assert len(read_file(run.folders["categories"] / name)) == 1


def test_ranges_count_a_templates_link_once_per_use(bench, monkeypatch):
    monkeypatch.setattr(links, "RANGE_ROWS", 10)
    users = [Entry(f"A{n}", uses=("Box",)) for n in range(10)]
    bench.add_split([template("Box", links=("X", "Y", "Z")), *users, *TARGETS])
    assert [len(read_file(file)) for file in bench.rank().folders["links"].glob("links/*")] == [10, 10, 10]


def test_profiles_see_disambiguations_and_the_main_page_stays_main(bench):
    bench.add_split([Entry("Home", labels=(None,)), Entry("D", labels=(None,)), Entry("A")], main_page="Home")
    run = bench.rank(profile=Profile((Term("lists", -1, "kind = 'disambiguation'"),)))
    assert kinds(run) == {"Home": "main", "D": "disambiguation"}
    assert {page["title"]: page["score"] for page in run.pages} == {"Home": 0, "D": -1, "A": 0}
