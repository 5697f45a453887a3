"""A title that is put in late must give what one that is there from the start does."""

import pytest

from archive_scanners.mediawiki.expansion.functions import FUNCTIONS
from support.wikis import expander_of

TITLES = ["Oban", "Help:Q/é & 'r'", "*1 = 2;", "12"]
#: Each variable beside a call that gives its text at once.
SPELLINGS = [
    ("{{PAGENAME}}", "{{PAGENAME:{{FULLPAGENAME}}}}"),
    ("{{FULLPAGENAME}}", "{{FULLPAGENAME:{{FULLPAGENAME}}}}"),
    ("{{NAMESPACE}}:{{PAGENAME}}", "{{NAMESPACE}}:{{PAGENAME:{{FULLPAGENAME}}}}"),
]
PAGES = {
    "Oban": "Text",
    "Template:Oban": "named",
    "Template:Look": "{{{Oban|none}}} {{{{{{1}}}|none}}} {{#ifeq:{{{1}}}|Oban|same}} {{uc:{{{1}}}}}",
    "Template:Invoke": "{{#invoke:Look|main|{{{1}}}}}",
    "Template:Here": "{{PAGENAME}}",
    "Module:Look": """return { main = function (frame)
        local texts = { frame.args[1], frame:getParent().args[1], frame:preprocess('{{PAGENAME}}') }
        for _, value in pairs(frame.args) do table.insert(texts, value) end
        table.insert(texts, frame:expandTemplate{ title = 'Here' })
        table.insert(texts, frame:callParserFunction('#if', 'x', frame.args[1]))
        return mw.ustring.upper(table.concat(texts, ','))
    end }""",
}
SHAPES = [
    "{{ @ }}",
    "{{Look|@|Oban=found}}",
    "{{Look|1=x|@=found}}",
    "{{Invoke|1=@}}",
    "{{Missing|1=@|@=x}}",
    "{{#switch:Oban|@=same|other}}",
    "{{#tag:ref|@|name=@}}",
    "{{uc:{{#if:@|@}}}}",
    "{{msgnw:#switch:a|a=@}}",
    "<poem>@</poem>",
    "{{#if:x|" + "@ " * 40 + "}}",
    *(f"{{{{{name}:{arguments}}}}}" for name in FUNCTIONS for arguments in ("@", "@|@|@", "Oban|@|2|@")),
]


@pytest.mark.parametrize(("late", "early"), SPELLINGS)
def test_whatever_looks_at_the_title_sees_that_of_its_own_page(late, early):
    expander = expander_of(PAGES)
    for title in TITLES:
        for shape in SHAPES:
            texts = []
            for spelling in (late, early):
                expander.start_page(expander.wiki.title(title))
                texts.append(expander.expand(shape.replace("@", spelling), False).text)
            assert texts[0] == texts[1], (title, shape)
            assert "qztitle" not in texts[0].lower()


def test_a_result_that_only_passes_the_title_on_serves_other_pages():
    stub = "[{{fullurl:{{FULLPAGENAME}}|action=edit}} Add to {{PAGENAME}}]"
    expander = expander_of({"Template:Stub": stub}, title="Isle of Mull")
    first = expander.expand("{{Stub}}", False)
    expander.start_page(expander.wiki.title("Help:Å's"))
    second = expander.expand("{{Stub}}", False)
    assert (
        first.text
        == "[https://en.wikipedia.org/w/index.php?title=Isle_of_Mull&action=edit Add to Isle of Mull]"
    )
    assert (
        second.text
        == "[https://en.wikipedia.org/w/index.php?title=Help:%C3%85%27s&action=edit Add to Å&#39;s]"
    )
    assert second.reads is first.reads
