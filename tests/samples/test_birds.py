"""The sample wiki is up to date, is a valid export, and shows what its README promises."""

import bz2
import csv
import warnings
from collections import Counter
from itertools import combinations

import pytest

from sample_dumps import build
from support import SAMPLES

SOURCE = build.read_pages((SAMPLES / "birds.wiki").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def pages():
    """Each page of the committed dump and its text, by an independent reader."""
    # mwtypes has a bad escape in a docstring, which warns whenever Python compiles it.
    with warnings.catch_warnings(action="ignore"):
        import mwxml

    with bz2.open(SAMPLES / "birds.xml.bz2") as file:
        return [(page, next(iter(page)).text) for page in mwxml.Dump.from_file(file)]


def views_per_article(pages, table):
    targets = {page.title: page.redirect for page, _ in pages if page.namespace == 0}
    views = Counter({title: 0 for title, target in targets.items() if not target})
    with open(SAMPLES / table, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            title = row["title"].replace("_", " ")
            while targets[title]:
                title = targets[title]
            views[title] += int(row["views"])
    return views


@pytest.mark.parametrize("name", build.built_files(SOURCE))
def test_committed_file_is_what_the_source_builds(name):
    built = build.built_files(SOURCE)[name]
    assert (SAMPLES / name).read_bytes() == built, "run python sample_dumps/build.py"


def test_dump_holds_the_text_of_the_source(pages):
    assert [text for _, text in pages] == [page.text for page in SOURCE]
    assert len({page.title for page in SOURCE}) == len(SOURCE)


def test_dump_has_articles_redirects_templates_and_categories(pages):
    kinds = Counter((page.namespace, bool(page.redirect)) for page, _ in pages)
    assert kinds == {(0, False): 60, (0, True): 12, (10, False): 11, (10, True): 1, (14, False): 3}


@pytest.mark.parametrize("table", ["birds-views.tsv", "birds-views-later.tsv"])
def test_order_by_views_is_unrelated_to_the_alphabet(pages, table):
    ranked = [title for title, _ in views_per_article(pages, table).most_common()]
    in_order = [first < second for first, second in combinations(ranked, 2)]
    assert 0.3 < sum(in_order) / len(in_order) < 0.7
    assert len(set(ranked[:10]) & set(sorted(ranked)[:10])) <= 4


def test_redirects_decide_second_place_and_one_page_is_unviewed(pages):
    views = views_per_article(pages, "birds-views.tsv")
    assert views.most_common(3) == [("Red kite", 49_005), ("European robin", 40_000), ("Barn owl", 37_410)]
    assert [title for title, count in views.items() if not count] == ["Wetland"]
