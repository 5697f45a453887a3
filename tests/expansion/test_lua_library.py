"""The `mw` library. The values in the tables are those of MediaWiki 1.39."""

import pytest

from support.modules import run, values

PAGES = {
    "Tarn": "A hill lake.",
    "Mere": "#REDIRECT [[Tarn]]",
    "Template:Echo": "({{{1|}}};{{{k|}}})",
    "Module:Data": "return { 1, 2, a = { b = 'c' } }",
}

STRINGS = [
    ("mw.ustring.sub('añb', -2, -2), mw.ustring.len('añb'), mw.ustring.len('a\\255')", "ñ ; 3 ; nil"),
    ("mw.ustring.codepoint('añ😀', 1, -1)", "97 ; 241 ; 128512"),
    ("mw.ustring.char(97, 241), mw.ustring.upper('ßé'), #mw.ustring.toNFD('é')", "añ ; SSÉ ; 3"),
    ("mw.ustring.byteoffset('añb', 3), mw.ustring.byteoffset('añb', 0, 3)", "4 ; 2"),
    ("mw.text.trim(' a b\\n'), mw.text.trim('xxaxx', 'x')", "a b ; a"),
    ("unpack(mw.text.split('a, é,,', ',%s*'))", "a ; é ;  ; "),
    ("unpack(mw.text.split('aé', ''))", "a ; é"),
    (
        "mw.text.encode('<é&\\''), mw.text.decode('&amp;lt;&#x41;&eacute;')",
        "&lt;é&amp;&#039; ; &lt;A&eacute;",
    ),
    ("mw.text.decode('&eacute;', true), mw.text.listToText{ 1, 2, 3 }", "é ; 1, 2 and 3"),
    ("mw.text.nowiki('#[a]\\n* __b://')", "&#35;&#91;a&#93;\n&#42; _&#95;b&#58;//"),
    ("mw.text.truncate('foobarbaz', -5), mw.text.truncate('foobarbaz', 8)", "...arbaz ; foobarbaz"),
    ("mw.text.tag('b', { x = '\"' }, false)", '<b x="&quot;" />'),
    ("mw.text.jsonEncode{ 1.5, 'é\"', true, {}, { a = 1 } }", '[1.5,"é\\"",true,[],{"a":1}]'),
    ("mw.text.jsonDecode('{\"5\":[1,null,3,]}', mw.text.JSON_TRY_FIXING)[5][3]", "3"),
    ("mw.html.create('p'):addClass('a'):addClass('b'):tag('br'):done()", '<p class="a b"><br /></p>'),
    ("mw.html.create('b'):attr('t', '<'):css('c', 'd;'):wikitext(1)", '<b t="&lt;" style="c:d\\3B ">1</b>'),
    (
        "mw.uri.encode('a b/é'), mw.uri.encode('a b/é', 'WIKI'), mw.uri.decode('a+%41')",
        "a+b%2F%C3%A9 ; a_b/%C3%A9 ; a A",
    ),
    ("mw.uri.new('//u:p@h:80/a?x=1#f').authority, mw.uri.new('/a'):extend{ b = 2 }", "u:p@h:80 ; /a?b=2"),
    ("mw.hash.hashValue('crc32b', 'a'), require('bit32').bxor(5, 1)", "e8b7be43 ; 4"),
    ("require('bit32').arshift(-16, 2), require('bit32').extract(0xABCD, 4, 8)", "4294967292 ; 188"),
    (
        "os.time{ year = 1900, month = 14, day = -3 }, os.date('%Y-%m-%d %a', 86400)",
        "-2175076800 ; 1970-01-02 Fri",
    ),
]

WIKI = [
    ("mw.title.new('user talk:a_b/c#d').fullText, mw.title.new('a[')", "User talk:A b/c#d ; nil"),
    ("mw.title.new('User talk:a/b/c').basePageTitle, mw.title.new('a/b').isSubpage", "User talk:A/b ; false"),
    ("mw.title.new('Talk:a').subjectPageTitle, mw.title.makeTitle(10, 'Help:a')", "A ; Template:Help:a"),
    ("mw.title.new('Tarn'):getContent(), mw.title.new('Nope').exists", "A hill lake. ; false"),
    ("mw.title.new('Mere').redirectTarget, mw.title.new('a') == mw.title.new('A')", "Tarn ; true"),
    ("mw.clone(mw.site).talkNamespaces[1].subject.id, mw.site.nothing", "0 ; nil"),
    ("mw.site.namespaces.Image.id, mw.site.namespaces[10].talk.name", "6 ; Template talk"),
    (
        "mw.getContentLanguage():formatNum(-1234.5), mw.getLanguage('de'):formatNum(1e6)",
        "−1,234.5 ; 1.000.000",
    ),
    ("mw.getLanguage('de'):formatDate('j. F Y', '2001-03-04')", "4. März 2001"),
    (
        "mw.getContentLanguage():formatDuration(3660), mw.getLanguage('ar'):getDir()",
        "1 hour and 1 minute ; rtl",
    ),
    ("mw.getLanguage('ru'):plural(3, 'a', 'b', 'c'), mw.language.fetchLanguageName('de')", "b ; Deutsch"),
    ("mw.message.new('parentheses', 'x'), mw.message.new('zzz'):exists()", "(x) ; false"),
    ("mw.message.newRawMessage('$1 $2'):numParams(1234):plain()", "1,234 $2"),
    ("mw.loadData('Module:Data').a.b, #mw.loadData('Module:Data')", "c ; 0"),
    ("(pcall(function() mw.loadData('Module:Data').a.b = 1 end))", "false"),
    ("require('Module:Data') == require('Module:Data'), mw.clone{ { 1 } }[1][1]", "true ; 1"),
    ("require('strict') and (pcall(function() return undeclared end))", "false"),
]

