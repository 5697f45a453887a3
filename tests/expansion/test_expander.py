"""The preprocessor's rules, inclusion, and what is left to the rules. The values are MediaWiki's."""

import random

import pytest

from archive_scanners.mediawiki.expansion.preprocessor import Braces, parse
from support.wikis import Rules, expanded, expander_of

PAGES = {
    "Template:A": "({{{1}}};{{{2|d}}};{{{x|}}})",
    "Template:E": "{{{1}}}",
    "Template:List": "* item",
    "Template:Spaced": "-\n",
    "Template:Loop": "x{{Loop}}y",
    "Template:R1": "#REDIRECT [[Template:A]]",
    "Template:R2": "#REDIRECT [[Template:R1]]",
    "Template:R3": "#REDIRECT [[Template:R2]]",
    "Template:Parts": "a<noinclude>b</noinclude><includeonly>c</includeonly>d<noinclude>e",
    "Template:Only": "a<onlyinclude>b{{E|</onlyinclude>c<onlyinclude>d}}</onlyinclude>e<onlyinclude>f",
    "Template:Note": "<ref>{{{1}}}</ref>",
    "Template:Verse": "<poem>{{{1}}} {{E|b}}</poem>",
    "Template:Broken": "{{{1}}} is {{#expr:1/0}}",
    "Template:Careful": "{{#iferror:{{#expr:1/0}}|none}}",
    "Template:Here": "{{PAGENAME}}",
    "Other": "other {{{1|}}} on {{PAGENAME}}",
    "Help:P": "top",
    "Help:P/q/r": "below",
    "Help:P/s": "beside",
    "MediaWiki:Hello": "Hi $1 {{E|$2}} $3",
}


@pytest.mark.parametrize(
    ("wikitext", "wanted"),
    [
        ("{{A| a | b | x = c }}", "( a ; b ;c)"),
        ("{{A|1=a|b}}{{A|b|1=a}}{{A|a|02=b}}{{A|a|}}", "(b;d;)(a;d;)(a;d;)(a;;)"),
        ("{{ template : a_ |x}}{{A#part|x}}", "(x;d;)(x;d;)"),
        ("{{{1|a=b|c}}}", "a=b"),
        ("{{ {{E|A}} |a|{{E|x}}=b}}", "(a;d;b)"),
        ("{{A|[[a|b=c]]|[d|e]}}", "([[a|b=c]];[d;)"),
        ("{{E|-{a|b=c}-}}", "-{a|b=c}-"),
        ("{{E|a\n==b|c==\n}}", "a\n==b|c==\n"),
        ("{{A|a|x\n=b}}", "(a;d;b)"),
        ("{{A<!-- | -->|a\n <!--x--> <!--y--> \nb<!--=-->}}", "(a\nb;d;)"),
        ("{{E|a{{!}}b{{=}}c}}", "a|b=c"),
        ('{{E|<ref name="a|b">|}}</REF >}}', '<ref name="a|b">|}}</REF >'),
        ("{{A|<ref>|b}}", "(<ref>;b;)"),
        ("a{{Spaced}}b", "a-\nb"),
        ("{{R1|a}}{{R2|a}}", "(a;d;)(a;d;)"),
        ("{{Parts}}{{Only}}", "acdbdf"),
        ("{{E|<noinclude>a</noinclude><includeonly>b</includeonly><onlyinclude>c</onlyinclude>}}", "ac"),
        ("x{{List}}\n{{List}}{{#if:1|:a}}{{{1|*b}}}", "x\n* item\n* item\n:a*b"),
        ("{{safesubst:E|a}}{{{{{|safesubst:}}}#if:x|b}}{{msg:E|c}}{{raw:E|d}}", "abcd"),
        ("{{msgnw:Note}}", "&#60;ref&#62;&#123;&#123;&#123;1&#125;&#125;&#125;&#60;/ref&#62;"),
        ("{{int:hello|a|b}}{{int:comma-separator}}{{int:parentheses|x}}", "Hi a b $3, (x)"),
        ("{{:Other|z}}", "other z on P/q"),
        ("{{/r}} {{../s}} {{../}} {{/r/}}", "below beside top below"),
        ("{{E|{{E|{{E|a}}}}}}", "a"),
        ("{{Note|a}}", "<ref>{{{1}}}</ref>"),
        ("{{Verse|a}}<poem>{{E|c}}</poem>", "<poem>a b</poem><poem>c</poem>"),
    ],
)
def test_calls_expand_as_in_mediawiki(wikitext, wanted):
    assert expanded(wikitext, PAGES, title="Help:P/q") == wanted


def test_a_call_that_starts_a_line_needs_no_newline():
    expander = expander_of(PAGES)
    assert [expander.expand("{{List}}", starts).text for starts in (True, False)] == ["* item", "\n* item"]


