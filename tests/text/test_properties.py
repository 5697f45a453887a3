import random
import re

import mwparserfromhell
import pytest

from archive_scanners.mediawiki.site import Site
from archive_scanners.native.columns import from_list
from support.rendering import ENGLISH, extract, rendered

#: Pieces that hide no word, however they are combined, as long as each word has a paragraph to itself.
HARMLESS = (
    "{~[~]~[[~]]~{{~''~'''~'~<b~<b>~</b>~<div>~<br>~<li>~<td>~<tr>~</table>~<ref>~__~&~(~)~,~.~é~語~ ~"
    "\n~\n*~\n:~\n==~==\n~\n{|~\n|-~\n|~||~\n!~\n----~[http://x.org "
)
OTHERS = (
    "}}~|~[[File:~[[de:~[[Category:~<table>~<h2>~<h6>~</h2>~<sup>~<pre>~</pre>~<math>~</math>~<nowiki>~"
    '</nowiki>~</ref>~<!--~-->~&#10;~&#32;~&#35;~&#1;~&nGt;~#~;~-~-{~}-~（~）~、~a~1~class=~"~\n|}~\n|+~'
    "\n{| class=infobox\n~<i class=navbox>~</i>~{{x}}~\t~\r~\u3000~\xa0~<x>~</x>~<x/>~<rt>~<code>~"
    "<tabber>~</tabber>~|-|~=~::~<td class=noprint>~\n|-class=noprint~\n|class=noprint|~"
    "<div role=note>~</div>~<p style=float:right;width:200px>~</p>~<b c>~"
    "<td rowspan=3>~<td colspan=999>~\n|rowspan=0 colspan=2|~<caption>"
)
ANY = f"{HARMLESS}~{OTHERS}".split("~")
CHINESE = Site("https://zh.wikipedia.org/wiki/", language="zh")


def soup(generator, pieces, longest):
    return "".join(generator.choices(pieces, k=generator.randrange(longest)))


def check_form(summary, text):
    filled = re.sub(r"(?m) \| $", " | cell", text)  # Only a row's last, empty cell leaves a space at the end.
    assert not re.search(r"[\x00-\x09\x0b-\x1f]|\n\n\n| \n|\A\n|\s\Z", filled, re.ASCII)
    assert all(re.match(r"#{2,6} [^ ]", line) for line in text.split("\n") if line.startswith("##"))
    assert not re.search(r"(\A|\n)## [^\n]*(\n\n## |\Z)", text)
    assert all(line in text for line in summary.split("\n"))


@pytest.mark.parametrize("site", [ENGLISH, CHINESE])
def test_any_markup_gives_text_of_the_right_form(site):
    generator = random.Random(1)
    pages = [soup(generator, generator.sample(ANY, generator.randint(2, 40)), 60) for _ in range(10_000)]
    for summary, text in extract(pages, site):
        check_form(summary, text)


def test_control_characters_in_a_page_are_not_taken_for_marks():
    generator = random.Random(2)
    pages = [soup(generator, [*ANY, *map(chr, range(32))], 60).encode() for _ in range(3000)]
    for summary, text in rendered(from_list(pages)):
        check_form(summary, text)


def test_a_page_does_not_depend_on_its_batch():
    generator = random.Random(3)
    pages = [soup(generator, ANY, 60) for _ in range(2000)]
    assert extract(pages) == extract(pages[::-1])[::-1]


def test_paragraphs_survive_any_unclosed_markup_between_them():
    generator = random.Random(4)
    pieces, words = HARMLESS.split("~"), [f"Word{number}" for number in range(8)]
    pages = ["".join(f"{soup(generator, pieces, 8)}\n\n{word}\n\n" for word in words) for _ in range(3000)]
    for page, (_, text) in zip(pages, extract(pages), strict=True):
        assert re.findall(r"Word\d", text) == words, page


@pytest.mark.parametrize(
    "piece", [*ANY, "{{a|", "[[a|", "[[File:a.jpg|[[b|", "[[a|<b>", "\n=a=", "\n*a", "\n|a", "\n||"]
)
def test_long_repeats_fit_the_buffers(piece):
    ((summary, text),) = extract(["Start\n\n" + piece * 20_000])
    assert summary.startswith("Start")
    assert text.startswith("Start")


def phrase(generator, forms, depth=0):
    """Well-formed inline markup, in which no form holds itself."""
    words = []
    for _ in range(generator.randint(1, 4)):
        form = generator.choice(forms) if depth < 2 and generator.random() < 0.5 else None
        inner = [each for each in forms if form and each[0] != form[0]]
        words.append(form % phrase(generator, inner, depth + 1) if form else f"w{generator.randrange(999)}")
    return " ".join(words)


def test_words_match_mwparserfromhell_on_well_formed_pages():
    generator = random.Random(5)
    inline = [
        "''a %s b''",
        "'''a %s b'''",
        "[[Target|%s]]",
        "[[Plain]] %s",
        "[http://x.org %s]",
        "<small>%s</small>",
    ]
    inline += ['<span class="a">%s</span>', "{{no such name|%s}}", "<!-- %s -->a", "&eacute;t&#233; %s"]
    blocks = [
        "%s",
        "* %s",
        "# %s",
        ": %s",
        "== H %s ==\nbody",
        "<div>%s</div>",
        '{|\n| id="a" | %s\n|-\n| c\n|}',
    ]
    pages = [
        "\n\n".join(generator.choice(blocks) % phrase(generator, inline) for _ in range(6))
        for _ in range(300)
    ]
    for page, (_, text) in zip(pages, extract(pages), strict=True):
        assert re.findall(r"\w+", text) == re.findall(r"\w+", mwparserfromhell.parse(page).strip_code()), page
