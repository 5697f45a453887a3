"""Indexes from a wiki's SQL tables, alone and beside its text."""

import gzip
import re

import pytest

from archive_indexer import UsageError, open_index, scan
from archive_ranking import links as link_step
from support import REAL_DATA
from support.dumps import column, command, dump, links, page, rows, write
from support.enterprise import ndjson, record
from support.sql_tables import table, tables
from support.zims import zim

GRAPH = {("Red kite", "Owl"), ("Red kite", "Vole"), ("Owl", "Red kite"), ("Kite", "Red kite")}
CATEGORIES = "SELECT title, category FROM categories JOIN pages USING (doc_id) ORDER BY ALL"
MARKED = "SELECT title FROM pages WHERE kind = 'disambiguation' ORDER BY ALL"
BIRDS = [("Owl", "Birds of prey"), ("Red kite", "Birds of prey")]
GERMAN = "https://de.wikipedia.org/wiki/Start"


def english(folder):
    pages = [
        page("Red kite", "Eats [[Vole|field mice]], not a [[Kite]]. {{Box}} [[Category:Typed]]", id=1),
        page(
            "Vole",
            "__DISAMBIG__ [https://en.wikipedia.org/wiki/Owl] [https://de.wikipedia.org/wiki/Eule]",
            id=2,
        ),
        page("Owl", "{{Box}}", id=3),
        page("Kite", "[[Glede]]", id=4),
        page("Glede", id=5, redirect="Red kite"),
        page("Glead", id=6, redirect="Glede"),
        page("Template:Box", "[[Kite]] [[Owl]]", ns=10, id=8),
    ]
    return write(folder / "en.xml", dump(*pages))


def german(folder):
    pages = [
        page("Milan", "[[Maus]] {{Box}} [[Category:Greif]]", id=1),
        page("Maus", "__DISAMBIG__", id=2),
        page("Eule", id=4),
        page("Template:Box", "[[Eule]]", ns=10, id=8),
    ]
    return write(folder / "de.xml", dump(*pages, base=GERMAN, language="de"))


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    views = write(folder / "views.tsv", "Glead\t30\nRed kite\t12\nVole\t5\n")
    return scan(tables(folder), freq=views, output=folder / "index")


def test_tables_alone_give_the_graph_with_redirects_followed(alone):
    assert links(alone) == links(alone, "NOT via_template") == GRAPH
    assert rows(alone, "SELECT title, views FROM pages ORDER BY rank LIMIT 2") == [
        ("Red kite", 42),
        ("Vole", 5),
    ]
    assert rows(alone, CATEGORIES) == BIRDS
    assert column(alone, MARKED) == ["Kite"]
    assert (alone.redirects, alone.skipped["broken redirect"], alone.warnings) == (2, 1, [])


def test_dangling_ids_are_counted_and_shown(alone):
    assert alone.dangling_ids == {
        "redirect from an unknown page": 1,
        "pagelinks from an unknown page": 1,
        "pagelinks to an unknown target": 1,
    }
    folder = alone.path.parent
    again = command("scan", *folder.glob("*.sql"), "--freq", folder / "views.tsv", "-o", alone.path)
    assert re.search(r"Unchanged.*1 +pagelinks to an unknown target", again.stdout, re.S)


def test_a_trial_does_not_take_the_pages_past_its_limit_for_dangling(tmp_path):
    result = scan(tables(tmp_path), output=tmp_path / "index", limit=2)
    assert links(result) == {("Red kite", "Vole")}
    assert result.dangling_ids == {"pagelinks to an unknown target": 1}


def test_an_index_of_tables_alone_is_one_without_text(alone, tmp_path):
    with open_index(alone.path) as index:
        assert index.verify().ok
        assert index.show("Glead").title == "Red kite"
        index.report(output=tmp_path / "report.html")
        assert "Red kite" in (tmp_path / "report.html").read_text()
        with pytest.raises(UsageError, match="from SQL tables alone"):
            index.search("kite")


@pytest.mark.parametrize("templates", ["run", "rules"])
def test_tables_replace_what_the_text_says_for_their_wiki_alone(tmp_path, monkeypatch, templates):
    monkeypatch.setattr(link_step, "RANGE_ROWS", 3)
    inputs = [english(tmp_path), german(tmp_path), *tables(tmp_path)]
    result = scan(inputs, output=tmp_path / "index", templates=templates)
    typed = {("Red kite", "Vole"), ("Kite", "Red kite"), ("Vole", "Eule"), ("Milan", "Maus")}
    assert links(result, "NOT via_template") == typed
    assert links(result, "via_template") == GRAPH - typed | {("Milan", "Eule")}
    assert rows(result, CATEGORIES) == [("Milan", "Greif"), *BIRDS]
    assert column(result, MARKED) == ["Kite", "Maus"]
    with open_index(result.path) as index:
        assert index.verify().ok
        assert "Vole" in index.search("field mice")["title"].to_pylist()
    assert links(scan(inputs, output=result.path, templates=templates, links="wikitext", text=False)) == typed