@pytest.mark.parametrize(
    ("wikitext", "wanted"),
    [
        ("{{E}}", "{{{1}}}"),
        ("{{subst:A|{{E|x}}}}", "{{subst:A|x}}"),
        ("{{[[A]]|x}}", "{{[[A]]|x}}"),
        ("{{E|[[a}}", "{{E|[[a}}"),
    ],
)
def test_braces_that_are_only_text_are_escaped(wikitext, wanted):
    assert expanded(wikitext, PAGES) == wanted.replace("{", "&#123;").replace("}", "&#125;")


def test_nothing_that_a_call_gives_can_hide_the_rest_of_the_page():
    assert expanded("{{#if:1|<}}!-- a {{#if:1|<}}includeonly>") == "&lt;!-- a &lt;includeonly>"


def test_no_call_comes_out_of_text_that_only_looks_like_one():
    pieces = ["{{E|", "{{#if:1|", "}}", "{", "}", "{{!}}", "|", "{{(}}", "{{)}}", "-", "a", "[[", "]]", "\n"]
    expander, rng = expander_of(PAGES | {"Template:(": "{", "Template:)": "}"}), random.Random(1)
    for _ in range(1000):
        expander.start_page(expander.wiki.page)
        text = expander.expand("".join(rng.choices(pieces, k=12)), False).text
        assert not any(isinstance(node, Braces) for node in parse(text + text, False)), text


@pytest.mark.parametrize(
    ("wikitext", "wanted"),
    [
        ("{{gone| {{E|a}} |k = [[b|c]]=d}}", "{{Gone| a |k = [[b|c]]=d}}"),
        ("{{Gone|{{E|1=a{{!}}b=c}}|{{E}}}}", "{{Gone|a{{!}}b{{=}}c|&#123;&#123;&#123;1&#125;&#125;&#125;}}"),
        ("{{#if:{{Gone}}|{{uc:a{{Gone|{{Lost|<ref>|</ref>}}}}}}}}", "A{{Gone|{{Lost|<ref>|</ref>}}}}"),
        ("{{:Gone}}{{R3|a}}", "{{:Gone}}{{R3|a}}"),
    ],
)
def test_a_missing_template_stays_a_call_with_expanded_arguments(wikitext, wanted):
    expansion = expander_of(PAGES).expand(wikitext, False)
    assert (expansion.text, expansion.failures) == (wanted, ())


def test_a_users_rule_comes_before_the_template_under_any_of_its_names():
    assert expanded("{{a|{{E|x}}}} {{R1|y}}", PAGES, rules=Rules(overridden=("A",))) == "{{A|x}} {{A|y}}"


def test_a_built_in_rule_serves_only_when_the_template_fails():
    expander = expander_of(PAGES, rules=Rules(served=("A", "Broken", "Careful")))
    expansion = expander.expand("{{A|a}} {{E|{{Broken|b}}}} {{Careful}}", False)
    assert (expansion.text, expansion.failures) == ("(a;d;) {{Broken|b}} none", ())


@pytest.mark.parametrize(
    ("wikitext", "before", "failure"),
    [
        ("{{Broken|a}}", "a is ", ("Template:Broken", "Division by zero.")),
        ("{{Loop}}", "x", ("Template:Loop", "template loop")),
        ("a{{#time:Y|the rains}}", "a", ("#time", "invalid time")),
    ],
)
def test_a_failure_stands_in_its_place_and_is_listed(wikitext, before, failure):
    expander = expander_of(PAGES)
    for _ in range(2):
        expansion = expander.expand(wikitext, False)
        assert expansion.text.startswith(f'{before}<strong class="error">')
        assert expansion.failures == (failure,)


def test_an_unknown_function_gives_nothing_and_is_a_failure():
    expansion = expander_of().expand("a{{#ask:[[b]]|c}}d", False)
    assert (expansion.text, expansion.failures) == ("ad", (("#ask", "unknown function #ask"),))


def test_an_argument_is_expanded_once_and_only_if_it_is_used():
    pages = {"Template:Twice": "{{{1}}}{{{1}}}"}
    count = "{{#vardefineecho:n|{{#expr:{{#var:n|0}}+1}}}}"
    assert expanded("{{Twice|" + count + "|" + count + "}}{{#var:n}}", pages) == "111"


def random_wikitext(rng, depth):
    """Parameters, branches and calls. Each `?` may become what keeps a name from being known beforehand."""

    def inner():
        return random_wikitext(rng, depth - 1)

    def piece():
        name, blank = rng.choice("123"), rng.choice(["", "", " "])
        shapes = [
            lambda: rng.choice(["", " ", "a", "* b", " c "]),
            lambda: "{{{?" + name + rng.choice(["", "|", "|", "| ", "|d"]) + "}}}",
            lambda: "{{{?" + name + "|" + inner() + " }}}",
            lambda: "{{?#if:" + blank + "{{{?" + name + "|}}}" + blank + "|" + inner() + " }}",
            lambda: "{{?#if:" + inner() + "|" + inner() + "|" + inner() + " }}",
            lambda: "{{?A|" + inner() + "|x=" + inner() + blank + "|" + inner() + " }}",
        ]
        return rng.choice(shapes if depth else shapes[:2])()

    return "".join(piece() for _ in range(rng.randint(1, 2)))


