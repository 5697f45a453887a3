"""Whole scans that run a wiki's templates: which calls run, what they give, and what a rerun redoes."""

import json
from dataclasses import replace

import pytest

from archive_indexer import InputError, UsageError, open_index, scan
from archive_scanners.mediawiki.expansion import expander, placeholders, results
from archive_scanners.mediawiki.expansion import pages as expanded_pages
from support.dumps import (
    NAMESPACES,
    column,
    command,
    command_process,
    dump,
    every_row,
    links,
    page,
    rows,
    write,
)

NAMES = NAMESPACES | {828: "Module"}
FAN_WIKI = "https://series.example.org/wiki/Accueil"


def template(name, text, **details):
    return page(f"Template:{name}", text, ns=10, **details)


def module(name, body):
    return page(
        f"Module:{name}", f"return {{ main = function (frame) {body} end }}", ns=828, model="Scribunto"
    )


def scanned(folder, *pages, base="https://en.wikipedia.org/wiki/Main_Page", language="en", **options):
    content = dump(*pages, base=base, language=language, names=NAMES)
    return scan(write(folder / "dump.xml", content), output=folder / "index", **options)


def texts(index):
    return dict(rows(index, "SELECT title, text FROM pages JOIN texts USING (doc_id)"))


def edited(index):
    with open_index(index.path) as opened:
        return sorted(each.title for each in opened.diff().edited)


TOWNS = [
    page(
        "Oban",
        "{{Town|county=Argyll|twin={{Flag|Norway}}}}Oban lies <!-- {{Isle|Hidden}} -->near {{Isle|Mull}}."
        "<ref>{{Book|title=Tides|author=Rae}}</ref> <nowiki>{{Isle|Shown}}</nowiki> "
        "{{#if:|[[Unused]]|It has a [[Harbour]].}}{{Notice|date=May}}\n{{Coast}}",
    ),
    *(
        page(name)
        for name in ("Argyll", "Norway", "Mull", "Rae", "Hidden", "Unused", "Harbour", "Skye", "Help")
    ),
    template(
        "Town", '{| class="infobox"\n| [[{{{county}}}]] || {{{twin}}}\n|}[[Category:Towns in {{{county}}}]]'
    ),
    template("Flag", "[[{{{1}}}]]"),
    template("Isle", "the isle of [[{{{1}}}]]"),
    template("Book", '<cite class="citation">[[{{{author}}}]], {{{title}}}</cite>'),
    template("Notice", '<div class="ambox">Since {{{date}}}, [[Help]] is wanted.</div>'),
    template("Coast", "{{#invoke:Coast|main}}"),
    module("Coast", "return '<div class=\"navbox\">[[' .. 'Skye]]</div>'"),
]


@pytest.fixture(scope="module")
def towns(tmp_path_factory):
    return scanned(tmp_path_factory.mktemp("towns"), *TOWNS)


def test_text_is_the_article_and_links_come_from_boxes_and_citations_too(towns):
    assert texts(towns)["Oban"] == "Oban lies near the isle of Mull. {{Isle|Shown}} It has a Harbour."
    assert links(towns, "NOT via_template") == {("Oban", "Harbour")}
    made = {target for _, target in links(towns, "via_template")}
    assert made == {"Argyll", "Norway", "Mull", "Rae", "Skye", "Help"}
    assert column(towns, "SELECT category FROM categories") == ["Towns in Argyll"]


def test_a_box_that_is_read_once_gives_each_page_what_it_would_in_its_place(tmp_path, monkeypatch):
    box = f'<div class="navbox">%s{" " * results.SHORTEST_BLOCK}</div>[[Category:Coast]]'
    wiki = [
        page("Oban", "[[Skye|An isle]] {{Coast}}{{Parts}} of {{CURRENTYEAR}}"),
        page("Skye", "No call."),
        page("Mull", "{{Coast}}{{Coast}} http://a.org/<ref>{{Coast}}</ref>{{Parts}}"),
        *(page(name) for name in ("Oban/Map", "Mull/Map")),
        page("Category:Isles", "{{Coast}}", ns=14),
        template("Coast", box % "[[Skye]] [[Oban]] http://a.org/"),
        template("Parts", box % "[[/Map]]"),
    ]
    index = scanned(tmp_path / "once", *wiki, base=FAN_WIKI)
    assert links(index, "NOT via_template") == {("Oban", "Skye")}
    made = {("Oban", "Oban/Map"), ("Mull", "Skye"), ("Mull", "Oban"), ("Mull", "Mull/Map")}
    assert links(index, "via_template") == made
    cited = rows(
        index, "SELECT title, in_reference FROM external_links JOIN pages USING (doc_id) ORDER BY ALL"
    )
    assert cited == [("Mull", False), ("Mull", True), ("Oban", False)]
    assert rows(index, "SELECT category, parent FROM category_parents") == [("Isles", "Coast")]
    monkeypatch.setattr(results, "SHORTEST_BLOCK", 1 << 30)
    monkeypatch.setattr(expanded_pages, "EXPANDED_BYTES", 1)
    assert every_row(scanned(tmp_path / "apart", *wiki, base=FAN_WIKI)) == every_row(index)


