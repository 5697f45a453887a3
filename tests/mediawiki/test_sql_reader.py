"""The reader of SQL dumps: what it makes of each table, and which tables it needs together."""

import bz2
import gzip
import random
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from archive_indexer.scanning.inputs import find_inputs
from archive_indexer.scanning.paths import Given
from archive_scanners.errors import BadInput
from archive_scanners.formats import ScanOptions, recognise
from archive_scanners.job import Job
from archive_scanners.mediawiki.site import Namespace, Site
from archive_scanners.mediawiki.sql import rows as row_reader
from archive_scanners.mediawiki.sql.values import NULL
from archive_scanners.mediawiki.titles import title_key
from support.dumps import dump, page, write

GERMAN = Site("https://de.wikipedia.org/wiki/", (Namespace(0, ""),), "de")
COLUMNS = {
    "page": "page_id page_namespace page_title page_is_redirect page_latest page_len page_content_model",
    "redirect": "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
    "pagelinks": "pl_from pl_from_namespace pl_target_id",
    "linktarget": "lt_id lt_namespace lt_title",
    "categorylinks": "cl_from cl_sortkey cl_target_id",
    "page_props": "pp_page pp_propname pp_value pp_sortkey",
}
PAGES = [
    (1, 0, "Roter_Milan", 0, 11, 500, "wikitext"),
    (2, 0, "Gabelweihe", 1, 12, 30, None),
    (3, 14, "Vögel", 0, 13, 9, "wikitext"),
    (4, 0, "Daten.json", 0, 14, 9, "json"),
    (5, 100, "Tiere", 0, 15, 9, "wikitext"),
]
ESCAPES = {0: b"\\0", 10: b"\\n", 13: b"\\r", 26: b"\\Z", 34: b'\\"', 39: b"\\'", 92: b"\\\\"}


def literal(value):
    if not isinstance(value, str | bytes):
        return b"NULL" if value is None else str(value).encode()
    data = value.encode() if isinstance(value, str) else value
    return b"'%s'" % b"".join(ESCAPES.get(byte, bytes([byte])) for byte in data)


def sql(table, rows=(), columns=None, wiki="dewiki", day="2026-01-02", lines=False, each=3):
    listed = "".join(
        f"  `{name}` enum('a','b') DEFAULT 'a',\n" for name in (columns or COLUMNS[table]).split()
    )
    head = (
        f"-- MariaDB dump 10.19\n--\n-- Host: db1    Database: {wiki}\nDROP TABLE IF EXISTS `{table}`;\n"
        f"CREATE TABLE `{table}` (\n{listed}  KEY `k` (`x`,`y`)\n) ENGINE=InnoDB;\n"
    )
    tuples = [b"(%s)" % b",".join(map(literal, row)) for row in rows]
    gap, comma = (b"\n", b",\n") if lines else (b" ", b",")
    body = b"".join(
        b"INSERT INTO `%s` VALUES%s%s;\n" % (table.encode(), gap, comma.join(tuples[at : at + each]))
        for at in range(0, len(tuples), each)
    )
    return (
        head.encode() + body + f"/*!40000 ENABLE KEYS */;\n\n-- Dump completed on {day}  6:58:29\n".encode()
    )


def scanned(folder, content, namespaces=(0,), limit=None, allow_damaged=False):
    """The job, and the rows of each file that it left."""
    table = recognise(write(folder / "table", content))
    options = ScanOptions(
        namespaces=namespaces, limit=limit, template_rules=None, run_templates=False, as_of=None
    )
    job = Job(table.path, table.whole(), folder, allow_damaged)
    resolve_name(table.format.scanner)(job, *table.arguments(options))
    files = {name: pq.read_table(folder / f"{name}.parquet").to_pylist() for name in table.tables}
    return job, files


def values(folder, content):
    return {name: [tuple(row.values()) for row in rows] for name, rows in scanned(folder, content)[1].items()}


def key(title):
    return title_key(title, GERMAN)


