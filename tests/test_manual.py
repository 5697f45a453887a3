"""The README's examples run, and the manual's links lead somewhere."""

import re
import shlex

import duckdb
import pytest

from archive_indexer.cli.app import COMMANDS
from support import ROOT, SAMPLES
from support.dumps import command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(language):
    found = re.findall(rf"```{language}\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    assert found
    return found


def test_the_readmes_examples_run(tmp_path, monkeypatch, capsys):
    (tmp_path / SAMPLES.name).symlink_to(SAMPLES)
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("sh")).splitlines():
        done = command(*shlex.split(line)[1:])
        assert (done.returncode, bool(done.stdout)) == (0, True), line
    with duckdb.connect() as connection:
        for query in examples("sql"):
            assert "Red kite" in connection.execute(query).fetchone()
    for code in examples("python"):
        exec(code, {})
        assert "Red kite" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_the_manual_every_command():
    readme, *others = (page.read_text() for page in PAGES)
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [
        name for name in COMMANDS if not re.search(rf"(`|archive-indexer ){name}\b", "".join(others))
    ] == []