def test_equal_calls_give_each_page_its_own_title_namespace_and_variables(tmp_path):
    calls = "{{#vardefine:n|%d}}{{Same}} {{Title}} {{Space}} {{Count}}"
    index = scanned(
        tmp_path,
        page("Oban", calls % 1),
        page("Mull", calls % 2),
        page("Help:Skye", calls % 3, ns=12),
        template("Same", "[[Mull]]"),
        template("Title", "{{PAGENAME}}"),
        template("Space", "{{NAMESPACENUMBER}}"),
        template("Count", "{{#var:n}}"),
        namespaces=[0, 12],
    )
    assert texts(index) == {"Oban": "Mull Oban 0 1", "Mull": "Mull Mull 0 2", "Help:Skye": "Mull Skye 12 3"}
    assert links(index, "via_template") == {("Oban", "Mull"), ("Help:Skye", "Mull")}


def test_equal_calls_give_what_each_ones_place_asks_for(tmp_path):
    index = scanned(
        tmp_path,
        page("Oban", "See{{Gone|{{Sources}}}}."),
        page("Mull", "See<ref>{{Sources}}</ref>."),
        page("Skye", "Isle{{Gone|{{Word}}}}."),
        page("Iona", "Isle {{Word}}."),
        template("Sources", f"<div>[https://example.org/tides {'Tides ' * 50}]</div>"),
        template("Word", "of saints"),
    )
    cited = rows(index, "SELECT title, in_reference FROM pages JOIN external_links USING (doc_id)")
    assert dict(cited) == {"Oban": False, "Mull": True}
    assert (texts(index)["Skye"], texts(index)["Iona"]) == ("Isle.", "Isle of saints.")


def test_a_call_that_a_full_page_leaves_to_a_rule_still_runs_on_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(expander, "PAGE_OUTPUT", 100)
    index = scanned(
        tmp_path,
        page("Oban", "{{Long}} {{Nowrap|[[Mull]]}}"),
        page("Mull", "Near {{Nowrap|[[Mull]]}}"),
        template("Long", "a" * 99),
        template("Nowrap", "the isle of {{#invoke:Same|main|{{{1}}}}}"),
        module("Same", "return frame.args[1]"),
    )
    assert texts(index) == {"Oban": "a" * 99 + " Mull", "Mull": "Near the isle of Mull"}


def test_hidden_runaways_are_each_counted_and_void_their_modules_earlier_results(tmp_path):
    ask = "{{#iferror:{{#invoke:Loop|main|%s}}|failed}}"
    index = scanned(
        tmp_path,
        page("Oban", ask % "ends"),
        *(page(f"Isle {number}", ask % "loops") for number in range(3)),
        page("Mull", ask % "ends"),
        module("Loop", "while frame.args[1] == 'loops' do end return 'ended'"),
    )
    assert (texts(index)["Oban"], texts(index)["Mull"]) == ("ended", "failed")


def test_a_title_that_spells_a_placeholder_is_put_in_once(tmp_path):
    title = f"{placeholders.NAME} {placeholders.FULL_NAME}"
    index = scanned(tmp_path, page(title, "{{Both}}"), template("Both", "{{PAGENAME}}, {{FULLPAGENAME}}"))
    assert texts(index) == {title: f"{title}, {title}"}


def test_another_process_takes_these_placeholders_for_text_and_numbers_markers_alike(tmp_path):
    here = scanned(
        tmp_path,
        page("Oban", "{{#invoke:Same|main|" + placeholders.NAME + "}}"),
        page("Mull", "{{#invoke:Number|main|<poem>{{PAGENAME}}</poem>}}"),
        module("Same", "return frame.args[1]"),
        module("Number", "return frame.args[1]:match('poem%-(%x+)')"),
    )
    assert command_process("scan", tmp_path / "dump.xml", "-o", tmp_path / "other").returncode == 0
    there = texts(replace(here, path=tmp_path / "other"))
    assert there == {"Oban": placeholders.NAME, "Mull": texts(here)["Mull"]}
    assert len(there["Mull"]) == 16


