"""Modules are other people's code: what they cannot reach, and the bounds on what they do."""

import pytest
from lupa.lua51 import LuaRuntime

from archive_scanners.mediawiki.expansion import transclusion
from archive_scanners.mediawiki.expansion.lua import runtime, scripts
from archive_scanners.mediawiki.expansion.lua.varargs import with_safe_varargs
from archive_scanners.mediawiki.expansion.wiki import NO_PAGE
from support.modules import CALL, module, run, values
from support.wikis import expander_of

WORK, MEMORY, DEPTH = "too much work", "too much memory", "nested too deeply"
GIVEN_UP = "given up, since it keeps running away"


@pytest.fixture
def small_limits(monkeypatch):
    """The clock is out of reach here, so only counts can end a call."""
    limits = {
        "CALL_UNITS": 40_000,
        "STALL_SECONDS": 1e9,
        "MEMORY": 4 << 20,
        "CACHE": 2 << 20,
        "HEAP": 32 << 20,
    }
    for name, value in limits.items():
        monkeypatch.setattr(runtime, name, value)


def on_new_page(expander, call=CALL, title="Probe"):
    """The text of a call, its causes of failure, and the work that it was charged."""
    expander.start_page(expander.wiki.title(title))
    budget = expander._engine.budget
    left = budget.left
    result = expander.expand(call, False)
    return result.text, [cause for _, cause in result.failures], left - budget.left


@pytest.mark.parametrize(
    "names",
    [
        "io, python, dofile, loadfile, load, loadstring, getfenv, setfenv, coroutine, collectgarbage, gcinfo",
        "newproxy, module, print, os.getenv, os.execute, os.remove, os.exit, os.tmpname, os.setlocale",
        "package.loadlib, package.path, string.dump, ('').dump, getmetatable(''), debug.sethook",
    ],
)
def test_nothing_leads_out(names):
    assert set(values(names).split(" ; ")) == {"nil"}


@pytest.mark.parametrize(
    "name", ["io", "python", "coroutine", "lupa", "../sandbox/meter", "mw.frames", "Page"]
)
def test_only_modules_and_the_library_can_be_required(name):
    assert values(f"pcall(require, '{name}')", {"Page": "return 1"}) == f"false ; module '{name}' not found"


def test_bytecode_is_not_run():
    assert run("", {"Module:M": "\x1bLuaQ"}).failures == (("Module:M", "Module:M:1: unexpected symbol"),)


def test_no_python_object_is_reachable_or_comes_back_whatever_the_arguments():
    body = """
        local seen, functions, kinds = {}, {}, {}
        local function visit(value, collects)
            kinds[type(value)] = true
            if value ~= value or value == nil or seen[value] then return end
            seen[value] = true
            if type(value) == 'function' and collects then functions[#functions + 1] = value end
            if type(value) ~= 'table' then return end
            for key, item in next, value do visit(key, collects) visit(item, collects) end
            visit(getmetatable(value), collects)
        end
        local title, language = mw.title.new('A'), mw.getContentLanguage()
        visit({ _G, frame, title, language, mw.text, mw.ustring, mw.uri, mw.site, mw.hash, mw.message, mw.ext,
            mw.title, mw.language, mw.wikibase }, true)
        for _, each in ipairs(functions) do
            for _, first in ipairs{ 'en', -1, {}, type, frame, title, language } do
                for _, second in ipairs{ '\\255', 0 / 0, { {} }, true } do
                    if each ~= setmetatable and each ~= package.seeall and each ~= rawset then
                        visit({ pcall(each, first, second, second) })
                    end
                end
            end
        end
        return #functions > 200, kinds.userdata or kinds.thread or false
    """
    assert run(body).text == "truefalse"


def test_an_exception_of_python_passes_every_pcall():
    expander = expander_of({"Module:M": module("pcall(require, 'Module:N') return 'went on'")})
    find = expander.wiki._pages.find

    def interrupted(key):
        if key == expander.wiki.title("Module:N").key:
            raise KeyboardInterrupt
        return find(key)

    expander.wiki._pages.find = interrupted
    with pytest.raises(KeyboardInterrupt):
        expander.expand(CALL, False)