def test_each_table_replaces_only_its_own_part_and_qrank_matches_page_props(tmp_path):
    qrank = write(tmp_path / "qrank.csv", "Entity,QRank\nQ5,9000\nQ8,70\nQ7,40\n")
    inputs = [english(tmp_path), *tables(tmp_path, "page_props")]
    result = scan(inputs, freq=qrank, output=tmp_path / "index", text=False)
    best = rows(result, "SELECT title, wikidata_id, views FROM pages ORDER BY rank_offset LIMIT 2")
    assert best == [("Owl", "Q8", 70), ("Vole", "Q7", 40)]
    assert column(result, MARKED) == ["Kite"]
    assert rows(result, CATEGORIES) == [("Red kite", "Typed")]
    assert ("Red kite", "Kite") in links(result)


def test_ids_hold_within_a_wiki_and_pages_without_text_are_found_by_name(tmp_path):
    maltese = {
        "page": [(1, 0, "Astun", 0, 1, 9), (3, 0, "Kokka", 0, 1, 9), (5, 0, "Barbagann", 1, 1, 9)],
        "redirect": [(5, 0, "Kokka", "")],
        "linktarget": [(2, 0, "Barbagann")],
        "pagelinks": [(1, 0, 2), (3, 0, 1)],
    }
    inputs = [table(tmp_path, *each, wiki="mtwiki") for each in maltese.items()]
    result = scan([*inputs, *tables(tmp_path), german(tmp_path)], output=tmp_path / "index", links="wikitext")
    assert links(result) == GRAPH | {("Astun", "Kokka"), ("Milan", "Maus")}
    far, untyped = result.warnings
    assert "pagelinks of mt.wikipedia.org has 1 of 2 rows" in far
    assert "Pages without text: 6" in untyped
    with open_index(result.path) as index:
        assert index.verify().ok
        assert index.search("barbagann")["title"].to_pylist() == ["Kokka"]


def test_tables_with_titles_need_no_linktarget_beside_enterprise_records(tmp_path):
    link = '<p><a rel="mw:WikiLink" href="./{0}">{0}</a></p>'.format
    records = [record("Owl", link("Vole"), id=3), record("Vole", link("Owl"), id=2), record("Kite", id=4)]
    inputs = [
        write(tmp_path / "enwiki.ndjson", ndjson(records)),
        table(
            tmp_path, "pagelinks", [(3, 0, "Vole"), (3, 0, "Kite")], columns="pl_from pl_namespace pl_title"
        ),
        table(tmp_path, "categorylinks", [(3, "Birds_of_prey")], columns="cl_from cl_to"),
    ]
    result = scan(inputs, output=tmp_path / "index", text=False)
    assert (links(result, "NOT via_template"), links(result, "via_template")) == (
        {("Owl", "Vole")},
        {("Owl", "Kite")},
    )
    assert rows(result, CATEGORIES) == BIRDS[:1]


def test_a_zim_page_keeps_its_text_and_takes_its_id_from_the_table_page(tmp_path):
    html = '<html><body class="mediawiki"><div id="mw-content-text"><p>It hoots.</p></div></body></html>'
    wiki = write(
        tmp_path / "en.zim", zim({"Owl": html}, Scraper="mwoffliner 1.14", Source="en.wikipedia.org")
    )
    result = scan([wiki, *tables(tmp_path)], output=tmp_path / "index")
    with_text = (
        "SELECT title, page_id, wikidata_id, text FROM pages JOIN texts USING (doc_id) WHERE text <> ''"
    )
    assert rows(result, with_text) == [("Owl", 3, "Q8", "It hoots.")]
    assert links(result) == GRAPH


def test_a_table_that_fits_no_page_gets_a_warning(tmp_path):
    inputs = [english(tmp_path), table(tmp_path, "categorylinks", [(500, "A")], columns="cl_from cl_to")]
    [warning] = scan(inputs, output=tmp_path / "index", text=False).warnings
    assert "categorylinks of en.wikipedia.org has no row for any page" in warning


def test_the_maltese_graph_equals_a_plain_reading_of_its_tables(tmp_path):
    files = sorted((REAL_DATA / "wiki/sql").glob("mtwiki-*.sql.gz"))
    if not files:
        pytest.skip("needs the Maltese tables")

    def read(file, rest):
        row = r"\((\d+),(\d+),'((?:[^'\\]|\\.)*)'," + rest
        return re.findall(row, gzip.decompress(file.read_bytes()).decode())

    pages, linked, moved = map(read, files, [r"'[^']*',\d+,(\d)", r"\d+\)", r"(?:''|NULL)"])
    named = {(namespace, title): id for id, namespace, title, _ in pages}
    articles = {id for id, namespace, _, is_redirect in pages if (namespace, is_redirect) == ("0", "0")}
    hops = {id: named.get((namespace, title)) for id, namespace, title in moved if id not in articles}

    def end(id):
        for _ in range(10):
            id = hops.get(id, id)
        return id

    pairs = {(id, end(named.get((namespace, title)))) for id, namespace, title in linked if namespace == "0"}
    expected = {(int(a), int(b)) for a, b in pairs if a != b and {a, b} <= articles}
    result = scan(files, output=tmp_path / "index")
    found = (
        "SELECT a.page_id, b.page_id FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
    )
    assert result.pages == len(articles) > 3000
    assert set(rows(result, found)) == expected
