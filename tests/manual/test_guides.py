"""Each guide is followed from start to end, and prints what it shows."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from archive_indexer.cli.app import run
from support import GUIDES, ROOT, mirror
from support.stand_ins import CLUB, club_site, publish_views

#: Generation ids, dates, durations and sizes differ between runs.
UNSTABLE = re.compile(r"\d{8}T[\d.]+Z|\d{4}-\d\d-\d\d|[\d.]+ s\b|\d+ files, [\d.]+ kB")


def steps(name):
    """Each command of a guide's sessions, with the output under it."""
    sessions = re.findall(r"```console\n(.*?)```", (ROOT / "docs/guides" / name).read_text(), re.DOTALL)
    found = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(sessions), re.MULTILINE)
    assert found
    return found


def stable_lines(text):
    return [line.rstrip() for line in UNSTABLE.sub("*", text).splitlines() if line.strip()]


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    for name in ("sample_dumps", "docs"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(command, shown):
        if command.startswith("archive-indexer "):
            code, (out, err) = run(shlex.split(command)[1:]), capsys.readouterr()
        else:
            done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=300)
            code, out, err = done.returncode, done.stdout, done.stderr
        assert code == 0, (command, err)
        printed = "".join(f"{line}\n" for line in stable_lines((err + out).replace(f"{tmp_path}/", "")))
        lines = (r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in stable_lines(shown))
        # A slow machine adds lines of progress at the start.
        assert re.search(rf"^{''.join(lines)}\Z", printed, re.MULTILINE), f"{command}\n{printed}"

    return follow


def test_every_guide_is_followed_here():
    assert [page.name for page in GUIDES] == ["nightly.md", "passages.md", "site.md", "wikipedia.md"]


@pytest.mark.parametrize("name", ["wikipedia.md", "passages.md"])
def test_a_guide_on_the_samples(name, follow):
    for command, shown in steps(name):
        follow(command, shown)


def test_the_nightly_guide(follow, monkeypatch):
    with mirror.serving() as server:
        monkeypatch.setenv("MIRROR", server.url)
        monkeypatch.delenv("VIEWS_MIRROR", raising=False)
        server.add_dump("20261201")
        publish_views(server, ago=3)
        publish_views(server, ago=2)
        for command, shown in steps("nightly.md"):
            if "nightly.sh" in command:
                if not shutil.which("flock"):
                    pytest.skip("The script needs flock.")
                publish_views(server, ago=1, sample="birds-views-later.tsv")
            command = command.replace(" fetch ", f" fetch --mirror {server.url} ")
            follow(*(text.replace("simplewiki", "enwiki") for text in (command, shown)))


def test_the_site_guide(follow):
    with club_site() as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for command, shown in steps("site.md"):
            if "--revisit 1s" in command:
                del server.pages["/walks/2019/owl-prowl.html"]
                time.sleep(1)
            follow(command.replace(CLUB, address), shown.replace(CLUB, address))