@pytest.mark.parametrize(
    "place",
    [
        "_G",
        "string",
        "table",
        "math",
        "os",
        "mw",
        "mw.ustring",
        "mw.site.namespaces[6].aliases",
        "mw.language.fetchLanguageNames()",
        "package.loaded",
        "require('libraryUtil')",
        "require('Module:Data')",
        "mw.loadData('Module:Data').inner",
        "getmetatable(mw.loadData('Module:Data'))",
        "getmetatable(mw.html.create()).__index",
        "getmetatable(mw.title.new('A'))",
        "select(2, pairs(mw.title.new('A')))",
        "getmetatable(mw.uri.new())",
        "getmetatable(mw.message.new('a')).__index",
        "getmetatable(mw.getContentLanguage()).__index",
        "getmetatable(mw)",
        "getmetatable(mw.site)",
        "getmetatable(frame.args)",
        "frame",
        "package.loaders",
        "mw.site.stats",
        "mw.site.interwikiMap().de",
        "mw.ext.data",
        "mw.wikibase",
        "require('bit32')",
    ],
)
def test_no_state_passes_from_call_to_call(place):
    body = f"local t = {place} local before = t.left rawset(t, 'left', 1) return tostring(before)"
    call = "{{#invoke:M|f|1}} {{#invoke:M|f|2}}"
    assert run(body, {"Module:Data": "return { inner = {} }"}, call).text == "nil nil"


def test_a_call_finds_its_own_state_again_after_a_call_inside_it():
    body = """
        local title, box = mw.title.new('A'), mw.html.create('b')
        title.fragment = frame.args[1]
        package.loaded.mine = frame.args[1]
        local first = math.random(1e6)
        local inner = frame.args[1] == 'outer' and frame:preprocess('{{#invoke:M|f|inner}}') or '-'
        box:tag('i'):wikitext(title.fullText, ' ', require('mine'), ' ', mw.getCurrentFrame().args[1])
        return box, inner, first ~= math.random(1e6)
    """
    inner = "<b><i>A#inner inner inner</i></b>-true"
    assert run(body, call="{{#invoke:M|f|outer}}").text == f"<b><i>A#outer outer outer</i></b>{inner}true"


def test_a_module_that_invokes_itself_while_loading_keeps_its_own_globals():
    source = """
        local frame = mw.getCurrentFrame()
        name = frame.args[1]
        local inner = name == 'outer' and frame:preprocess('{{#invoke:M|f|inner}}') or ''
        return { f = function() return name, inner end }
    """
    assert run("", {"Module:M": source}, "{{#invoke:M|f|outer}}").text == "outerinner"


def test_results_and_charges_depend_on_no_cache_and_no_address():
    body = """
        local sum = 0
        for _, n in ipairs(mw.loadData('Module:Data')) do sum = sum + n end
        local text = mw.ustring.gsub(('žluť '):rep(200), '%f[%a]%l', mw.ustring.upper)
        local asked = mw.title.new('a').text .. mw.ustring.lower('Ž') .. frame:expandTemplate{ title = 'T' }
        asked = asked .. tostring(mw.html.create('br'):attr('id', 1)) .. mw.site.namespaces.Talk.id
        return asked, sum, #text, math.random(1e6), os.clock(), tostring({}), tostring(type), mw.site.siteName
    """
    data = "local t = {} for i = 1, 5000 do t[i] = ('%d'):format(i):match('^%d') + 0 end return t"
    expander = expander_of({"Module:M": module(body), "Module:Data": data, "Template:T": "{{lc:T}}"})
    cold, warm = (on_new_page(expander, f"{{{{#invoke:M|f|{n}}}}}") for n in (1, 2))
    assert cold == warm
    assert cold[0].endswith("tablefunctionProject")


def test_a_template_that_a_module_expands_again_is_still_read_and_still_no_loop():
    body = "return frame:expandTemplate{ title = 'T', args = { 'x' } }"
    pages = {
        "Module:M": module(body),
        "Template:T": "{{#ifeq:{{{1}}}|x|{{U}}|{{#invoke:M|f}}}}",
        "Template:U": "u",
    }
    pages["Template:Outer"] = CALL
    expander = expander_of(pages)
    for number in (1, 2):
        result = expander.expand(f"{{{{Outer|{number}}}}}", False)
        assert (result.text, result.reads.sources) == ("u", {expander.wiki.title(name).key for name in pages})
    assert expander.expand("{{T|y}}", False).failures == (("Template:T", "template loop"),)


