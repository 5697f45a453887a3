"""Infoboxes from a rendered page to the table, search, `show`, `diff`, `verify` and the report."""

import shutil

import duckdb
import pytest
from selectolax.lexbor import LexborHTMLParser

from archive_indexer import InfoboxField, RowCounts, UsageError, diff, open_index, scan, verify
from archive_indexer.scanning.infoboxes import GROUP_ROWS
from archive_indexer.store.manifest import read_intact
from archive_indexer.store.writer import open_writer
from archive_scanners.mediawiki.rendered.infoboxes import read_infoboxes
from support.dumps import dump, page, rows, scan_text, write
from support.enterprise import ndjson, record
from support.indexes import table_file
from support.operating import command, frozen_copy


def box(fields, attributes='class="infobox"'):
    cells = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in fields.items())
    return f"<table {attributes}>{cells}</table>"


def fields_of(html):
    return [(each.field, each.value) for each in read_infoboxes(LexborHTMLParser(html))]


PAIR = [("Mayor", "Ada")]
MAYOR = dict(PAIR)
SHAPES = {
    box({"Mayor:": 'Ada<sup class="reference">[1]</sup>', "Empty": " "}): PAIR,
    box({"• Mayor": '<span style="display: none">x</span>Ada'}, 'class="taxobox_v3"'): PAIR,
    box(MAYOR, 'id="Vorlage_Infobox_Ort"'): PAIR,
    box(MAYOR, 'about="#mwt1" style="float:right; width:22em"'): PAIR,
    box(MAYOR, 'about="#mwt1" class="toccolours" align="right"'): PAIR,
    box(MAYOR, 'style="float:right; width:22em"'): [],
    box(MAYOR, 'about="#mwt1" class="wikitable"'): [],
    box(MAYOR, 'class="infobox sisterproject"'): [],
    f'<div class="infobox_v3">{box(MAYOR)}</div>': PAIR,
    f'<table class="infobox"><tr><td>{box(MAYOR, "")}</td></tr></table>': PAIR,
    '<table class="infobox"><tr><td>Mayor</td><td>Ada</td></tr></table>': PAIR,
    '<table class="infobox"><tr><td><img>Flag</td><td><img>Arms</td></tr></table>': [],
    '<table class="infobox"><tr><td>Oak</td><td>Ash</td><td>Elm</td></tr></table>': [],
    '<table class="infobox"><tr><th>Town<tr><td>A motto<tr><th>Mayor<tr><td>Ada</table>': PAIR,
    '<div class="infobox"><dl><dt>Mayor</dt><dd>Ada</dd></dl></div>': PAIR,
    '<aside class="portable-infobox"><h2>Town</h2><div class="pi-data">'
    '<h3 class="pi-data-label">Mayor</h3><div class="pi-data-value">Ada</div></div></aside>': PAIR,
    box({"人口：": "302人"}): [("人口", "302人")],
}


@pytest.mark.parametrize("html", SHAPES)
def test_boxes_give_their_shown_labels(html):
    assert fields_of(html) == SHAPES[html]


def test_names_in_one_value_stay_apart():
    [(_, value)] = fields_of(box({"Mayors": "Ada<br>Ben<ul><li>Cy</li><li>Di</li></ul>"}))
    assert [word for word in value.replace(",", " ").split() if word != "-"] == ["Ada", "Ben", "Cy", "Di"]


@pytest.mark.parametrize(
    ("data", "template"),
    [
        (
            '{"parts":[{"template":{"target":{"href":"./Mod:Lock"},"params":{}}},"x",'
            '{"template":{"target":{"href":"./Mod:Fiche_%C3%AEle"},"params":{"a":1}}}]}',
            "Fiche île",
        ),
        ('{"parts":[7]}', None),
        ('{"parts":[{"template":null}]}', None),
        ("{", None),
    ],
)
def test_the_template_is_the_call_that_made_the_box(data, template):
    html = f"<span about=m typeof=mw:Transclusion data-mw='{data}'></span>\n"
    [field] = read_infoboxes(LexborHTMLParser(html + box(MAYOR, "about=m class=infobox")))
    assert field.template == template


def towns(mayor="Odile Vasseur"):
    fields = {"Mayor": mayor, "Population": "302", "Rivers": "Ternoise", "Sights": "Ruined towers"}
    prose = "<p>Azin is a village in the north.</p><h2>Past</h2><p>A battle was fought here.</p>"
    return [
        record("Azin", box(fields) + prose, id=1),
        record("Brook", "<p>The Ternoise flows past the village, and on to the sea.</p>", id=2),
        record("Old", box({"Mayor": "Replaced"}), id=3),
        record("Old", "<p>No box is left.</p>", id=3, time="2024-02-01T00:00:00Z"),
    ]


