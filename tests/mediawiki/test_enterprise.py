"""Enterprise's files, and the tables that rendered pages give."""

import bz2
import gzip
import hashlib
import json
from itertools import pairwise

import pytest
from selectolax.lexbor import LexborHTMLParser

from archive_indexer import InputError, scan
from archive_scanners.errors import Damage
from archive_scanners.formats import recognise
from archive_scanners.io import read_head, whole
from archive_scanners.job import Split
from archive_scanners.mediawiki.rendered.enterprise.records import HEAD_BYTES, read_records
from archive_scanners.mediawiki.rendered.text import read_text
from support.dumps import column, dump, links, page, rows, write
from support.enterprise import named, ndjson, record, tar

RECORDS = [record(f"Kité {number}", id=number) for number in range(1, 10)]
MEMBERS = {
    "._a.ndjson": b"\0\5\x16\7",
    "a.ndjson": ndjson(RECORDS[:4]).rstrip(),
    "LICENSE": b"Free.\n",
    "b.json": json.dumps(RECORDS[4], indent=1).encode(),
    "c.ndjson": ndjson(RECORDS[5:]),
}
FORMS = {
    "lines": ndjson(RECORDS),
    "windows": b"\xef\xbb\xbf" + ndjson(RECORDS).replace(b"\n", b"\r\n\r\n"),
    "joined": ndjson(RECORDS).replace(b"\n", b""),
    "utf-16": ndjson(RECORDS).decode().encode("utf-16"),
    "array": json.dumps(RECORDS).encode(),
    "indented": "".join(json.dumps(each, indent=2) for each in RECORDS).encode(),
    "gzip": gzip.compress(ndjson(RECORDS)),
    "bzip2": b"".join(bz2.compress(ndjson([each])) for each in RECORDS),
    "tar": tar(MEMBERS),
    "tar.gz": gzip.compress(tar(MEMBERS)),
}


def read(path, split=None):
    return list(read_records(path, split or whole(path), read_head(path, HEAD_BYTES)))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(tmp_path, form):
    path = write(tmp_path / "file", FORMS[form])
    assert recognise(path).described() == {"format": "enterprise", "site": "en.wikipedia.org"}
    assert read(path) == RECORDS


@pytest.mark.parametrize(("form", "step"), [("lines", 1), ("windows", 7), ("bzip2", 200), ("tar", 37)])
def test_each_record_is_in_one_split(tmp_path, form, step):
    path, size = write(tmp_path / "file", FORMS[form]), len(FORMS[form])
    assert recognise(path).splittable
    splits = [Split(*ends) for ends in pairwise([*range(0, size, step), size])]
    assert [each for split in splits for each in read(path, split)] == RECORDS