def test_cached_modules_and_data_still_count_as_read():
    pages = {
        "Module:M": module("return mw.loadData('Module:Data').exists"),
        "Module:Data": "require('Module:Part') return { exists = mw.title.new('Tarn').exists }",
        "Module:Part": "",
    }
    expander = expander_of(pages)
    for call in ("{{#invoke:M|f|1}}", "{{#invoke:M|f|2}}"):
        reads = expander.expand(call, False).reads
        assert reads.sources == {expander.wiki.title(name).key for name in pages}
        assert expander.wiki.title("Tarn").key in reads.existence


@pytest.mark.parametrize(
    "source", ["mw.title.getCurrentTitle().text", "mw.getCurrentFrame():preprocess('{{PAGENAME}}')"]
)
def test_data_that_reads_the_page_is_loaded_for_each(source):
    pages = {"Module:M": module("return mw.loadData('Module:D')[1]"), "Module:D": f"return {{ {source} }}"}
    expander = expander_of(pages)
    assert [on_new_page(expander, title=title)[0] for title in "ABA"] == list("ABA")


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("while true do end", WORK),
        ("while true do pcall(function() while true do end end) end", WORK),
        ("local function spin() while true do end end while true do xpcall(spin, spin) end", WORK),
        ("return setmetatable({}, { __tostring = function() while true do end end })", WORK),
        ("pcall(mw.loadData, 'Module:Spin')", WORK),
        ("('a'):rep(40):find(('a*'):rep(20) .. '[bc]')", WORK),
        ("('a'):rep(40):match(('a?'):rep(40) .. ('a'):rep(40))", WORK),
        ("pcall(mw.ustring.gsub, ('é'):rep(5000), '.-.-.-[xy]', '')", WORK),
        ("for _ in ('('):rep(1e5):gmatch('%b()') do end", WORK),
        ("('a'):rep(1e6):find(('a'):rep(5e5) .. 'b', 1, true)", WORK),
        ("for i = 1, 1e9 do string.find('a', '[%a' .. i .. ']+x') end", WORK),
        ("table.insert({}, -2 ^ 31 + 1, 1)", WORK),
        ("local t = { ('x'):rep(999):byte(1, -1) } while true do table.sort(t) end", WORK),
        ("local s = ('é'):rep(1e5) while true do mw.ustring.upper(s) end", WORK),
        ("pcall(string.rep, 'x', 1e10)", MEMORY),
        ("pcall(function() local s = 'x' while true do s = s .. s end end)", MEMORY),
        ("local t = {} while true do t[#t + 1] = {} end", MEMORY),
        ("('a'):rep(1e4):gsub('.', ('b'):rep(1e4))", MEMORY),
        ("local function f() return 1 + f() end while true do pcall(f) end", DEPTH),
        ("local function f() pcall(f) pcall(f) end f()", DEPTH),
        ("local function f() return (('a'):gsub('a', f)) end f()", DEPTH),
        ("return frame:preprocess('{{#invoke:M|f}}')", DEPTH),
        ("mw.loadData('Module:Loop')", DEPTH),
        ("return ('x'):rep(2 ^ 21 + 1)", "too much text"),
        ("return unpack({}, 0, 2 ^ 31 - 1)", "too many results to unpack"),
    ],
)
def test_a_runaway_is_stopped_and_costs_only_itself(body, cause):
    if body.startswith("("):
        body = f"return {body}"
    pages = {
        "Module:M": module(body),
        "Module:Spin": "while true do end",
        "Module:Loop": "return mw.loadData('Module:Loop')",
        "Module:Fine": module("return (mw.ustring.gsub('é', '%a', 'fine'))"),
    }
    expander = expander_of(pages)
    assert expander.expand(CALL, False).failures == (("Module:M", cause),)
    assert expander.expand("{{#invoke:Fine|f}}", False).text == "fine"


def test_a_loop_of_huge_instructions_ends_like_any_other_runaway(monkeypatch):
    monkeypatch.setattr(runtime, "STALL_SECONDS", 0)
    body = "local s = ('x'):rep(1e6) while true do local longer = s .. 'x' end"
    _, causes, charged = on_new_page(expander_of({"Module:M": module(body)}))
    assert causes == [WORK]
    assert 0 <= charged - runtime.CALL_UNITS < 100


