"""Our pattern matching, against that of Lua itself."""

import random

import pytest
from lupa.lua51 import LuaRuntime

from support.modules import run, values

CLASSES = ["a", "b", "z", ".", ".", "%a", "%s", "%S", "%p", "[az]", "[^z]", "[^a ]", "[b-z]", "%(", "[]a-]"]
OTHERS = ["%b()", "%bzb", "%f[%a]", "%f[%Z]", "%f[^z]", "%1", "()"]

EVERY_SEARCH = """
    local function shown(ok, ...)
        local texts = { ... }
        for index = 1, select('#', ...) do texts[index] = tostring(texts[index]) end
        return ok and table.concat(texts, ',') or 'error'
    end
    local function all(text, pattern)
        local found = {}
        for first, second in S.gmatch(text, pattern) do found[#found + 1] = shown(true, first, second) end
        return table.concat(found, '/')
    end
    local lines = {}
    for _, case in ipairs(CASES) do
        local text, pattern, init = case[1], case[2], case[3]
        lines[#lines + 1] = table.concat({
            shown(pcall(S.find, text, pattern, init)), shown(pcall(S.match, text, pattern)),
            shown(pcall(S.gsub, text, pattern, '+%1%0')), shown(pcall(all, text, pattern)),
            shown(pcall(S.gsub, text, pattern, function(x) return x ~= 'a' and '=' end, 2)),
        }, '|')
    end
    return table.concat(lines, '\\n')
"""


def searches(seed, count, tail):
    chance = random.Random(seed)

    def item():
        if chance.random() < 0.2:
            return chance.choice(OTHERS)
        repeated = chance.choice(CLASSES) + chance.choice(["", "", "*", "+", "-", "?"])
        return f"({repeated})" if chance.random() < 0.3 else repeated

    cases = []
    for _ in range(count):
        items = "".join(item() for _ in range(chance.randint(1, 3 if tail else 5)))
        pattern = chance.choice(["", "", "^"]) + items + chance.choice(["", "", "$"])
        text = "".join(chance.choices("aabzz ()", k=chance.randint(0, 10)))
        # On a long text, a search with many repeats is meant to run out of work.
        if not tail or sum(map(pattern.count, "*+-")) < 2:
            cases.append(f"{{ '{text}{tail}', '{pattern}', {chance.randint(-4, 6)} }}")
    return ", ".join(cases)


def by_lua(cases):
    return LuaRuntime().execute(f"local S, CASES = string, {{ {cases} }} {EVERY_SEARCH}").split("\n")


@pytest.mark.parametrize(("library", "letter"), [("string", "z"), ("mw.ustring", "z"), ("mw.ustring", "ž")])
def test_searches_give_what_lua_gives(library, letter):
    cases = searches(1, 1000, "")
    ours = f"local S, CASES = {library}, {{ {cases.replace('z', letter)} }} {EVERY_SEARCH}"
    assert run(ours).text.replace(letter, "z").split("\n") == by_lua(cases)


def test_searches_in_long_texts_give_what_lua_gives():
    for seed in range(4):
        cases = searches(seed, 8, "(ab) z" * 340)
        assert run(f"local S, CASES = string, {{ {cases} }} {EVERY_SEARCH}").text.split("\n") == by_lua(cases)


def test_a_long_text_is_searched_alike_with_and_without_the_words_of_the_pattern():
    patterns = ["@@ *[Uu]se dmy *[|}]", "(use) (dmy)", "us(e d)my?", "use dmx?y", "%f[u]use%sdmy", "use dmy("]
    texts = ["@@a@@ " * 400 + each for each in ("@@ use dmy|x@@", "@@use dm@@", "")]
    cases = ", ".join(f"{{ '{text}', '{pattern}', 1 }}" for text in texts for pattern in patterns)
    assert run(f"local S, CASES = string, {{ {cases} }} {EVERY_SEARCH}").text.split("\n") == by_lua(cases)


@pytest.mark.parametrize(("library", "letter"), [("string", "z"), ("mw.ustring", "ž")])
def test_long_texts_are_trimmed_as_lua_trims_them(library, letter):
    patterns = ["^%s*(.-)%s*$", "^(.-)([z ]*)$", "a(.-)()z*$", ".-[^a]*$", "^z*.-(%s*)$"]
    texts = [
        start + middle * 300 + end for start in ("", " z") for middle in ("a z", "z") for end in ("", "z  ")
    ]
    cases = ", ".join(f"{{ '{text}', '{pattern}', 2 }}" for text in texts for pattern in patterns)
    ours = f"local S, CASES = {library}, {{ {cases.replace('z', letter)} }} {EVERY_SEARCH}"
    assert run(ours).text.replace(letter, "z").split("\n") == by_lua(cases)


def test_common_searches_of_a_whole_page_are_affordable():
    page = "('Some words, <ref>é</ref> and {{a|{{b}}}}. '):rep(5000)"
    counts = [
        f"select(2, ({page}):gsub('{each}', ''))" for each in ("<ref.->.-</ref>", "%b{}", "^%s*(.-)%s*$")
    ]
    assert values(", ".join(counts)) == "5000 ; 5000 ; 1"


@pytest.mark.parametrize(
    ("expressions", "expected"),
    [
        ("('abc'):find('x['), ('a)'):find('a)')", "nil ; 1 ; 2"),
        ("pcall(string.find, 'abc', 'a[')", "false ; malformed pattern (missing ']')"),
        ("mw.ustring.gsub('$+<|!é«', '%p', '')", "$+<|é ; 2"),
        ("mw.ustring.gsub('$+!', '%p', '')", "$+ ; 1"),
        ("mw.ustring.gsub('a\\194\\160b\\226\\128\\131c', '%s', '_')", "a_b_c ; 2"),
        ("mw.ustring.gsub('a٣²', '%d', '.')", "a.² ; 1"),
        ("mw.ustring.gsub('aéc', 'é', '%x%%%')", "a%x%%c ; 1"),
        ("mw.ustring.match('«a«b»c»d', '%b«»')", "«a«b»c»"),
        ("(pcall(mw.ustring.match, 'a\\255', 'a'))", "false"),
    ],
)
def test_corners(expressions, expected):
    assert values(expressions) == expected