def test_no_text_gives_the_same_links_and_ranks_and_wikitext_only_the_typed_links(tmp_path, towns):
    full, ranked = every_row(towns), every_row(scanned(tmp_path, *TOWNS, text=False))
    for table in ("pages", "links", "categories"):
        assert ranked[table] == full[table]
    assert links(scanned(tmp_path, *TOWNS, links="wikitext", text=False)) == {("Oban", "Harbour")}


#: Makes a template dear, and shows nothing.
WORK = "{{#if:{{{1}}}||}}" * 500


def test_a_dear_box_whose_links_are_all_in_its_source_is_not_run(tmp_path):
    box = '<div class="ambox">{{{1}}} {{#if:{{{1}}}|[[Taken]]|[[Other]]}}</div>' + WORK
    index = scanned(tmp_path, page("A", "{{Box|x}}Text."), page("Taken"), page("Other"), template("Box", box))
    assert links(index) == {("A", "Taken"), ("A", "Other")}
    assert texts(index)["A"] == "Text."


HATNOTES = [
    ("[[:{{{1}}}]] and [[{{{2}}}|it]], [[Help]]", {"Mull", "Skye", "Help"}),
    ("[[{{{1}}}]] and [[{{{2}}} (isle)]]", {"Mull", "Skye (isle)"}),
    ("[[{{{1}}}]] {{#ifexist:{{{2}}} (isle)|[[{{{2}}} (isle)]]|[[{{{2}}}]]}}", {"Mull", "Skye (isle)"}),
    ("[[{{{1}}}]] [[{{{2}}}]] [[{{PAGENAME}} (isle)]]", {"Mull", "Skye", "A3 (isle)"}),
    ("[[{{{1}}}]] {{#switch:{{{2}}}|Skye=[[Help]]}}", {"Mull", "Help"}),
    ("[[{{{1}}}]] [[{{{2}}}]] {{#ifexist:{{{1}}}||[[Category:Red links]]}}", {"Mull", "Skye"}),
]


def test_a_dear_hatnote_gives_the_links_that_running_it_would(tmp_path):
    pages = [page(name) for name in ("Mull", "Skye", "Skye (isle)", "A3 (isle)", "Help")]
    for n, (inside, _) in enumerate(HATNOTES):
        pages.append(page(f"A{n}", f"{{{{Main{n}|mull|Skye}}}}\nText."))
        pages.append(template(f"Main{n}", f'<div class="hatnote">{inside}</div>' + WORK))
    index = scanned(tmp_path, *pages)
    expected = {(f"A{n}", target) for n, (_, targets) in enumerate(HATNOTES) for target in targets}
    assert links(index, "via_template") == expected
    assert {texts(index)[source] for source, _ in expected} == {"Text."}
    assert column(index, "SELECT category FROM categories") == []


def test_a_template_that_shows_only_the_values_that_it_knows_is_no_box(tmp_path):
    index = scanned(tmp_path, page("A", "In {{Month|5}}."), template("Month", "{{#switch:{{{1}}}|5=May}}"))
    assert texts(index)["A"] == "In May."


@pytest.mark.parametrize(
    ("base", "own", "rule", "mode", "expected"),
    [
        (FAN_WIKI, "saison {{{1}}}", None, "run", "La saison 2 fin"),
        (FAN_WIKI, "saison {{{1}}}", None, "rules", "La 2e siècle fin"),
        (FAN_WIKI, "saison {{{1}}}", "S{{{1}}}", "run", "La S2 fin"),
        (FAN_WIKI, None, None, "run", "La fin"),
        (FAN_WIKI, None, "{{formatnum:{{{1}}}000}}", "run", "La 2 000 fin"),
        (FAN_WIKI, "{{#invoke:Absent|main}}", None, "run", "La fin"),
        ("https://fr.wikipedia.org/wiki/A", "saison {{{1}}}", None, "run", "La saison 2 fin"),
        ("https://fr.wikipedia.org/wiki/A", None, None, "run", "La 2e siècle fin"),
        ("https://fr.wikipedia.org/wiki/A", "{{#invoke:Absent|main}}", None, "run", "La 2e siècle fin"),
    ],
)
def test_a_users_rule_comes_first_then_the_template_then_a_built_in_rule_on_its_own_wikis(
    tmp_path, base, own, rule, mode, expected
):
    pages = [page("Page", "La {{S|2}} fin"), *([template("S", own)] if own else [])]
    rules = write(tmp_path / "rules.toml", f"[templates]\ns = '{rule}'") if rule else None
    index = scanned(tmp_path, *pages, base=base, language="fr", template_rules=rules, templates=mode)
    assert " ".join(texts(index)["Page"].split()) == expected


