import random

import pytest

from archive_scanners.mediawiki.site import Namespace, Site
from archive_scanners.mediawiki.text.boxes import holds_box, mark_infoboxes
from archive_scanners.native.columns import from_list
from support.rendering import extract, text_of

INLINE = [
    ("[[a]] [[b|c]]s [[d#e|f|g]] [[h|]]", "a cs f|g h"),
    ("[[:Category:Foo]] [[:de:Haus]] [[:File:A.jpg|a file]]", "Category:Foo de:Haus a file"),
    ("a [[Category:Foo|key]] [[de:Haus]] [[zh-min-nan:X]] b", "a b"),
    ("[[wikt:word|word]] [[Media:A.ogg|listen]] [[Star Trek: Voyager]]", "word listen Star Trek: Voyager"),
    ("a [[File:A.jpg|thumb|200px|left|The [[cat]] at [http://x.org home]]] b", "a b"),
    ("a [[image : A.jpg|one\ntwo [1]]] [[Unknown:B.PNG|thumb|c]] b", "a b"),
    ("[[Node.js]] [[[a]]] [b] [[c|[d]]]", "Node.js [a] [b] [d]"),
    ("[http://x.org a ''b''] c [https://y.org], http://z.org", "a b c, http://z.org"),
    ("''a'' '''b''' '''''c''''' ''''d'''' it's", "a b c 'd' it's"),
    ("de l'''Iliade'' et", "de l'Iliade et"),
    ("'''a''' ''Jaws'''s end", "'a Jawss end"),
    ("''Jaws'''s end\n'''b'''", "Jaws's end b"),
    ("a __NOTOC__ __БЕЗ_ОГЛАВЛЕНИЯ__ __notoc__ __init__ ____", "a __init__ ____"),
    ('<span class="x">a</span> <B>b</B> a < b > c <vector> x<y', "a b a < b > c <vector> x<y"),
    ("H<sub>2</sub>O km<sup>2</sup> 10<sup>3</sup>", "H2O km2 10^3"),
    ('<span style="display:none">0<span>0</span>7</span>seven', "seven"),
    ("&amp;lt; &eacute;&#233;&#xE9; a&nbsp;b &nosuch; AT&T &#91;&#91;", "&lt; ééé a b &nosuch; AT&T [["),
    ("a<ref name=x>b [[c]]</ref><ref name=x /><!-- d --> e", "a e"),
    ("<nowiki>[[a]] {{b}} ''c'' &amp; <b></nowiki>", "[[a]] {{b}} ''c'' & <b>"),
    (
        "<math>\n\\frac{{a}}{b} , &lt;\n f''</math> <chem>H2O</chem><math></math>",
        "$\\frac{{a}}{b} , &lt; f''$ $H2O$",
    ),
    ("a <syntaxhighlight inline>x[[0]]</syntaxhighlight> b", "a x[[0]] b"),
    ("a -{b}- c", "a -{b}- c"),
]
BLOCKS = [
    ("a\nb\n\n\n\nc\n----\nd<br />e", "a b\n\nc\n\nd\ne"),
    ("=A=\na\n== B ==\nb\n===''C''=== <!-- -->\nc", "## A\n\na\n\n## B\n\nb\n\n### C\n\nc"),
    ("<h3>A</h3>a", "### A\n\na"),
    ("a\n==B==\n===C===\n==D==\n===E===\n===F===\nf\n==G==\n{{x}}", "a\n\n## D\n\n### F\n\nf"),
    ("a\n* b\n** c\n*\n# d\n: * e\nf", "a\n\n- b\n- c\n- d\n- e\n\nf"),
    ("; term\n: meaning\n code", "term\nmeaning\ncode"),
    ("<ul>\n<li>a</li>\n<li><div>b</div>\n</ul>c", "- a\n- b\n\nc"),
    ("a\n<pre>\nif x:\n  ## y\n## z\n</pre>\nb", "a\nif x:\n  ## y\n ## z\nb"),
    ("<nowiki>## a</nowiki>\n\n&#35; b", " ## a\n\n # b"),
    ('{| border=1\n|+ T\n! a !! b\n|- id=x\n| align="left" | [[c|d]] || e\nf\n|}g', "T\na | b\nd | e f\n\ng"),
    (
        "{|\n|\n|a\n|\n|b\n|\n|-\n|[[c]] | d\n|\n* e\n* f\n*\n|g<br>h\n|}",
        " | a |  | b\nc \\| d | e; f | g; h | ",
    ),
    ("{|\n|a\n|-\n|colspan=2 {{x}} b\n|}", "a\nb"),
    ("<table><tr><th>a<th>b<tr><td>c</td>\n<td><p>d</p></td></tr></table>", "a | b\nc | d"),
    ("{|\n|valign=top|\n* a\n* b\n|\n* c\n|}", "- a\n- b\n- c"),
    ("{|\n|\n{|\n|a||b\n|-\n|c||d\n|}\n|-\n|\n==E==\ne\n|}", "a | b\nc | d\n\n## E\n\ne"),
    ('{| class="Infobox vcard"\n|a\n{|\n|b\n|}\n|}\nc<table class=navbox><td>d</table>', "c"),
    ("{{start}}\n|-\n| a || b\n|-\n! c\n| d\n|}\ne", "a | b\nc | d\n\ne"),
]
DROPPED = [
    ("A ({{x}}; {{x}}) is {{x}}, b", "A is, b"),
    ("A ({{x}}; born 1950, {{x}}) b, {{x}}.", "A (born 1950) b."),
    ("A ({{x}} or {{x}}) (from {{x}}) (disputed{{x}})", "A (disputed)"),
    ('a, {{x}}, b "{{x}}" f() {{x}} .NET', "a, b f() .NET"),
    ("東京（{{x}}、{{x}}）は", "東京は"),
    ("* {{x}}.\n* {{x}} – a\n* {{x}} + {{x}}\n* b <ref>r</ref>, c", "- a\n- b, c"),
]
BROKEN = [
    ("a {{b|c\n\nd }e", "a c\n\nd }e"),
    ("{{Infobox x\n| name = y\n\nProse.", "Prose."),
    ("a ]] b }} c [[d e", "a b c d e"),
    ("[[File:A.jpg|thumb|20px|a b\n==C==\nd]]", "a b\n\n## C\n\nd"),
    ("[[Category:A\nb c]]", "A b c"),
    ("a [http://x.org b\nc", "a b c"),
    ('a <div style="x" b\n\nc <ref>d <nowiki>e </b', "a b\n\nc d e"),
    ('<div class="navbox">a\n==B==\nc</div>', "a\n\n## B\n\nc"),
    ("{| class=infobox\n|a\n\nb\n\nc", "a\n\nb\n\nc"),
    ("{| class=infobox\n|a\n==B==\nc\n|}", "a\n\n## B\n\nc"),
    ("== a\nb\n== C == d", "a b\n\n## C\n\nd"),
    ("a {| b |} c", "a b c"),
]
BOXES = [
    '<div role="navigation"><div><ul><li>x</ul></div >\n{|\n|x\n|}\n</div>',
    "<div role=note>x</div>",
    "<DIV CLASS = 'a navigation-not-searchable'>x<div/></DIV>",
    '\n{| class="metadata plainlinks"\n|x\n|}\n',
    '\n{| class="toccolours" align=right\n|x\n|}\n',
    '\n{| class="infobox_v2"\n|x\n|}\n',
    '<table class="nomobile"><tr><td><h2>x</h2><table><tr><td>x</table>x</table>',
    '<div style="width: 22.5em; FLOAT : right">x</div>',
    '<div style="position:absolute; top:3px">x</div>',
    '<sup class="noprint">[x]</sup>',
    '<cite class="citation cs1">x</cite>',
    '<span class="citation book">x</span>',
    '<infobox><data source="a"><label>x</label></data></infobox>',
    '<indicator name="a">x</indicator>',
    "<mapframe>{x}</mapframe>",
    "<ref>x<ref name=a/><ref>x</ref>x</ref>",
]
UNSEEN = [
    '<strong class="error"><span>x</span></strong>',
    '<span class="noprint" style="DISPLAY :none"><span>x</span>x</span>',
    '<span style="visibility:hidden">0</span>',
    '<templatestyles src="a.css" /><maplink>{x}</maplink>',
    "<DPL>\ncategory=x\n</DPL>",
    "<feed>\nmax_items = 3\nhttps://x.org/a\n</feed>",
    '<page-column-start /><seo title="x"/>',
]
CONTENT = [
    '<bdi class="vcard"><span class="listing-metadata note" id="toc" title="infobox">b</span></bdi>',
    '<span class="citation">b</span>',
    "<cite>b</cite>",
    '<span class="nomobile errors" style="position:absolute" data-class="noprint">b</span>',
    '<div style="float:left; width:20em">b</div>',
    '<div style="float:right; width:50%">b</div>',
    '<div class="quotebox" style="float:right; width:20em">b</div>',
    '<div style="float:right; width:20em"><blockquote>b</blockquote></div>',
    '<div style="float:right; width:20em">\n{| class=wikitable\n|b\n|}\n</div>',
    '\n{| class="wikitable nomobile"\n|b\n|}\n',
    '\n{| class="toccolours"\n! class="navbox-title" | b\n|}\n',
    "<table align=right width=250><tr><td>b</table>",
    "<spoiler text=x>b</Spoiler>",
]
ELEMENTS = [
    ("a <i class=noprint>b <span class=noprint>x</span> c", "a b c"),
    ("a<div class=noprint>x</div>b<br class=noprint>c", "a b\nc"),
    ("<div><ul><li class=noprint>x</li><li><bdi>a</bdi>, b</li></ul></div>", "- a, b"),
    (
        '{|\n|a\n|style="display:none"|x\nx\n|b\n|-class=noprint\n|x||x\n|-\n|c||class=noprint|x\n|}',
        "a | b\nc | ",
    ),
    ("<table><tr><td>a<td class=noprint>x<td>b<tr class=noprint><td>x<tr><td>c</table>", "a |  | b\nc |  | "),
    ('* <templatestyles/><cite class="citation">a</cite> b<cite class="citation">x</cite>', "- a b"),
    ("a[http://x.org/é\u3000新聞 b] [http://x.org\xa0c]", "a新聞 b c"),
    ("5 m<sup>2</sup>", "5 m2"),
    ("<ruby>新<rp>(</rp><rt><b>しん</b></rt><rp>)</rp>幹<rt>かん<rb>線<rt>せん</ruby>に", "新幹線に"),
    ("a <b and c> d List<String> <http://x.org/> e</f>", "a <b and c> d List<String> <http://x.org/> e</f>"),
    ("<code><a>b</a><c/></code>\n <d><e>f</e></d>", "<a>b</a><c/>\n\n<d><e>f</e></d>"),
    ("<choose>\n <option>a</option>\n==B==\n<option>c</option>\n</choose>", "a\n\n## B\n\nc"),
    (
        "<tabber>\nA=b\n|-|\n C d =\n* e\n|-|F=<tabber>G=h</tabber>\n</tabber>",
        "A\n\nb\n\nC d\n\n- e\n\nF\n\nG\n\nh",
    ),
    ("<tabber>|-|A=\n{|\n|b||-||c\n|-\n|d\n|}</tabber>", "A\n\nb | - | c\nd |  | "),
    ("a<ref>x<ref>x</ref> b<ref>x</ref>\n==C==\nd</ref>", "a b\n\n## C\n\nd"),
]