def scan_records(folder, records, **options):
    scan(write(folder / "pages.ndjson", ndjson(records)), output=folder / "index", **options)
    return folder / "index"


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return scan_records(tmp_path_factory.mktemp("towns"), towns())


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("302", "Population: 302"),
        ("Azin 302", "Population: 302"),
        ('"odile vasseur"', "Mayor: Odile Vasseur"),
        ("vasseur 302", "Mayor: Odile Vasseur; Population: 302"),
        ("vass*", "Mayor: Odile Vasseur"),
        ("vaseur", "Mayor: Odile Vasseur"),
        ("tower", "Sights: Ruined towers"),
    ],
)
def test_a_value_finds_its_page_and_is_the_snippet(index, query, snippet):
    with open_index(index) as handle:
        [hit] = handle.search(query).to_pylist()
    assert (hit["title"], hit["snippet"], hit["section"]) == ("Azin", snippet, None)


def test_prose_that_answers_the_query_stays_the_snippet(index):
    with open_index(index) as handle:
        [hit] = handle.search("battle fought 302").to_pylist()
    assert (hit["section"], "A battle was fought" in hit["snippet"]) == ("Past", True)


def test_a_value_counts_less_than_prose_and_no_phrase_leaves_it(index):
    with open_index(index) as handle:
        hits = handle.search("ternoise", explain=True).to_pylist()
        assert [(hit["title"], hit["explain"]["infobox"] > 0) for hit in hits] == [
            ("Brook", False),
            ("Azin", True),
        ]
        assert handle.search("village -302")["title"].to_pylist() == ["Brook"]
        for query in ('"vasseur 302"', '"here odile"', "population", "+replaced"):
            assert handle.search(query).num_rows == 0
    assert rows(index, "SELECT count(*) FROM postings WHERE term = 'ternoise'") == [(1,)]


def test_show_info_and_the_report_have_them(index, tmp_path):
    with open_index(index) as handle:
        assert handle.show("Azin").infobox[1] == InfoboxField(None, 1, "Population", "302")
        assert handle.show("Old").infobox == []
        assert handle.info().counts["infoboxes"] == 4
        assert "Commonest infoboxes" in handle.report(tmp_path / "r.html").path.read_text()
    assert ["Population", "302"] in map(str.split, command("show", "Azin", "-i", index).out.splitlines())


def test_a_changed_infobox_alone_is_an_edit(tmp_path):
    def scan_with(mayor):
        records = [
            each | {"article_body": each["article_body"] | {"wikitext": "same"}} for each in towns(mayor)
        ]
        return scan_records(tmp_path, records)

    scan_with("Ada")
    changes = diff(scan_with(""))
    assert [each.title for each in changes.edited] == ["Azin"]
    assert changes.tables["infoboxes"] == RowCounts(4, 3)


def test_the_fields_of_a_dump_are_found_across_row_groups(tmp_path):
    per_page = 37
    pages = [
        page(f"P{n}", "{{Infobox town" + "".join(f"|f{k}=v{n}x{k}" for k in range(per_page)) + "}} Text.")
        for n in range(2 * GROUP_ROWS // per_page + 9)
    ]
    scan_text(tmp_path, dump(*pages))
    with open_index(tmp_path / "index") as handle:
        for n in (0, GROUP_ROWS // per_page, len(pages) - 1):
            assert len(handle.show(f"P{n}").infobox) == per_page
            for k in (0, per_page - 1):
                assert handle.search(f"+v{n}x{k}", exact=True)["snippet"][0].as_py() == f"f{k}: v{n}x{k}"
        assert handle.verify().ok


@pytest.mark.parametrize(
    ("table", "row", "problems"),
    [
        ("infoboxes", "99::BIGINT, 't', 1, 'f', ''", ["no page", "lack a position", "do not count from 0"]),
        ("external_links", "99::BIGINT, NULL, true", ["no page", "lack a value"]),
        ("category_parents", "'h', 'c', NULL", ["lack a value"]),
    ],
)
def test_verify_finds_a_bad_row(index, tmp_path, table, row, problems):
    copy, path = shutil.copytree(index, tmp_path / "index", symlinks=True), tmp_path / "part-0.parquet"
    duckdb.sql(f"FROM '{copy}/current/{table}/*.parquet' UNION ALL SELECT {row}").write_parquet(str(path))
    manifest = read_intact(copy / "current")
    kept = [
        table_file(name, (copy / "current" / file).resolve())
        for name, files in manifest.tables.items()
        for file in files
        if name != table
    ]
    with open_writer(copy) as writer:
        writer.publish(manifest, [*kept, table_file(table, path)])
    count, *faults = verify(copy).faults
    assert count.where == "counts"
    assert [(fault.where, words in fault.problem) for fault, words in zip(faults, problems, strict=True)] == [
        (table, True)
    ] * len(problems)


def test_an_index_of_the_first_release_says_to_scan_again(index, tmp_path):
    old = frozen_copy(tmp_path)
    with open_index(old) as handle:
        assert handle.show("Barn owl").infobox is None
        assert "scan again" in handle.report(tmp_path / "r.html").path.read_text()
        for table in ("infoboxes", "external_links", "category_parents"):
            with pytest.raises(UsageError, match="scan again"):
                handle.sql(f"FROM {table}")
    assert "scan again" in command("show", "Barn owl", "-i", old).out
    assert diff(index, old, index).tables["infoboxes"] == RowCounts(None, 4)
