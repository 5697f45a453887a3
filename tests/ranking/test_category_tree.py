"""The table category_parents from each kind of input, and the filters that walk it."""

import io
import json
import random
from pathlib import Path

import pytest

from archive_indexer import CategoryWarning, Progress, UsageError, open_index, scan
from support.dumps import NAMESPACES, command, dump, page, revision, rows, scan_text, write
from support.enterprise import named, ndjson, record
from support.sql_tables import table

RELEASED = Path(__file__).parents[1] / "formats/format-1"
PARENTS = "SELECT category, parent FROM category_parents ORDER BY ALL"


def category(name, *parents, text="", **details):
    links = "".join(f"[[Category:{each}]]" for each in parents)
    return page(f"Category:{name}", links + text, ns=14, **details)


ARTICLES = [
    page("Bird", "An animal. [[Owl]] [[Category:Birds]]", id=1),
    page("Owl", "An animal. [[Category:Birds of prey]]", id=2),
    page("Barn owl", "An animal. [[Category:Owls]] [[Category:İzler]]", id=3),
    page("Vole", "An animal. [[Category:Voles]]", id=4),
]
TREE = [
    category("Animals", "Life"),
    category("Birds", "animals", "Owls"),
    category("Birds of prey", "Birds|Prey", text="[[:Category:Voles]] [[Vole]] <!-- [[Category:Voles]] -->"),
    category("Owls", "Birds_of_prey", "Owls"),
    category("Dragons", "Myths"),
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tree")
    german = dump(
        page("Uhu", "An animal. [[Kategorie:Owls]]"),
        page("Maus", "An animal. [[Kategorie:Voles]]"),
        page("Kategorie:Voles", "[[Kategorie:Birds]]", ns=14),
        base="https://de.wikipedia.org/wiki/Start",
        language="de",
        names=NAMESPACES | {14: "Kategorie"},
    )
    inputs = [write(folder / "en.xml", dump(*TREE, *ARTICLES)), write(folder / "de.xml", german)]
    with open_index(scan(inputs, output=folder / "index").path) as opened:
        yield opened


def titles(index, category, depth=0):
    return set(index.top(99, None, category, category_depth=depth)["title"].to_pylist())


def test_each_level_adds_the_subcategories_of_its_own_host_and_cycles_end(index):
    assert titles(index, "Birds") == {"Bird"}
    assert titles(index, "Birds", 1) == {"Bird", "Owl", "Maus"}
    assert titles(index, "Birds", 2) == titles(index, "Birds", 10**30) == {"Bird", "Owl", "Maus", "Barn owl"}
    assert titles(index, "Life", 2) == {"Bird"}


def test_several_categories_mean_any_in_top_search_and_export(index):
    chosen, expected = {"category": ["Birds of prey", "Voles"], "category_depth": 1}, 4
    assert set(index.top(**chosen)["title"].to_pylist()) == {"Owl", "Barn owl", "Vole", "Maus"}
    assert len(index.search("animal", keep_duplicates=True, **chosen)) == expected
    assert index.export(io.BytesIO(), format="titles", **chosen).rows == expected
    assert titles(index, []) == set()


@pytest.mark.parametrize(
    "typed",
    [
        "birds_of_prey",
        " kategorie: birds of prey",
        "[[:Category:Birds of prey|x]]",
        "https://en.wikipedia.org/wiki/Category:Birds_of_prey",
    ],
)
def test_names_are_read_as_people_type_them(index, typed):
    assert titles(index, typed, 1) == {"Owl", "Barn owl"}


def test_a_turkish_capital_keeps_its_dot(index):
    assert titles(index, "izler") == {"Barn owl"}


@pytest.mark.parametrize(
    ("name", "depth", "message"),
    [
        ("Brids", 0, 'No category is named "Brids". Nearest names: "Birds"'),
        ("", 0, 'No category is named "". The table'),
        ("Animals", 0, "only subcategories. --category-depth 1 or more"),
        ("Life", 1, "only subcategories. --category-depth 2 or more"),
        ("Myths", 0, "no page in this index"),
        ("Dragons", 3, "no page in this index"),
    ],
)
def test_a_name_without_pages_gets_a_warning_and_the_others_still_count(index, name, depth, message):
    with pytest.warns(CategoryWarning, match=message) as caught:
        assert titles(index, [name, "Voles"], depth) == {"Vole", "Maus"}
    assert [each.filename for each in caught] == [__file__]


def test_a_progress_takes_the_warning_instead(index):
    progress, heard = Progress(), []
    progress.warn = heard.append
    index.export(io.BytesIO(), format="titles", category="Brids", progress=progress)
    index.search("animal", category="Brids", progress=progress)
    assert ["Nearest names" in each for each in heard] == [True, True]


@pytest.mark.parametrize("verb", [["top"], ["search", "animal"], ["export", "-o", "-", "--format", "jsonl"]])
def test_the_commands_repeat_the_flag_and_warn_once(index, verb):
    flags = ["--category", "Animals", "--category", "Brids", "--category-depth", "1", "-i", index.path]
    done = command(*verb, *flags, *([] if "export" in verb else ["--json"]))
    found = [json.loads(done.stdout)] if "export" in verb else json.loads(done.stdout)
    assert [each["title"] for each in found] == ["Bird"]
    assert done.stderr.count('warning: No category is named "Brids"') == 1


def test_a_depth_needs_a_category_and_the_table(index):
    for wrong in ({"category_depth": 1}, {"category": "Birds", "category_depth": -1}):
        with pytest.raises(UsageError, match="--category-depth"):
            index.top(**wrong)
    with open_index(next(RELEASED.rglob("manifest.json")).parent) as old:
        with pytest.raises(UsageError, match="scan again"):
            old.top(category="Owls", category_depth=1)
        with pytest.warns(CategoryWarning, match="No category"):
            old.top(category="Zzz")


@pytest.mark.parametrize(
    "options", [{}, {"templates": "rules", "text": False}, {"namespaces": [0, 14], "text": False}]
)
def test_the_newest_category_pages_and_their_templates_give_parents(tmp_path, options):
    history = [revision("[[Category:Old]]"), revision("[[Category:New]]", 2, "2021-01-01T00:00:00Z")]
    content = dump(
        *ARTICLES,
        category("Birds of prey", "Newer", id=7, time="2021-01-01T00:00:00Z"),
        category("Birds of prey", "Older", id=7),
        category("Voles", revisions=history),
        category("Moved", "Gone", id=8),
        category("Moved", id=8, redirect="Category:Voles", time="2021-01-01T00:00:00Z"),
        category("Owls", text="{{Tree|Night}} <includeonly>[[Category:Never]]</includeonly>"),
        page("Template:Tree", "{{Inner}}[[Category:{{{1}}}]]<noinclude>[[Category:No]]</noinclude>", ns=10),
        page("Template:Inner", "[[Category:Given]]", ns=10),
    )
    expected = [("Birds of prey", "Newer"), ("Owls", "Given"), ("Owls", "Night"), ("Voles", "New")]
    if "templates" in options:
        expected.remove(("Owls", "Night"))
    assert rows(scan_text(tmp_path, content, **options), PARENTS) == expected


def test_category_pages_change_no_rank_and_no_id(tmp_path):
    pages = [*ARTICLES, *TREE]
    random.Random(1).shuffle(pages)
    tree, bare = (
        scan_text(tmp_path / name, dump(*chosen), text=False)
        for name, chosen in {"tree": pages, "bare": [each for each in pages if each in ARTICLES]}.items()
    )
    for name in ("pages", "links", "categories"):
        assert rows(tree, f"FROM {name} ORDER BY ALL") == rows(bare, f"FROM {name} ORDER BY ALL")
    assert (len(rows(tree, PARENTS)), rows(bare, PARENTS)) == (7, [])


def test_the_table_categorylinks_replaces_what_the_pages_say(tmp_path):
    listed = table(tmp_path, "page", [(1, 0, "Bird", 0, 1, 9), (9, 14, "Birds_of_prey", 0, 1, 9)])
    by_id = [
        table(tmp_path, "categorylinks", [(9, 5)]),
        table(tmp_path, "linktarget", [(5, 14, "Big_birds")]),
    ]
    by_name = table(tmp_path / "old", "categorylinks", [(9, "Big_birds")], columns="cl_from cl_to")
    xml = write(tmp_path / "dump.xml", dump(ARTICLES[0], category("Birds of prey", "Typed", id=9)))
    for inputs, parent in (
        ([listed, *by_id], "Big birds"),
        ([xml, by_name], "Big birds"),
        ([xml, listed], "Typed"),
    ):
        assert rows(scan(inputs, output=tmp_path / "index", text=False), PARENTS) == [
            ("Birds of prey", parent)
        ]


def test_a_snapshot_of_categories_adds_to_that_of_the_articles(tmp_path):
    wiki = {"wiki": "de.wikipedia.org"}
    articles = [record("Uhu", id=1, categories=named("Kategorie:Große Eulen"), **wiki)]
    tree = [
        record(f"Kategorie:{name}", id=id, namespace={"identifier": 14}, categories=named(parent), **wiki)
        for id, name, parent in ((2, "Große Eulen", "Kategorie:Vögel"), (3, "Vögel", "Kategorie:Tiere"))
    ]
    inputs = [write(tmp_path / f"{at}.ndjson", ndjson(each)) for at, each in enumerate((articles, tree))]
    result = scan(inputs, output=tmp_path / "index", text=False)
    assert rows(result, PARENTS) == [("Große Eulen", "Vögel"), ("Vögel", "Tiere")]
    with open_index(result.path) as index:
        assert titles(index, "Kategorie:Tiere", 2) == {"Uhu"}


def test_an_older_wiki_of_tables_alone_takes_nothing_from_the_templates_of_another(tmp_path):
    content = dump(
        page("Owl", "{{T}}", time="2020-01-20T00:00:00Z"),
        page("Template:T", "[[Category:Given]]", ns=10),
        category("Owls", "Typed", text="{{T}}"),
    )
    inputs = [
        write(tmp_path / "dump.xml", content),
        table(tmp_path, "page", [(1, 0, "Uhu", 0, 1, 9)], "dewiki"),
    ]
    result = scan(inputs, output=tmp_path / "index", templates="rules", text=False)
    assert rows(result, "SELECT category FROM categories") == [("Given",)]
    assert rows(result, PARENTS) == [("Owls", "Given"), ("Owls", "Typed")]


def test_no_way_of_computing_a_parent_is_passed_over(tmp_path):
    templates = {
        "Plain": "[[commons:Category:{{PAGENAME}}]] [[{{{1}}}]] {{Plain}}",
        "Branch": "{{#ifeq:{{PAGENAME}}|A|[[category:Of A]]}}",
        "Outer": "{{#if:1|{{Alias}}}}",
        "Prefix": "[[{{ns:14}}:Of B]]",
        "Call": "{{{{{1}}}}}",
        "Word": "Of E",
    }
    texts = {
        "A": "{{Outer}}",
        "B": "{{Prefix}}",
        "C": "{{Call|Prefix}}",
        "D": "{{Plain|Category:Of D}}",
        "E": "[[Category:{{Word}}]]",
        "F": "{{Plain|Owl}} [[Category:Of F]]",
    }
    content = dump(
        ARTICLES[0],
        page("Template:Alias", ns=10, redirect="Template:Branch"),
        *(page(f"Template:{name}", text, ns=10) for name, text in templates.items()),
        *(category(name, text=text) for name, text in texts.items()),
    )
    expected = [(name, f"Of {parent}") for name, parent in zip("ABCDEF", "ABBDEF", strict=True)]
    assert rows(scan_text(tmp_path, content, text=False, workers=1), PARENTS) == expected