LAST_HEADER = FORMS["tar"].rindex(b"c.ndjson")
DAMAGED = {
    "cut line": FORMS["lines"][:-20],
    "cut gzip": FORMS["gzip"][:-4],
    "cut array": FORMS["array"][:-1],
    "no JSON": FORMS["lines"] + b"Bad gateway\n",
    "not UTF-8": FORMS["lines"] + ndjson(RECORDS[:1]).decode().encode("latin-1"),
    "tar cut at a member": FORMS["tar"][:LAST_HEADER],
    "tar cut at a line": FORMS["tar"][: LAST_HEADER + 512 + len(ndjson(RECORDS[5:6]))],
    "tar.gz without its checksum": FORMS["tar.gz"][:-4],
    "tar cut, then compressed": gzip.compress(FORMS["tar"][: LAST_HEADER - 1024]),
    "bad header": gzip.compress(FORMS["tar"].replace(b"c.ndjson", b"d.ndjson")),
    "two tars": gzip.compress(FORMS["tar"] * 2),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_damage_is_reported(tmp_path, fault):
    assert sum(isinstance(each, Damage) for each in read(write(tmp_path / "file", DAMAGED[fault]))) == 1


@pytest.mark.parametrize(("code", "language", "keeps_case"), [("simple", "en", False), ("jbo", "jbo", True)])
def test_a_wiki_is_known_by_its_address(tmp_path, code, language, keeps_case):
    bare = {"article_body": {"html": "<p>A"}, "in_language": {"identifier": code}}
    records = ndjson([record("A", id=1, wiki=f"{code}.wikipedia.org", **bare)])
    site = recognise(write(tmp_path / "a.ndjson", records)).site
    assert (site.language, site.namespaces[0].case_sensitive) == (language, keeps_case)


def test_a_bad_line_stops_the_scan_or_costs_only_itself(tmp_path):
    path = write(tmp_path / "a.ndjson", ndjson(RECORDS[:3]) + b'{"name": "Cut\n' + ndjson(RECORDS[3:]))
    with pytest.raises(InputError, match=r"a\.ndjson.*not a record in JSON.*--allow-damaged"):
        scan(path, output=tmp_path / "index")
    index = scan(path, output=tmp_path / "index", allow_damaged=True, text=False, limit=5)
    assert sorted(column(index, "SELECT page_id FROM pages")) == [1, 2, 3, 4, 5]


MATH = (
    '<span class="mwe-math-element" {}><span style="display: none;"><math><annotation '
    'encoding="application/x-tex">{{\\displaystyle x^{{2}}}}</annotation></math></span><img alt="x"></span>'
)
TEXTS = [
    ('<div role="note" class="hatnote">See X.</div><table class="infobox"><tr><td>Wing</table><p>A.', "A."),
    ('<p>„Ja“<sup class="mw-ref reference"><a href="#n">[1]</a></sup> sagt er.', "„Ja“ sagt er."),
    ('<p>Old<sup>[<a href="./Help">source?</a>]</sup>, 10<sup>3</sup>, m<sup>2</sup>', "Old, 10^3, m2"),
    ('<p>Kite (<span class="noprint">listen</span>) &amp;lt; hawk<br>Next', "Kite &lt; hawk\nNext"),
    ('<p>A.</p><h2>Notes</h2><ol class="mw-references"><li>N</ol><h2>B</h2><p>C.', "A.\n\n## B\n\nC."),
    ("<figure><figcaption>Photo</figcaption></figure><ol><li>a<ul><li>b</ul><li>c</ol>", "- a\n- b\n- c"),
    ("<dl><dt>Term<dd>Meaning</dl>", "Term\nMeaning"),
    ("<table><caption>T<tr><th>a<th>b<tr><td>1<td><ul><li>x<li>y</ul></table>", "T\na | b\n1 | x; y"),
    ("<table><tr><td><p>Left.<td><p>Right.</table>", "Left.\n\nRight."),
    ("<pre>if a:\n    b</pre>", "if a:\n    b"),
    (MATH.format(""), "$x^{2}$"),
    (MATH.format("""data-mw='{"body":{"extsrc":"\\\\pi\\n r^2"}}'"""), "$\\pi r^2$"),
    ('<ul><li><cite class="citation">Book</cite></ul><p>A <cite class="citation">B</cite>', "- Book\n\nA"),
    ('<nav><ul class="menu"><li><a href="./A">Kept</a></ul></nav>', "- Kept"),
    ("<div>" * 1000 + "Deep", "Deep"),
]


@pytest.mark.parametrize(("html", "text"), TEXTS, ids=range(len(TEXTS)))
def test_text_has_the_form_of_wikitext(html, text):
    assert read_text(LexborHTMLParser(html).body)[1].decode() == text


KITE = """<p>It eats <a href="./Vole#Diet">small mammals</a> and <a href="./Café?action=edit">cake</a>.</p>
<span about="#mwt1" typeof="mw:Transclusion" data-mw='{"wt":"[[owl]]"}'></span>
<div about="#mwt1" class="navbox"><a href="./Owl">Owl</a> <a href="./Who%3F">Who?</a></div>
<h2>Range</h2><p>Wales.</p><link rel="mw:PageProp/Category" href="./Category:Birds_of_prey#Kite">"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("enterprise")
    kite = {"redirects": named("Glead", "Merged"), "categories": named("Category:Kites")}
    records = [
        record("Red kite", KITE, id=1, main_entity={"identifier": "Q156250"}, **kite),
        record("Red kite", "<p>Rot.", id=1.0, wiki="de.wikipedia.org"),
        record("Red kite", "<p>Stale.", id=1, time="2023-01-01T00:00:00Z"),
        record("Vole", "<p>Older than the dump's.", id=2.0),
        record("Who?", '<meta property="mw:PageProp/disambiguation"><a href="./Glead">Glead</a>', id=3),
        record("Gone", id=4, event={"type": "delete"}),
        record("Category:Kites", id=5, namespace={"identifier": 14}),
        record("Milan", id=6, wiki="fr.wikipedia.org"),
    ]
    pages = [
        page("Kite", "Before its move.", id=1),
        page("Vole", "{{Prey}}", id=2, time="2025-01-01T00:00:00Z"),
        page("Template:Prey", "Prey of the [[red kite]].", ns=10, id=7),
        *(page(title, "Text.", id=id) for id, title in enumerate(["Owl", "Café", "Merged"], 8)),
    ]
    inputs = [write(folder / "a.ndjson", ndjson(records)), write(folder / "a.xml", dump(*pages))]
    views = write(folder / "pageviews-20240101-000000", "en Red_kite 5 0\nen Glead 2 0\nde Red_kite 3 0\n")
    return scan(inputs, freq=views, output=folder / "index")


def test_the_newest_revision_wins_across_formats(index):
    assert set(rows(index, "SELECT title, summary FROM pages JOIN texts USING (doc_id)")) == {
        ("Red kite", "It eats small mammals and cake."),
        ("Red kite", "Rot."),
        ("Vole", "Prey of the red kite."),
        ("Who?", "Glead"),
        ("Owl", "Text."),
        ("Café", "Text."),
    }


def test_ids_views_and_marks(index):
    query = "SELECT key, revision_id, language, wikidata_id, views FROM pages WHERE title = 'Red kite'"
    assert sorted(rows(index, query)) == [
        ("de.wikipedia.org:1", 1001, "de", None, 3),
        ("en.wikipedia.org:1", 1001, "en", "Q156250", 7),
    ]
    assert column(index, "SELECT title FROM pages WHERE kind = 'disambiguation'") == ["Who?"]
    assert sorted(column(index, "SELECT category FROM categories")) == ["Birds of prey", "Kites"]
    assert sorted(column(index, "SELECT title FROM redirects")) == ["Glead", "Merged"]


def test_a_link_typed_in_an_argument_is_typed(index):
    typed = {("Red kite", "Vole"), ("Red kite", "Café"), ("Red kite", "Owl"), ("Who?", "Red kite")}
    assert links(index, "NOT via_template") == typed
    assert links(index, "via_template") == {("Red kite", "Who?"), ("Vole", "Red kite")}


def test_a_text_that_changes_without_an_edit_has_another_digest(tmp_path):
    records = [record(text, f"<p>{text}", id=id) for id, text in enumerate("AB", 1)]
    for each in records:
        each["article_body"]["wikitext"] = "{{Weather}}"
    index = scan(write(tmp_path / "a.ndjson", ndjson(records)), output=tmp_path / "index")
    assert rows(index, "SELECT DISTINCT length, content_digest FROM pages") == [
        (11, hashlib.sha1(b"{{Weather}}").hexdigest())
    ]
    assert column(index, "SELECT count(DISTINCT digest) FROM text_digests") == [2]


def test_every_record_is_written_or_counted(index):
    manifest = json.loads((index.path / "current" / "manifest.json").read_text())
    counts, skipped = manifest["counts"], manifest["skipped"]
    assert (skipped["deleted"], skipped["another wiki"]) == (1, 1)
    assert counts["records"] == counts["pages"] + counts["redirects"] + sum(skipped.values())
    assert any("not of en.wikipedia.org" in warning for warning in manifest["warnings"])