def test_a_rule_shows_what_the_templates_in_its_arguments_give(tmp_path):
    index = scanned(tmp_path, page("A", "So {{nowrap|{{Sum}}}}."), template("Sum", "1 + 1 = 2 | two"))
    assert texts(index)["A"] == "So 1 + 1 = 2 | two."


def test_an_unknown_mode_is_refused(tmp_path):
    with pytest.raises(UsageError, match="--templates must be run or rules"):
        scanned(tmp_path, page("A"), templates="all")


def test_a_failed_call_costs_only_itself_keeps_its_links_and_is_listed_with_missing_blocks(tmp_path):
    index = scanned(
        tmp_path,
        page("A", "One {{Broken|[[B]]}} two {{Fine}}.\n{{Squad\n|name = Anna Berzina\n|role = keeper\n}}"),
        page("B"),
        template("Broken", "{{#invoke:Broken|main}}"),
        module("Broken", "error('no')"),
        template("Fine", "three"),
    )
    assert texts(index)["A"] == "One two three."
    assert links(index) == {("A", "B")}
    described = json.loads(command("info", "-i", index.path, "--json").stdout)
    assert described["notes"]["calls_that_lost_the_most_text"] == {"Squad": 17, "Broken": 1}


def test_control_characters_from_a_module_are_not_taken_for_marks(tmp_path):
    index = scanned(
        tmp_path, page("A", "a{{#invoke:M|main}}z"), module("M", "return '\\4\\8b\\7\\2\\8\\29c'")
    )
    assert "".join(filter(str.isascii, texts(index)["A"])) == "abcz"


class Parts:
    """A wiki in three files, with the templates between the pages that use them."""

    def __init__(self, folder):
        self.folder = folder
        self.put(1, page("Oban", "Oban is {{Size}}.{{Box}}", id=1), page("Old", "He is {{Age}}.", id=2))
        self.put(3, page("Mull", "Mull is {{#ifexist:Iona|near|alone}}.", id=3))

    def put(self, number, *pages):
        write(self.folder / "parts" / f"{number}.xml", dump(*pages, names=NAMES))

    def scan(self, *more, size="small", box="[[Mull]]", aged="aged", year=2020, **options):
        self.put(
            2,
            template("Size", size, id=11, time=f"{year}-06-01T00:00:00Z"),
            template("Box", f'<div class="navbox">{box}</div>', id=12),
            template("Age", aged + " {{#expr:{{CURRENTYEAR}} - 2019}}", id=13),
            *more,
        )
        return scan(self.folder / "parts", output=self.folder / "index", **options)

    def expansions(self):
        entries = (self.folder / "index" / "cache" / "entries").glob("expand_split-*")
        return {path.name: (path / "entry.json").stat().st_mtime_ns for path in entries}


def test_a_changed_template_redoes_the_splits_that_used_it_and_edits_the_pages_whose_text_changes(tmp_path):
    wiki = Parts(tmp_path)
    first = wiki.scan()
    assert texts(first) == {"Oban": "Oban is small.", "Old": "He is aged 1.", "Mull": "Mull is alone."}
    before = wiki.expansions()
    index = wiki.scan(size="large")
    assert texts(index)["Oban"] == "Oban is large."
    assert sum(wiki.expansions()[name] != time for name, time in before.items()) == 1
    assert edited(index) == ["Oban"]
    since = command("export", "-i", index.path, "--since", "previous", "-o", "-").stdout.splitlines()
    assert [(row["change"], row["title"]) for row in map(json.loads, since)] == [("edited", "Oban")]

    index = wiki.scan(page("Iona", id=14), size="large", box="[[Old]]")
    assert (texts(index)["Mull"], links(index)) == ("Mull is near.", {("Oban", "Old")})
    assert edited(index) == ["Mull"]
    assert every_row(wiki.scan()) == every_row(Parts(tmp_path / "fresh").scan())


def test_an_age_moves_with_the_dump_and_is_no_edit_but_its_wording_is(tmp_path):
    wiki = Parts(tmp_path)
    wiki.scan()
    index = wiki.scan(year=2024)
    assert (texts(index)["Old"], edited(index)) == ("He is aged 5.", [])
    assert edited(wiki.scan(year=2024, aged="just")) == ["Old"]


def test_a_change_of_mode_edits_nothing(tmp_path):
    wiki = Parts(tmp_path)
    wiki.scan(templates="rules")
    assert edited(wiki.scan()) == []