@pytest.mark.parametrize(("page", "text"), INLINE + BLOCKS + DROPPED + BROKEN + ELEMENTS)
def test_text(page, text):
    assert text_of(page) == text


@pytest.mark.parametrize("element", BOXES + UNSEEN)
def test_what_is_not_the_article_stays_out(element):
    assert text_of(f"a {element} c").split() == ["a", "c"]
    assert holds_box(element) == (element in BOXES)


@pytest.mark.parametrize("element", CONTENT)
def test_content_stays_whatever_it_resembles(element):
    assert text_of(f"a {element} c").split() == ["a", "b", "c"]


def marked_in(made):
    return mark_infoboxes(from_list([b"{| class=navbox\n|{{a}}", made.encode(), b"|}"])).row(1).decode()


def test_a_floating_table_is_an_infobox_if_a_template_made_it():
    made = (
        '{| style="float:right; width:22em"\n|x\n|}\n<table align=right width=250><td>x</table>\n'
        '{| class=wikitable style="float:right; width:22em"\n|a\n|}\n{| align=right\n|b\n|}'
    )
    assert text_of(made).split() == ["x", "x", "a", "b"]
    assert text_of(marked_in(made)).split() == ["a", "b"]


@pytest.mark.parametrize(
    ("made", "left"),
    [
        ("{| class=navbox\n|\n {|\n|<table><td>x</table>\n|}\n|} b", "{| class=infobox \n|} b"),
        ("a<TABLE id=toc><td><nowiki></table></nowiki><pre/></table >b", "a<TABLE class=infobox ></table>b"),
        ("<nowiki>{| class=navbox\n|}</nowiki>", "<nowiki>{| class=navbox\n|}</nowiki>"),
        ("{| class=navbox\n|{{!)}}\n|}", "{| class=infobox  class=navbox\n|{{!)}}\n|}"),
    ],
)
def test_a_box_is_emptied_if_its_end_is_clear(made, left):
    assert marked_in(made) == left


