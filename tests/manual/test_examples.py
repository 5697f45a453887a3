"""The examples of the README, the manual and --help, run beside the files that they name."""

import gzip
import re
import runpy
import shlex
import shutil
import tomllib

import duckdb
import pytest
import typer

from archive_indexer import open_index, scan
from archive_indexer.cli.app import COMMANDS, EXAMPLES, build_app, run
from support import PAGES, ROOT, SAMPLES, enterprise
from support.dumps import dump, page, write
from support.sql_tables import tables
from support.zims import zim

STAND_INS = {
    "birds.xml.bz2": ("enwiki.xml.bz2", "dump.xml.bz2", "ptwiki.xml.bz2", "dumps/a.bz2", "parts/a.bz2"),
    "birds-views.tsv": ("pageviews.tsv", "views.tsv", "views/a.tsv"),
    "birds-views-later.tsv": ("later-views.tsv", "next-month.tsv", "extra.csv"),
    "club.warc.gz": ("crawl/a.warc.gz",),
    "club-access.txt": ("logs/access.log",),
}
#: These name a host or a place on the reader's machine, or never end, so they are only parsed.
ELSEWHERE = re.compile(r"^crawl |^fetch |^serve\b|--cluster| /|://|20260301|last-year")
TEXTS = {str(path.relative_to(ROOT)): path.read_text() for path in (*PAGES, SAMPLES / "README.md")} | {
    "app --help": EXAMPLES,
    **{f"{name} --help": each.examples for name, each in COMMANDS.items()},
}


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def command_lines(text):
    lines = re.findall(r"^ *(?:\$ )?archive-indexer (.*)", text.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line.removesuffix("|"), comments=True) for line in lines]


def texts_with(find):
    found = [name for name, text in TEXTS.items() if find(text)]
    assert found
    return pytest.mark.parametrize("name", found)


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for sample, names in STAND_INS.items():
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(SAMPLES / sample, folder / name)
    (folder / SAMPLES.name).symlink_to(SAMPLES)
    kite = enterprise.record("Red kite", id=1, main_entity={"identifier": "Q7"})
    snapshot = enterprise.tar({"enwiki_namespace_0_0.ndjson": enterprise.ndjson([kite])})
    write(folder / "enwiki_namespace_0.tar.gz", gzip.compress(snapshot))
    write(folder / "qrank.csv.gz", gzip.compress(b"Entity,QRank\nQ7,70\n"))
    about = {"Scraper": "mwoffliner 1.14", "Source": "en.wikipedia.org"}
    write(folder / "wikipedia_en_all_nopic_2026-06.zim", zim({"Red_kite": "<p>A bird.</p>"}, **about))
    for table in tables(folder):
        write(table.with_suffix(".sql.gz"), gzip.compress(table.read_bytes()))
    (folder / "keep.txt").write_text("Wetland\n")
    (folder / "drop.txt").write_text("Kite\n")
    (folder / "queries.tsv").write_text("query\turl\nforked tail\tRed kite\n")
    (folder / "portuguese.toml").write_text(blocks(TEXTS["docs/template-rules.md"], "toml")[0])
    # The earlier generation has other views and more pages, so that `diff` and `--since` find changes.
    birds, index = SAMPLES / "birds.xml.bz2", folder / "index"
    gone = write(folder / "gone.xml", dump(page("Dodo", "A bird.")))
    scan([birds, gone], freq=SAMPLES / "birds-views-later.tsv", freq_wiki="birds.example.org", output=index)
    scan(birds, freq=SAMPLES / "birds-views.tsv", output=index)
    return folder


@pytest.fixture
def here(prepared, tmp_path, monkeypatch):
    shutil.copytree(prepared, tmp_path / "here", symlinks=True)
    monkeypatch.chdir(tmp_path / "here")


@texts_with(command_lines)
def test_commands_run(name, here, capsys):
    program = typer.main.get_command(build_app())
    for words in command_lines(TEXTS[name]):
        if words[0].startswith("--"):
            assert words[0] in {flag for each in program.params for flag in each.opts}
        elif ELSEWHERE.search(" ".join(words)):
            program.commands[words[0]].make_context(words[0], words[1:]).close()
        else:
            code, printed = run(words), capsys.readouterr()
            assert code == 0, (words, printed.err)
            assert printed.out, words


@texts_with(lambda text: blocks(text, "sql"))
def test_queries_give_rows(name, here):
    with open_index("index") as index:
        for query in blocks(TEXTS[name], "sql"):
            assert index.sql(query).num_rows


@texts_with(lambda text: blocks(text, "python"))
def test_python_runs_and_prints(name, here, tmp_path, capsys):
    for number, code in enumerate(blocks(TEXTS[name], "python")):
        if code.startswith("from datasets"):
            continue  # tests/export/test_passages.py runs these, offline and with a cache of their own.
        runpy.run_path(str(write(tmp_path / f"example_{number}.py", code)))
        assert capsys.readouterr().out


def test_the_readme_finds_the_red_kite_in_every_language(here, capsys):
    for code in blocks(TEXTS["README.md"], "python"):
        exec(code, {})
        assert "Red kite" in capsys.readouterr().out
    with duckdb.connect() as connection:
        for query in blocks(TEXTS["README.md"], "sql"):
            assert "Red kite" in connection.execute(query).fetchone()


def test_the_example_profile_ranks(here, tmp_path):
    [profile] = blocks(TEXTS["docs/ranking.md"], "toml")
    (tmp_path / "profile.toml").write_text(profile)
    scan("enwiki.xml.bz2", profile=tmp_path / "profile.toml", text=False)
    with open_index() as index:
        assert [term.name for term in index.show("Red kite").terms] == list(tomllib.loads(profile)["terms"])
