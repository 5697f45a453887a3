"""Every kernel gives the same in Python as in machine code, on the calls that real work makes."""

import inspect
from collections import defaultdict

import numpy as np
import pytest

from archive_indexer import open_index, scan
from archive_indexer.blocks import blocks
from archive_indexer.search.build.inverter import RunWriter
from archive_indexer.search.tokens import tokenise_in_pieces
from archive_scanners.mediawiki.expansion.choice import text_bytes
from archive_scanners.mediawiki.text.boxes import holds_box, mark_infoboxes
from archive_scanners.native import Bytes, Ints32, Kernel, Text, all_kernels, chars, copy, part, routine
from archive_scanners.native.columns import from_list
from archive_scanners.native.interpreter import interpret
from archive_scanners.native.kernels import flattened
from support import SAMPLES
from support.dumps import dump, page, write
from support.enterprise import ndjson, record
from support.warcs import response, warc

#: Python is a thousand times slower, so later calls run only compiled.
CALLS_COMPARED = 3


def use_every_kernel(folder):
    """A new kernel needs an input here that reaches it."""
    (folder / "runs").mkdir()
    RunWriter(folder / "runs", 2).add_long(np.array([0]), "A café\n## Node.js".encode(), [1])
    box = b"<table class=navbox><td>\n{|\n|Owl<nowiki>|}</nowiki>\n|}</table>"
    assert b"Owl" not in mark_infoboxes(from_list([box])).row(0)
    assert holds_box('<b>a</b>\n{| style="float: right; width: 20em"\n|}')
    assert text_bytes(b"|a b|name = [[c]]}}") == 3
    assert len(list(tokenise_in_pieces("## a b\n雨雨雨雨雨雨雨雨雨雨雨雨".encode(), 12))) > 1
    monthly = folder / "pageviews-202401-user"
    monthly.write_text("en.wikipedia Red_kite 1 desktop 15 A3C12\nen.wikipedia Glead 2 desktop 4 B4\n")
    links = '<a href="/b?utm_source=x">b</a> <a href="https://example.org/é/../a">a</a>'
    words = " ".join(f"kite{number}" for number in range(60))
    site = warc(
        folder / "site.warc.gz",
        response(
            "https://example.org/a", f"<p>Ça &amp; là<table><td rowspan=2>a<td>b<tr><td>c</table><p>{links}"
        ),
        response("https://example.org/c", f"<title>Kite1</title>{words}"),
        response("https://example.org/d", f"<title>Kite1 雨</title><link rel=canonical href=c>{words} 雨"),
    )
    wiki = write(
        folder / "wiki.xml", dump(page("Glead", "{{Taxobox|a=b.png|c}}A [[kite]] of {{convert|2|m}}."))
    )
    body = '<p class="lead">A kite.<table class="infobox"><tr><td>Wing</table>'
    body += "<table><td colspan=17>a<td>b</table>"
    rendered = write(folder / "wiki.ndjson", ndjson([record("Kite", body, id=1)]))
    scan(wiki, freq=monthly, freq_wiki="en.wikipedia", freq_combine="median", output=folder / "monthly")
    table = "CREATE TABLE `linktarget` (`lt_id` int, `lt_namespace` int, `lt_title` blob, `more` blob);\n"
    rows = "INSERT INTO `linktarget` VALUES (1,-1,'O\\'Hara_é',NULL),\n(2,14,0x41,'),(');\n"
    scan([wiki, write(folder / "linktarget.sql", table + rows)], output=folder / "sql")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("archive_ranking.pagerank.LARGE_GRAPH", 0)
        scan(SAMPLES / "birds.xml.bz2", text=False, output=folder / "streamed")
    scan(wiki, freq=write(folder / "views.tsv", "Glead\t1,200\nkite\t7\n"), output=folder / "table")
    scan(
        [SAMPLES / "birds.xml.bz2", SAMPLES / "club.warc.gz", site, rendered],
        freq=SAMPLES / "club-access.txt",
        freq_host="club.example.org",
        output=folder / "index",
    )
    with open_index(folder / "index") as index:
        assert index.search('"forked tail" Kite').num_rows
        assert index.search("forkd tail 雨").num_rows
        assert index.highlights("kite fork* 雨", ["Kites, forked", "雨天"]) == [[(0, 5), (7, 13)], [(0, 1)]]
        assert index.export(folder / "passages.jsonl", passages=True, passage_words=9, top=3).rows
    assert len(list(blocks("## Kites\n\nKite | Wing\nRed | 2"))) == 2


def writable_spans(arguments):
    buffers = [each for each in flattened(arguments, []) if not isinstance(each, int | np.generic)]
    return [np.frombuffer(each, np.uint8) for each in buffers if not memoryview(each).readonly]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """By kernel, the interpreted and the compiled result of each call, and which spans came to differ."""
    found, compiled = defaultdict(list), Kernel.__call__

    def both(kernel, *arguments):
        if len(found[kernel.name]) == CALLS_COMPARED:
            return compiled(kernel, *arguments)
        spans = writable_spans(arguments)
        before = [span.copy() for span in spans]
        in_python = interpret(kernel.function, *arguments)
        after = [span.copy() for span in spans]
        for span, content in zip(spans, before, strict=True):
            span[:] = content
        result = compiled(kernel, *arguments)
        differing = [at for at, span in enumerate(spans) if not np.array_equal(span, after[at])]
        found[kernel.name].append((in_python, result, differing))
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Kernel, "__call__", both)
        use_every_kernel(tmp_path_factory.mktemp("kernels"))
    return found


@pytest.mark.parametrize("name", [kernel.name for kernel in all_kernels()])
def test_machine_code_does_what_the_python_source_does(outcomes, name):
    assert outcomes[name], "Nothing in use_every_kernel calls it."
    for interpreted, compiled, differing_spans in outcomes[name]:
        assert (interpreted, differing_spans) == (compiled, [])


@routine
def store(narrow: Bytes, wide: Ints32, at: int, value: int) -> int:
    narrow[at] = value
    wide[at] = value
    value *= 1 << 40
    return value


@routine
def cut(text: Text, out: Bytes, start: int, end: int) -> int:
    return copy(out, 0, part(text, start, end), 0, end - start)


def test_python_wraps_and_narrows_as_the_machine_does():
    narrow, wide = bytearray(1), np.zeros(1, np.int32)
    assert interpret(store, narrow, wide, 0, 0xFFFFFFFF) == -(1 << 40)
    assert (narrow[0], wide[0]) == (255, -1)
    assert interpret(chars.hash_bytes, 1, b"kite", 0, 4) == chars.hash_word("kite")


@pytest.mark.parametrize(
    "call",
    [
        (store, bytearray(1), np.zeros(1, np.int32), -1, 0),
        (cut, b"abc", bytearray(9), 1, 4),
        (cut, b"abc", bytearray(9), 2, 1),
        (cut, b"abc", bytearray(1), 0, 2),
    ],
)
def test_python_refuses_what_the_machine_refuses_and_names_the_line(call):
    with pytest.raises(IndexError) as caught:
        interpret(*call)
    [frame] = [each for each in caught.traceback if each.name == call[0].__name__]
    assert frame.lineno == inspect.getsourcelines(call[0])[1] + 1