def test_emptying_boxes_changes_no_text():
    rng, emptied = random.Random(0), 0
    starts, ends = ["\n{| class=navbox\n|", "<table class=navbox><td>"], ["\n|}", "</table>"]
    markup = "<table><td> <table/> {| |} <h2>B</h2> {{ }} <nowiki> </nowiki> <!-- --> <div>a</div> [[a|b]]"
    pieces = [*starts, *ends, "word ", "\n|x"] * 3 + markup.split() + ["\n{|\n|", "\n:", "\n==A==\n", "\n|-"]
    for _ in range(2000):
        made = "".join(rng.choices(pieces, k=rng.randrange(9)))
        made = rng.choice(["", *starts]) + made + rng.choice(ends)
        marked = marked_in(made)
        emptied += marked.count("class=navbox") < made.count("class=navbox")
        # A table that starts within a line is shown as it is typed.
        shown = [text_of(f"a\n{each}\nb").replace("class=infobox ", "") for each in (marked, made)]
        assert shown[0] == shown[1], made
    assert emptied > 300


def test_boxes_nest_to_any_depth():
    assert text_of("a " + "<div class=navbox><div>x" * 20_000 + "</div>x</div>" * 20_000 + " b") == "a b"


@pytest.mark.parametrize(
    ("page", "summary"),
    [
        (":''Hatnote''\n{|\n|a||b\n|}\nOne.\n* c\nTwo.\n==D==\ne", "One.\n\nTwo."),
        ("It is\n:<math>x</math>\n==D==\ne", "It is\n\n$x$"),
        ("* a\n* b\n==C==\nd", "- a\n- b"),
        ("a\n==Empty==\n==C==\nd", "a"),
        ("==C==\nd", ""),
        ("", ""),
    ],
)
def test_the_summary_is_the_prose_of_the_lead(page, summary):
    assert extract([page])[0][0] == summary


