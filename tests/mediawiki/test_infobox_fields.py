"""Which calls are infoboxes, and what their fields hold."""

import random

import mwparserfromhell
import numpy as np
import pyarrow.parquet as pq
import pytest

from archive_scanners.mediawiki.infoboxes import write
from archive_scanners.mediawiki.infoboxes.fields import list_fields
from archive_scanners.mediawiki.infoboxes.kinds import has_infobox_name
from support.dumps import dump, page, scan_text

ROWS = "|-\n! Ort\n| {{{a}}}\n|-\n! Land\n| {{{b}}}\n|}"
TEMPLATES = {
    "Commune": '{| class="infobox_v2"\n' + ROWS,
    "Ort": '{| class="wikitable" style="float: right"\n' + ROWS,
    "Character": '<infobox><data source="a"/></infobox>',
    "Wrapper": "{{Commune|a={{{a}}}}}",
    "Orphan": "{{Infobox settlement|name={{{a}}}}}",
    "Broken": "{{#invoke:Infobox|infobox}}",
    "Results": '{| class="wikitable"\n' + ROWS,
    "Series": '{| class="infobox sidebar"\n' + ROWS,
    "Sister": '<div class="infobox sisterproject">{{{a}}}</div>',
    "Infobox footer": '{| class="navbox"\n' + ROWS,
    "Infobox word": "a word, {{{a}}}",
    "Note": '<div class="hatnote">{{{a}}}</div>',
    "Argon": "<noinclude>{{Infobox|no=1}}</noinclude>{{Commune|a={{Twice|9}}|b={{{b|gas}}}|c={{{c}}}"
    "<!-- | -->|d=[[a|b]]<ref>x</ref>}}<noinclude>{{Infobox|no=2}}</noinclude>",
    "Neon": "{{Infobox|bodystyle=width:2em|header0=Gas|label1=Symbol|data1=Ne|label2=Use|data2={{{use|}}}}}",
    "Twice": "{{#expr:2*{{{1}}}}} on {{PAGENAME}}",
}
KINDS = [
    *(name for name in TEMPLATES if name not in ("Argon", "Neon")),
    "Moved",
    "Speciesbox",
    "template:infobox_lake",
    "Cite web",
    "Карточка реки",
]
VALUES = {
    "[[Pas-de-Calais|Calais]], ''France''<ref>{{cite web|title=No}}</ref>": "Calais, France",
    "<!-- a | b = c --> 302 <!-- d -->": "302",
    "{{convert|2|m}}": "2 metres",
    "{{birth date|1815|12|10|df=y}}": "10 December 1815",
    "{{plainlist|\n* a\n* b}}": "- a\n- b",
    "a<br>b": "a\nb",
    "x = y {{!}} <nowiki>|}}</nowiki>": "x = y | |}}",
    "#1": "#1",
    ".png": ".png",
    "https://example.org/a.png": "https://example.org/a.png",
    "": None,
    "<!-- none -->": None,
    "<ref>a</ref>": None,
    "[[File:A.jpg|20px]]": None,
    "A b.JPG\u200e": None,
    "A.svg{{!}}border": None,
}
PAGES = {
    "Kinds": "\n".join(f"{{{{{name}|a=1}}}}" for name in KINDS),
    "Values": "{{Infobox\n" + "".join(f"| f{at} = {typed}\n" for at, typed in enumerate(VALUES)) + "}}",
    "Nested": "{{stack|{{Infobox a|x=1|part={{Infobox b|y=2}}|x=3|first|z=4|z=}}}}{{Taxobox|w={{Twice|4}}}}",
    "Held": "{{argon}} and {{Taxobox|w=1}}{{Commune}}{{Moved}}{{Infobox lake}}{{Gas}}<ref>{{Argon}}</ref>",
    "Generic": "{{Infobox|title=Ada|labelstyle=color:red|data1=1815|label1=[[Birth|Born]]:|label2=Died|data2="
    "|data3=alone|label4=Known<br>for|data4=notes|label5=<ref>a</ref>|data5=5}}{{Infobox album|label1=EMI}}",
    "Repeated": "{{Long}}" * 30,
    "Hidden": "<!--{{Infobox|a=1}}--><nowiki>{{Infobox|a=1}}</nowiki><ref>{{Infobox|a=1}}</ref>{{Infobox|a=1",
}
WIKI = dump(
    *(page(title, text) for title, text in PAGES.items()),
    *(page(f"Template:{name}", text, ns=10) for name, text in TEMPLATES.items()),
    page("Template:Moved", "#REDIRECT [[Template:Commune]]", ns=10, redirect="Template:Commune"),
    page("Template:Long", "{{Infobox lake|a=" + "b" * 100_000 + "}}", ns=10),
    page("Template:Gas", "#REDIRECT [[Template:Neon]]", ns=10, redirect="Template:Neon"),
)