FRAMES = [
    ("frame.args[1], frame.args['2'], frame.args.k, frame.args[3], #frame.args", " a  ; b ; v ; nil ; 0"),
    ("frame:getParent():getTitle(), frame:getParent():getParent()", "Probe ; nil"),
    ("frame:expandTemplate{ title = 'Echo', args = { ' a ', k = ' b|c ' } }", "( a ;b|c)"),
    ("frame:expandTemplate{ title = 'Echo', args = mw.text.split(('a'):rep(5000), '') }", "(a;)"),
    ("(pcall(frame.getTitle)), frame:newChild{}:getParent() == frame", "false ; true"),
    ("(pcall(frame.expandTemplate, frame, { title = 'Nope' }))", "false"),
    ("frame:callParserFunction('#if', '', 'a', 'b'), frame:callParserFunction('lc:A')", "b ; a"),
    ("frame:extensionTag{ name = 'ref', content = 'b', args = { name = 'c' } }", '<ref name="c">b</ref>'),
    ("frame:newChild{ args = { 'x' } }:preprocess('{{{1}}}'), frame:preprocess('{{{k}}}')", "x ; v"),
    ("mw.text.killMarkers(frame:preprocess('a<nowiki>b</nowiki>c'))", "ac"),
]


@pytest.mark.parametrize(("expressions", "expected"), STRINGS + WIKI + FRAMES)
def test_the_library_answers_as_mediawiki_does(expressions, expected):
    assert values(expressions, PAGES, call="{{#invoke:M|f| a |b|k= v }}") == expected


def test_arguments_are_expanded_only_when_read_and_keep_their_kind_of_key():
    result = run("return frame.args[1]", PAGES, "{{#invoke:M|f|{{Echo|a}}|{{#invoke:Missing|f}}}}")
    assert (result.text, len(result.reads.sources)) == ("(a;)", 2)
    body = """
        local keys = {}
        for key in pairs(frame.args) do keys[#keys + 1] = type(key) .. key end
        table.sort(keys)
        return unpack(keys)
    """
    assert run(body, call="{{#invoke:M|f|a|03=c}}").text == "number1string03"


def test_loaded_lists_are_walked_with_their_false_items_and_what_a_call_has_put_in():
    body = """
        local list, texts = mw.loadData('Module:D'), {}
        for _, item in ipairs(list) do texts[#texts + 1] = item and tostring(item == list[3]) or 'no' end
        table.insert(list, 'x')
        return table.concat(texts, ' '), ' ', select(2, ipairs(list)(list, 0))
    """
    assert run(body, {"Module:D": "return { 1, false, {} }"}).text == "false no true x"


def test_the_time_is_that_of_the_wiki():
    result = run("return os.date('%Y-%m-%d %H:%M '), os.time()")
    assert (result.text, result.reads.now) == ("2024-03-05 14:07 1709647629", True)
    assert not run("return os.date('%Y', 0)").reads.now


def test_json_pages_and_the_messages_of_the_wiki_are_read():
    pages = {"Module:D.json": '{"a": [5, 6]}', "MediaWiki:Greeting": "Hello, $1"}
    found = values("mw.loadJsonData('Module:D.json').a[2], mw.message.new('greeting', 'you')", pages)
    assert found == "6 ; Hello, you"


def test_prefixes_of_other_wikis_are_listed():
    assert values("mw.site.interwikiMap().de.prefix, mw.site.interwikiMap().talk") == "de ; nil"


def test_wikidata_and_commons_are_absent():
    asked = "mw.wikibase.getEntity(), #mw.wikibase.getBestStatements('Q1', 'P1'), mw.ext.data.get('A.tab')"
    assert values(asked) == "nil ; 0 ; false"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("return {", "Module:M:1: unexpected symbol near '<eof>'"),
        ("return 5", "the module returned a number value, not a table"),
        ("return {}", 'the function "f" does not exist'),
        ("\nerror('no')", "Module:M:2: no"),
        ("error({})", "unknown error"),
        ("require('Module:M')", "Module:M:1: loop or previous error loading module 'Module:M'"),
        ("mw.loadData('Module:Code')", "data for mw.loadData contains unsupported data type 'function'"),
    ],
)
def test_a_failure_names_its_module_and_cause(source, cause):
    result = run("", {"Module:M": source, "Module:Code": "return { type }"})
    assert result.failures == (("Module:M", cause),)