def test_rows_do_not_depend_on_the_workers_even_if_a_module_runs_away(tmp_path):
    filler = " ".join(f"word{number}" for number in range(4000))
    for part in range(3):
        calls = "{{#invoke:Count|main}} {{#invoke:Spin|main|%d}} end. <!-- %s -->"
        pages = [page(f"P{part}-{n}", calls % (n, filler), id=10 * part + n + 1) for n in range(4)]
        write(tmp_path / "parts" / f"{part}.xml", dump(*pages, names=NAMES))
    modules = [
        module("Count", "count = (count or 0) + 1; return count"),
        module("Spin", "return frame.args[1] == '3' and 'spun' or ('x'):rep(1e9)"),
    ]
    write(tmp_path / "parts" / "modules.xml", dump(*modules, names=NAMES))
    one, two = (scan(tmp_path / "parts", output=tmp_path / str(n), workers=n) for n in (1, 2))
    assert every_row(one) == every_row(two)
    # The fourth call would succeed, but by then its function is given up.
    assert texts(one)["P1-0"] == texts(one)["P1-3"] == "1 end."


def test_a_dear_module_runs_for_a_list_of_works_but_not_in_a_reference_where_a_cheap_one_does(tmp_path):
    cite = "return '<cite class=\"citation book\">A book, [[' .. '%s]]</cite>'"
    index = scanned(
        tmp_path,
        page("Noted", "Text.<ref>{{Dear|a}}{{Cheap|a}}</ref>"),
        page("Listed", "* {{Dear|a}}"),
        *(page(name) for name in ("ISBN", "DOI")),
        *(template(name, "{{#invoke:%s|main}}" % name) for name in ("Dear", "Cheap")),  # noqa: UP031
        module("Dear", "for i = 1, 1e6 do end " + cite % "ISBN"),
        module("Cheap", cite % "DOI"),
    )
    assert links(index) == {("Noted", "DOI"), ("Listed", "ISBN")}
    assert texts(index)["Listed"] == "- A book, ISBN"


def test_a_table_that_a_template_floats_aside_is_an_infobox(tmp_path):
    box = '{| style="float: right; width: 20em"\n| Area || {{{1}}}\n|}'
    assert texts(scanned(tmp_path, page("A", "{{Facts|12}}\nText."), template("Facts", box)))["A"] == "Text."


def test_templates_that_only_seem_to_be_boxes_are_run(tmp_path):
    cases = {
        "Lookup": ("It has {{Lookup|Oban}}.", "{{#switch:{{{1}}}|Oban=8000}}<ref>Census</ref>" + WORK),
        "Optional": ("{{Optional|Hello}}", '<div {{#if:{{{aside|}}}|class="noprint"}}>{{{1}}}</div>'),
        "Opener": ("{{Opener|x}}\nHidden\n</div>\nShown", '<div class="navbox">{{{1}}}' + WORK),
        "Setter": (
            "{{Setter|7}}Is {{#var:v}}.",
            '{{#vardefine:v|{{{1}}}}}<div class="ambox">{{{1}}}</div>' + WORK,
        ),
        "Kind": (
            "{{Kind|film}}",
            '<div class="infobox">{{{1}}}</div>{{#switch:{{{1}}}|film=[[Category:Films]]}}',
        ),
        "Asker": ("{{Asker}} <nowiki><pages index=B /></nowiki>", "{{#ifexist:Template:Disambiguation||No}}"),
    }
    pages = [
        each for name, (text, body) in cases.items() for each in (page(name, text), template(name, body))
    ]
    index = scanned(tmp_path, *pages)
    assert texts(index) == {
        "Lookup": "It has 8000.",
        "Optional": "Hello",
        "Opener": "Shown",
        "Setter": "Is 7.",
        "Kind": "",
        "Asker": "No <pages index=B />",
    }
    assert column(index, "SELECT category FROM categories") == ["Films"]
    assert column(index, "SELECT DISTINCT kind FROM pages") == ["article"]


def test_views_that_match_no_page_fail_before_any_template_runs(tmp_path):
    pages = page("Oban", "{{Coast}}"), template("Coast", "[[Skye]]")
    with pytest.raises(InputError, match=r"views\.tsv"):
        scanned(tmp_path, *pages, freq=write(tmp_path / "views.tsv", "Paris\t5\n"))
    assert not list(tmp_path.glob("index/**/reads.bin"))
    scanned(tmp_path, *pages)
    assert list(tmp_path.glob("index/**/reads.bin"))