def fields_of(folder, **options):
    scan_text(folder, WIKI, **options)
    found = {title: [] for title in PAGES}
    for path in (folder / "index" / "cache").rglob("infoboxes.parquet"):
        for row in pq.read_table(path).to_pylist():
            rows = found[list(PAGES)[row["doc"]]]
            assert row["position"] == len(rows)
            rows.append((row["template"], row["field"], row["value"]))
    return found


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return {how: fields_of(tmp_path_factory.mktemp(how), templates=how) for how in ("run", "rules")}


def test_a_template_is_known_by_what_it_renders_and_a_missing_one_by_its_name(found):
    rendered = ["Commune", "Ort", "Character", "Wrapper", "Orphan", "Broken", "Moved"]
    named = ["Speciesbox", "Infobox lake", "Карточка реки"]
    assert [row[0] for row in found["run"]["Kinds"]] == rendered + named
    assert [row[0] for row in found["rules"]["Kinds"]] == ["Infobox footer", "Infobox word", *named]


@pytest.mark.parametrize("how", ["run", "rules"])
def test_values_are_plain_text_and_empty_ones_have_no_row(found, how):
    expected = [("Infobox", f"f{at}", text) for at, text in enumerate(VALUES.values()) if text]
    assert found[how]["Values"] == expected
    assert found[how]["Hidden"] == []


def test_an_inner_box_follows_its_parent_and_the_last_of_equal_names_counts(found):
    nested = [("Infobox a", "x", "3"), ("Infobox a", "1", "first"), ("Infobox b", "y", "2")]
    assert found["rules"]["Nested"] == nested
    assert found["run"]["Nested"] == [*nested, ("Taxobox", "w", "8 on Nested")]


def test_a_call_without_arguments_gives_the_values_that_its_template_holds(found):
    argon = [("Argon", "a", "18 on Held"), ("Argon", "b", "gas"), ("Argon", "d", "b")]
    assert found["run"]["Held"] == [*argon, ("Taxobox", "w", "1"), ("Gas", "Symbol", "Ne")]


@pytest.mark.parametrize("how", ["run", "rules"])
def test_the_data_of_a_generic_box_are_named_by_their_labels(found, how):
    pairs = [("title", "Ada"), ("Born", "1815"), ("data3", "alone"), ("Known for", "notes"), ("data5", "5")]
    assert [row[1:] for row in found[how]["Generic"]] == [*pairs, ("label1", "EMI")]


def test_what_templates_hold_adds_a_bounded_amount_to_a_page(found):
    assert len(found["run"]["Repeated"]) == 2


def test_positions_run_on_where_a_page_has_more_values_than_are_rendered_at_once(
    found, tmp_path, monkeypatch
):
    monkeypatch.setattr(write, "VALUES_AT_ONCE", 2)
    assert fields_of(tmp_path) == found["run"]


def test_no_text_gives_no_fields(tmp_path):
    assert not any(fields_of(tmp_path, text=False).values())


def test_a_request_for_an_infobox_is_none():
    assert not has_infobox_name("Infobox requested")


def test_arguments_are_cut_as_another_parser_cuts_them():
    pieces = ["|", "|", "|k=", "| j = ", "a", "é ", "\n", "[[b|c=d]]", "{{e|f=g}}", "{{{h|i}}}", "{{=}}"]
    choose = random.Random(1)
    for _ in range(300):
        call = "{{Box|" + "".join(choose.choices(pieces, k=choose.randrange(12))) + " }}"
        [box] = mwparserfromhell.parse(call).filter_templates(recursive=False)
        expected = {str(each.name).strip(): str(each.value).strip() for each in box.params}
        fields, rows = list_fields(call.encode(), np.array([0]), np.array([len(call.encode())]))
        got = {fields.names.row(row).decode(): fields.values.row(row).decode() for row in rows}
        assert got == {name: value for name, value in expected.items() if value}, call