@pytest.mark.parametrize("seed", range(30))
def test_any_rows_come_back_however_the_file_is_cut_into_pieces(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    parts = [b"'", b"\\", b"),(", b";\n", b"\0", b"\xff", b"NULL", b"\r", b"\x1a", b'"', b"a", "é".encode()]

    def text():
        return b"".join(rng.choices(parts, k=rng.randrange(6)))

    makers = {
        "pp_page": lambda: rng.choice([None, 0, -1, rng.randrange(10**18)]),
        "pp_propname": text,
        "pp_value": text,
        "pp_sortkey": lambda: rng.choice([None, -1.5e-07, text()]),
    }
    names = rng.sample(list(makers), len(makers))
    rows = [{name: makers[name]() for name in names} for _ in range(rng.randrange(40))]
    tuples = [tuple(row.values()) for row in rows]
    content = sql("page_props", tuples, " ".join(names), lines=seed % 2, each=rng.randint(1, 9))
    table = recognise(write(tmp_path / "table", content))

    class Pieces:
        offset = 0

        def __init__(self, *_):
            pass

        def __iter__(self):
            size = rng.choice([1, 2, 7, 50, 10_000])
            return (content[at : at + size] for at in range(0, len(content), size))

    monkeypatch.setattr(row_reader, "SplitReader", Pieces)
    monkeypatch.setattr(row_reader, "BATCH_ROWS", rng.choice([1, 4, 100]))
    job = Job(table.path, table.whole(), tmp_path)
    wanted = row_reader.Wanted(["pp_page"], "pp_value", "pp_propname")
    found = [
        (None if number == NULL else number, batch.titles.row(at), batch.words.row(at))
        for batch in row_reader.RowReader(job, table.header, wanted)
        for at, number in enumerate(batch.numbers[0].tolist())
    ]
    assert found == [(row["pp_page"], row["pp_value"], row["pp_propname"]) for row in rows]
    assert job.newest == datetime(2026, 1, 2, 6, 58, 29, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_links_are_read_by_column_name_in_every_schema(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(row_reader, "BATCH_ROWS", 1)
    kite = key("Roter Milan")
    for columns, rows, expected in [
        ("pl_from pl_namespace pl_title", [(1, 0, "Roter_Milan")], [(1, kite, None)]),
        (
            "pl_from pl_namespace pl_title pl_from_namespace",
            [(1, 14, "Vögel", 0)],
            [(1, key("Kategorie:Vögel"), None)],
        ),
        (
            "pl_from pl_namespace pl_title pl_from_namespace pl_target_id",
            [(1, 0, "Roter_Milan", 0, None), (2, 0, "Roter_Milan", 0, 7), (3, 0, "", 0, 7)],
            [(1, kite, None), (2, kite, None), (3, None, 7)],
        ),
        (None, [(1, 0, 7), (2, 4, 1 << 40)], [(1, None, 7), (2, None, 1 << 40)]),
    ]:
        assert values(tmp_path, pack(sql("pagelinks", rows, columns))) == {"link_rows": expected}


def test_the_other_tables_give_their_files(tmp_path):
    redirects = [(2, 0, "Roter_Milan", "", "Name"), (3, 0, "Milan", "fr", ""), (4, 0, "A", None, None)]
    assert values(tmp_path, sql("redirect", redirects)) == {
        "redirect_rows": [(2, key("Roter Milan")), (3, None), (4, key("A"))]
    }
    assert values(tmp_path, sql("linktarget", [(9, 14, "Große_Vögel"), (7, 0, "O'Hara")])) == {
        "link_targets": [(9, key("Kategorie:Große Vögel"), "Große Vögel"), (7, key("O'Hara"), None)]
    }
    assert values(tmp_path, sql("categorylinks", [(1, b"\xff'", 9)])) == {"category_rows": [(1, None, 9)]}
    older = sql("categorylinks", [(1, "Große_Vögel", b"\xff"), (2, b"A\xc3", "")], "cl_from cl_to cl_sortkey")
    assert values(tmp_path, older) == {"category_rows": [(1, "Große Vögel", None), (2, "A\ufffd", None)]}
    properties = [
        (1, "wikibase_item", "Q42", None),
        (1, "defaultsort", b"\xff", 1.5),
        (2, "disambiguation", "", 0),
    ]
    assert values(tmp_path, sql("page_props", properties)) == {
        "disambiguations": [(2,)],
        "wikidata_ids": [(1, None, None, "Q42")],
    }


def test_pages_get_the_titles_and_keys_that_their_xml_would_give(tmp_path):
    job, files = scanned(tmp_path, sql("page", PAGES), namespaces=(0, 14))
    assert [(row["doc"], row["title"], row["is_redirect"]) for row in files["entries"]] == [
        (0, "Roter Milan", False),
        (None, "Gabelweihe", True),
        (1, "Kategorie:Vögel", False),
        (None, None, False),
        (None, None, False),
    ]
    category = files["entries"][2]
    assert category["url"] == "https://de.wikipedia.org/wiki/Kategorie:V%C3%B6gel"
    assert (category["key"], category["revision_id"], category["length"]) == (key("Category:Vögel"), 13, 9)
    assert job.skipped == {"other namespace": 1, "not wikitext": 1}
    assert len(scanned(tmp_path, sql("page", PAGES), namespaces=(0, 14), limit=1)[1]["entries"]) == 1
    with pytest.raises(BadInput, match="name of namespace 100"):
        scanned(tmp_path, sql("page", PAGES), namespaces=(100,))


@pytest.mark.parametrize("lines", [False, True])
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, lines):
    content = sql("linktarget", [(id, 0, "A'b") for id in range(5)], lines=lines)
    for end in range(content.index(b"-- Dump completed") + len(b"-- Dump complete")):
        with pytest.raises(BadInput):
            scanned(tmp_path, content[:end])
    with pytest.raises(BadInput, match="cut"):
        scanned(tmp_path, gzip.compress(content)[:-9])


def test_a_faulty_row_is_named_and_costs_only_its_line_if_damage_is_allowed(tmp_path):
    content = sql("pagelinks", [(1, 0, 7), (2, 0), (3, 0, 9)], lines=True)
    with pytest.raises(BadInput, match=r"'\(2,0\).* in place of a row of 3 values"):
        scanned(tmp_path, content)
    job, files = scanned(tmp_path, content, allow_damaged=True)
    assert ([row["page_id"] for row in files["link_rows"]], len(job.problems)) == ([1, 3], 1)


def test_statements_and_expressions_are_never_run(tmp_path):
    content, target = sql("pagelinks", [(1, 0, 7)]), tmp_path / "written"
    others = f"DELETE FROM pagelinks;\nCOPY (SELECT 1) TO '{target}';\n/*!40000".encode()
    assert values(tmp_path, content.replace(b"/*!40000", others)) == {"link_rows": [(1, None, 7)]}
    assert not target.exists()
    with pytest.raises(BadInput, match="in place of a row"):
        scanned(tmp_path, content.replace(b",7)", b",3+4)"))


def test_a_string_without_end_is_refused_in_bounded_memory(tmp_path):
    content = sql("linktarget", [(1, 0, "A")]).replace(b"'A'", b"'" + b"a" * 2 * row_reader.LONGEST_ROW)
    with pytest.raises(BadInput, match="more than 4 MB"):
        scanned(tmp_path, content)


def planned(*arguments, base_url=None):
    return find_inputs(Given(arguments, []), SimpleNamespace(base_url=base_url, allow_damaged=False))


def write_tables(folder, *names, wiki="dewiki", day="2026-01-02"):
    for name in names:
        content = sql(name, PAGES if name == "page" else (), wiki=wiki, day=day)
        write(folder / f"{wiki}-{day.replace('-', '')}-{name}.sql.gz", gzip.compress(content))
    return folder


def write_xml(path, base="https://de.wikipedia.org/wiki/Hauptseite", dbname=None):
    content = dump(page("Milan", id=1), base=base, language="de")
    return write(path, content.replace("<base>", f"<dbname>{dbname}</dbname><base>") if dbname else content)


@pytest.mark.parametrize("absent", ["page", "redirect", "linktarget"])
def test_a_missing_companion_is_named_before_any_scanning(tmp_path, absent):
    with pytest.raises(BadInput, match=rf"Add dewiki-20260102-{absent}\.sql\.gz\."):
        planned(write_tables(tmp_path, *COLUMNS.keys() - {absent}))


def test_a_wiki_without_redirects_needs_no_table_of_them(tmp_path):
    assert len(planned(write(tmp_path / "page.sql", sql("page", PAGES[:1]))).archives) == 1


def test_a_folder_gives_the_newest_tables_that_its_xml_leaves_a_use_for(tmp_path):
    write_tables(tmp_path, *COLUMNS)
    write_tables(tmp_path, "pagelinks", day="2025-12-01")
    write(tmp_path / "langlinks.sql", sql("langlinks", columns="ll_from ll_lang ll_title"))
    write_xml(tmp_path / "dump.xml")
    inputs = planned(tmp_path)
    assert {path.name for path in inputs.passed_over} == {
        "dewiki-20260102-page.sql.gz",
        "dewiki-20260102-redirect.sql.gz",
        "dewiki-20251201-pagelinks.sql.gz",
        "langlinks.sql",
    }
    assert (len(inputs.archives), len({each.site for each in inputs.archives})) == (5, 1)
    with pytest.raises(BadInput, match=r"SQL table langlinks, which is not read\. Download .*pages-articles"):
        planned(tmp_path / "langlinks.sql")
    write(tmp_path / "dewiki-20260102-page_props.sql.gz", "")
    with pytest.raises(BadInput, match="empty, and not the table page_props"):
        planned(tmp_path)


@pytest.mark.parametrize(
    ("wiki", "xml", "base_url", "expected"),
    [
        ("simplewiki", None, None, ("simple.wikipedia.org", "en")),
        ("zh_min_nanwiktionary", None, None, ("zh-min-nan.wiktionary.org", "nan")),
        ("my_wiki", None, None, ("wiki.invalid", None)),
        ("my_wiki", None, "https://birds.example/w/", ("birds.example/w", None)),
        ("dewiki", None, "https://birds.example/wiki/", ("birds.example", "de")),
        ("my_wiki", {"dbname": "my_wiki"}, None, ("birds.example", "de")),
        ("my_wiki", {}, None, ("birds.example", "de")),
        ("frwiki", {"dbname": "frwiki"}, "https://copy.example/wiki/", ("copy.example", "de")),
    ],
)
def test_the_wiki_is_that_of_the_header_the_xml_or_the_base_url(tmp_path, wiki, xml, base_url, expected):
    write_tables(tmp_path, *COLUMNS, wiki=wiki)
    if xml is not None:
        write_xml(tmp_path / "dump.xml", "https://birds.example/wiki/Start", **xml)
    sites = {each.site for each in planned(tmp_path, base_url=base_url).archives}
    assert [(site.id, site.language) for site in sites] == [expected]


def test_tables_are_never_joined_to_another_wiki(tmp_path):
    write_xml(write_tables(tmp_path / "a", "page_props", wiki="frwiki") / "dump.xml")
    with pytest.raises(BadInput, match=r"without page and redirect.*another wiki: de\.wikipedia\.org"):
        planned(tmp_path / "a")
    write_xml(write_tables(tmp_path / "c", "page_props", wiki="my_wiki") / "dump.xml")
    with pytest.raises(BadInput, match="give its address as --base-url"):
        planned(tmp_path / "c")
    assert len(planned(tmp_path / "c", base_url=GERMAN.base_url).sites) == 1
    for wiki in ("one", "two"):
        write_tables(tmp_path / "b", *COLUMNS, wiki=wiki)
    with pytest.raises(BadInput, match="database one, and would be merged with tables of two"):
        planned(tmp_path / "b")


@pytest.mark.parametrize(
    ("name", "edited", "as_of", "expected"),
    [
        ("dewiki-20251220-pages-articles.xml", "2019-01-01", None, None),
        ("dewiki-2025-06-01-p1p9.xml", "2025-06-01", None, "pages are of 2025-06-01, 215 days apart"),
        ("dump.xml", "2026-01-01", None, None),
        ("dump.xml", "2027-01-02", None, "365 days apart"),
        ("dump.xml", "2026-01-01", 10**15, "--as-of does not apply"),
    ],
)
def test_distant_dates_get_a_warning(tmp_path, name, edited, as_of, expected):
    xml, table = planned(write_xml(tmp_path / name), write_tables(tmp_path / "sql", "page_props")).archives
    seconds = [int(datetime.fromisoformat(f"{day}T00:00Z").timestamp()) for day in (edited, "2026-01-02")]
    warnings = table.warnings_among(list(zip((xml, table), seconds, strict=True)), as_of)
    assert [expected in each for each in warnings] == ([True] if expected else [])


def test_the_real_maltese_links_are_all_read(tmp_path):
    path = Path(__file__).parents[3] / "shared/data/wiki/sql/mtwiki-20160111-pagelinks.sql.gz"
    if not path.exists():
        pytest.skip("The real data is absent.")
    text = gzip.decompress(path.read_bytes())
    rows = scanned(tmp_path, path.read_bytes())[1]["link_rows"]
    assert len(rows) == text.count(b"),(") + text.count(b"INSERT INTO")
    assert rows[0]["target"] == title_key('"Fast" Eddie Clarke', Site("https://mt.wikipedia.org/wiki/"))