@pytest.mark.usefixtures("small_limits")
def test_caches_and_garbage_do_not_count_against_a_call():
    pages = {f"Module:D{n}": f"return {{ ('{n}'):rep(9e5) }}" for n in range(9)}
    body = "for i = 1, 9e4 do local t = { i } end return #mw.loadData('Module:D' .. frame.args[1])[1]"
    expander = expander_of(pages | {"Module:M": module(body)})
    assert {on_new_page(expander, f"{{{{#invoke:M|f|{n}}}}}")[0] for n in range(9)} == {"900000"}
    assert len(expander._engine.scripts._runtime._data) < 5


@pytest.mark.usefixtures("small_limits")
def test_a_function_that_keeps_running_away_is_given_up_for_the_split():
    source = "return { f = function() while true do end end, g = function() return 'fine' end }"
    expander = expander_of({"Module:M": source, "Template:T": CALL})
    for _ in range(4):
        expander.probe(expander.wiki.title("Template:T"))
    calls = [on_new_page(expander, f"{{{{#invoke:M|f|{n}}}}}") for n in range(5)]
    assert [causes for _, causes, _ in calls] == [[WORK]] * 3 + [[GIVEN_UP]] * 2
    assert calls[-1][2] < 100
    assert on_new_page(expander, "{{#invoke:M|g}}")[0] == "fine"
    expander.start_page(NO_PAGE)
    assert expander.expand(CALL, False).failures == (("Module:M", WORK),)
    expander.start_split()
    assert on_new_page(expander)[1] == [WORK]


@pytest.mark.usefixtures("small_limits")
def test_a_module_that_runs_away_under_many_names_is_given_up_whole():
    expander = expander_of({"Module:M": "while true do end"})
    causes = [on_new_page(expander, f"{{{{#invoke:M|f{n}}}}}")[1] for n in range(11)]
    assert causes == [[WORK]] * 10 + [[GIVEN_UP]]


def test_a_module_that_uses_up_the_budget_through_its_frame_is_given_up(monkeypatch):
    monkeypatch.setattr(transclusion, "CALL_WORK", 50_000)
    monkeypatch.setattr(scripts, "BLAMED_UNITS", 20_000)
    body = "while true do pcall(frame.preprocess, frame, ('x'):rep(1e4)) end"
    expander = expander_of({"Module:M": module(body)})
    assert [on_new_page(expander, f"{{{{#invoke:M|f|{n}}}}}")[1] for n in range(4)][2:] == [
        [WORK],
        [GIVEN_UP],
    ]


def test_plain_errors_give_no_module_up():
    expander = expander_of({"Module:M": module("error('no', 0)")})
    assert {on_new_page(expander, f"{{{{#invoke:M|f|{n}}}}}")[1][0] for n in range(12)} == {"no"}


def test_a_vararg_function_with_many_parameters_does_not_overrun_the_stack():
    parameters = ", ".join(f"p{n}" for n in range(100))
    body = f"""
        local function wide({parameters}, --[[ ) ]] ...) local a, b, c, d, e, f, g return ... end
        local function descend(n) wide() if n > 0 then descend(n - 1) end wide() end
        descend(3000)
        return 'whole'
    """
    assert run(body).text == "whole"


@pytest.mark.parametrize(
    "parameters",
    ["a, b, c, ...", "a, b, c,\n...", "a, b, c, --[[ (d, ]] ...", "a, b, c, -- (d,\n ...", "a,b,c,--'\r..."],
)
def test_no_comment_hides_a_vararg_function(parameters):
    source = f"local n = select('#', ...) return function({parameters}) end".encode()
    assert b"_vararg_select(4" in with_safe_varargs(source)


def test_rewritten_vararg_functions_mean_the_same():
    source = b"""
        local t, select = { n = 'end' }, nil -- function (a, b, c, ...)
        function t:f(a, -- do )
                b, c, ...)
            if a then for _ = 1, 1 do a = a .. "end\\"" .. [=[ ]] end ]=] end end
            local g = function(w, x, y, z, ...) return z, ... end
            return self.n, a, c, g(...)
        end
        return debug.getinfo(1).currentline, t:f('a', 'b', nil, 1, 2, 3, 4, 5, nil)
    """
    rewritten = with_safe_varargs(source)
    assert rewritten.count(b"_vararg_select(") == 2
    assert LuaRuntime().execute(rewritten) == LuaRuntime().execute(source)