def test_namespaces_go_by_their_local_names_and_aliases():
    names = (Namespace(0, ""), Namespace(6, "Bestand"), Namespace(14, "Categorie"))
    dutch = Site("https://nl.wikipedia.org/wiki/", names, "nl")
    assert text_of("[[Bestand:A|miniatuur|b]][[afbeelding:C|d]]e[[Categorie:F]]", dutch) == "e"


def test_a_language_code_may_start_a_title_on_other_wikis():
    assert text_of("[[It: A Novel]] [[de:Haus]]", Site("https://example.org/wiki/")) == "It: A Novel"


def test_variant_rules_leave_their_first_variant():
    chinese = Site("https://zh.wikipedia.org/wiki/", language="zh")
    page = "-{H|zh-cn:甲;zh-tw:乙}--{丙}--{zh-hans:丁; zh-hant:戊;}--{R|zh:己}--{A|zh-cn:-{庚}-}- -{辛"
    assert text_of(page, chinese) == "丙丁zh:己庚 辛"


@pytest.mark.parametrize(
    ("code", "switch"),
    [("ja", "＿＿目次＿＿"), ("ku", "_NAVEROK_"), ("bn", "__কোন_বিষয়বস্তু_রূপান্তরকারী_নয়__")],
)
def test_switches_go_by_their_local_names(code, switch):
    assert text_of(f"a {switch} b", Site("https://example.org/wiki/", language=code)) == "a b"


def test_a_batch_may_be_empty():
    assert extract([]) == []