def test_short_cuts_for_known_names_give_what_computed_names_do():
    rng, results = random.Random(1), set()
    for _ in range(600):
        body = random_wikitext(rng, 3)
        call = "{{T|" + "|".join(rng.choices(["", " ", "v", "{{E|}}", "{{E|w}}"], k=rng.randrange(4))) + "}}"
        known, computed = (
            expanded(call, PAGES | {"Template:T": body.replace("?", each)}) for each in ("", "{{{z|}}}")
        )
        assert known == computed, (body, call)
        results.add(known)
    assert len(results) > 200


def test_what_a_call_read_is_told_again_when_it_comes_from_the_cache():
    expander = expander_of(PAGES | {"Template:Asks": "{{R1|{{#ifexist:Lake}}{{CURRENTYEAR}}}}{{Gone}}"})
    keys = {name: expander.wiki.title(name, 10).key for name in ("Asks", "R1", "A", "Gone", ":Lake")}
    lake = keys.pop(":Lake")
    for wikitext in ("{{Asks}}", "{{Asks}}", "{{ Asks }}"):
        reads = expander.expand(wikitext, False).reads
        assert (reads.sources, lake in reads.existence) == (set(keys.values()), True)
        assert (reads.now, reads.title) == (True, False)
    assert not expander.expand("{{E|a}}", False).reads.now


def test_no_page_gets_the_title_or_variables_of_another_but_each_gets_its_tags():
    expander = expander_of(PAGES | {"Template:Count": "{{#vardefineecho:n|{{#var:n}}i}}"})
    texts = []
    for title in ("One", "Two"):
        expander.start_page(expander.wiki.title(title))
        texts += [
            expander.expand(f"{{{{{name}}}}}", False).text for name in ("Here", "Count", "Count", "Note")
        ]
    assert texts == ["One", "i", "ii", "<ref>{{{1}}}</ref>", "Two", "i", "ii", "<ref>{{{1}}}</ref>"]


def test_a_probe_has_every_parameter_and_leaves_the_page_alone():
    pages = {"Template:Box": "{{#vardefine:v|probe}}{{#if:{{{born|}}}|[[{{{born}}}]]}} {{{7|none}}}"}
    expander = expander_of(pages)
    expander.expand("{{#vardefine:v|page}}", False)
    assert expander.probe(expander.wiki.title("Template:Box")).text == "[[Qzprobe]] Qzprobe"
    assert expander.expand("{{#var:v}} {{PAGENAME}}", False).text == "page Probe"


def test_the_calls_in_tabs_are_expanded():
    assert expanded("<tabber>a={{E|b}}|-|c=d</tabber>", PAGES) == "<tabber>a=b|-|c=d</tabber>"


def test_a_portable_infobox_becomes_a_box_of_the_arguments_that_it_shows():
    layout = (
        '<infobox><title source="name"><default>{{PAGENAME}}</default></title><image source="photo"/>'
        '<data source="home"><label>Home</label><format>[[{{{home}}}]]</format></data>'
        '<data source="kin"/><data source="age"/></infobox>'
    )
    text = expanded("{{Hero|home=Oban|kin=[[Ines]]|photo=a.png|other=[[b]]}}", {"Template:Hero": layout})
    assert text == '<div class="infobox"><div>Probe</div><div>[[Oban]]</div><div>[[Ines]]</div></div>'


def test_a_flat_call_is_split_as_the_whole_parser_would():
    expander, rng = expander_of(PAGES), random.Random(4)
    for _ in range(300):
        call = "{{A|" + "".join(rng.choices(["|", "=", "x", "1", " ", "\n", "]]", "-"], k=8)) + "}}"
        assert expander.expand(call, False).text == expander.expand(call + "<!---->", False).text, call


def test_a_result_that_read_the_namespace_holds_only_there():
    module = "return {f = function() return mw.title.getCurrentTitle().nsText end}"
    expander = expander_of({"Template:In": "{{NAMESPACENUMBER}}{{#invoke:M|f}}", "Module:M": module})
    texts = []
    for title in ("One", "Help:One", "Help:Two", "Two"):
        expander.start_page(expander.wiki.title(title))
        texts.append(expander.expand("{{In}}", False).text)
    assert texts == ["0", "12Help", "12Help", "0"]


def test_a_plain_call_is_split_as_the_parser_would():
    def joined(nodes):
        return nodes and "".join(nodes)

    rng = random.Random(5)
    pieces = [*"||=[]a\n-<", "[[", "]]", "[[a|b=c]]", "<br>", "<ref>", "</ref>", "<noinclude>"]
    flat = 0
    for _ in range(5000):
        text = "{{a" + "".join(rng.choices(pieces, k=rng.randrange(8))) + "}}"
        if len(nodes := parse(text, False)) == 1 and not isinstance(nodes[0], str):
            [slow] = filter(None, parse(f"{text}<!---->", False))
            quick, slow = (
                [(joined(name), joined(value)) for name, value in each.parts] for each in (*nodes, slow)
            )
            assert quick == slow, text
            flat += 1
    assert flat > 1000
