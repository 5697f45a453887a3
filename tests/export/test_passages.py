"""`export --passages`: its rows, its changes, and the manual's lines for Hugging Face."""

import io
import json
import os
import random
import re
import shutil
import subprocess
import sys

import pytest

from archive_indexer import UsageError, open_index, scan
from archive_indexer.export import passages, reordering
from support import ROOT, SAMPLES
from support.dumps import dump, page, write
from support.enterprise import ndjson, record
from support.warcs import response, warc

NIGHTS = 4
SITE = "https://example.org/guide"


def paragraphs(id, count):
    return "\n".join(f"== Part {at // 2 % 2} ==\nBird {id} flies far. It sings {at}." for at in range(count))


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Each night, pages come, go, grow, shrink and are renamed, and a template and a web page's id change."""
    folder, chance, found = tmp_path_factory.mktemp("passages"), random.Random(19), []
    wiki = {id: [f"Bird {id}", 3] for id in range(1, 25)}
    for night in range(NIGHTS):
        gone, renamed, *resized = chance.sample(sorted(wiki), 8)
        del wiki[gone]
        wiki[renamed][0] += " II"
        wiki[100 + night] = [f"New {night}", 2]
        for id in resized:
            wiki[id][1] = chance.randrange(6)
        pages = [
            page(title, "{{Note}}\n" * (id % 5 == 0) + paragraphs(id, count), id=id)
            for id, (title, count) in wiki.items()
        ]
        pages.append(page("Template:Note", "Seen " + "again and " * night + "today.", ns=10, id=999))
        pages.append(page("2020-01-01", "A day.\n== Café & bar ==\nOne.\n=== Café & bar ===\n* Two", id=500))
        views = "2020-01-01\t9999\n" + "".join(f"{t}\t{chance.randrange(999)}\n" for t, _ in wiki.values())
        html = f"<title>Guide</title><p>Read this first.<h2 id=step-{night}>Set up</h2><p>Install it now."
        inputs = [write(folder / "dump.xml", dump(*pages)), warc(folder / "a.warc.gz", response(SITE, html))]
        freq = write(folder / "views.tsv", "title\tviews\n" + views)
        result = scan(inputs, freq=freq, output=folder / "index", keep=NIGHTS, shard_rows=7)
        found.append(result.path / "generations" / result.generation)
    return found


def exported(path, **options):
    with open_index(path) as index:
        result = index.export(stream := io.BytesIO(), passages=True, **options)
    rows = [json.loads(line) for line in stream.getvalue().splitlines()]
    assert result.rows == len(rows)
    if result.changes:
        assert result.changes == {kind: sum(row["change"] == kind for row in rows) for kind in result.changes}
    return rows


def apply_changes(old, new, **options):
    """Checks that the changes are enough and that each is needed, and returns their kinds."""
    store = {row["id"]: row | {"rank": None} for row in exported(old, **options)}
    changes = exported(new, since=old, **options)
    assert len({row["id"] for row in changes}) == len(changes)
    kinds = [row.pop("change") for row in changes]
    for kind, row in zip(kinds, changes, strict=True):
        former = store.pop(row["id"], None)
        assert (former is None) == (kind == "added")
        if kind != "deleted":
            store[row["id"]] = row | {"rank": None}
            assert store[row["id"]] != former
    assert store == {row["id"]: row | {"rank": None} for row in exported(new, **options)}
    return set(kinds)


def test_rows_come_in_rank_order_with_the_sites_anchors(nights):
    rows = exported(nights[0])
    assert [row["rank"] for row in rows] == sorted(row["rank"] for row in rows)
    url, name, key = "https://en.wikipedia.org/wiki/2020-01-01", "Café & bar", "en.wikipedia.org:500"
    assert [list(row.values()) for row in rows[:3]] == [
        [f"{key}#1", key, 1, "2020-01-01", url, [], "A day."],
        [f"{key}#2", key, 1, "2020-01-01", f"{url}#Caf%C3%A9_&_bar", [name], "One."],
        [f"{key}#3", key, 1, "2020-01-01", f"{url}#Caf%C3%A9_&_bar_2", [name, name], "- Two"],
    ]
    assert [row["url"] for row in rows if row["title"] == "Guide"] == [SITE, f"{SITE}#step-0"]


@pytest.mark.parametrize("options", [{"passage_words": 4}, {"top": 9}, {"where": "title NOT LIKE '%II'"}])
def test_the_changes_turn_last_nights_passages_into_tonights(nights, options):
    pairs = zip(nights, [*nights[1:], nights[0]], strict=True)
    kinds = set().union(*(apply_changes(old, new, **options) for old, new in pairs))
    assert kinds == {"added", "edited", "deleted"}


def test_a_rendered_page_has_the_anchors_of_its_html(tmp_path):
    body = (
        '<p>Lead.<h2 id="Uses">Uses</h2><h2 id="Uses_2">Uses</h2><p>Many.'
        '<h2><span class="mw-headline" id="Mass[1]">Mass<sup class="reference">[1]</sup></span></h2><p>Heavy.'
    )
    wiki = write(tmp_path / "wiki.ndjson", ndjson([record("Kite", body, id=1)]))
    path = scan(wiki, output=tmp_path / "index").path
    assert [row["url"].partition("#")[2] for row in exported(path)] == ["", "Uses_2", "Mass%5B1%5D"]
    with open_index(path) as index:
        assert index.search("heavy")["section_url"][0].as_py().endswith("#Mass%5B1%5D")


def test_nothing_changed_and_nothing_chosen(nights):
    assert exported(nights[1], since=nights[1]) == exported(nights[1], since=nights[0], top=0) == []
    assert exported(nights[1], top=0) == []


def test_small_batches_and_spilled_runs_give_the_same_rows(nights, monkeypatch):
    expected = exported(nights[1]), exported(nights[1], since=nights[0])
    monkeypatch.setattr(passages, "BATCH_BYTES", 1)
    monkeypatch.setattr(reordering, "RUN_BYTES", 1)
    assert (exported(nights[1]), exported(nights[1], since=nights[0])) == expected


def test_the_changes_lead_from_the_first_releases_index(tmp_path):
    old = shutil.copytree(ROOT / "tests/formats/format-1", tmp_path / "old", symlinks=True)
    new = scan([SAMPLES / "birds.xml.bz2", SAMPLES / "club.warc.gz"], output=tmp_path / "new").path
    assert apply_changes(old, new, passage_words=20)


def test_a_size_budget_keeps_whole_pages(nights):
    whole, kept = exported(nights[0], passage_words=4), exported(nights[0], passage_words=4, max_bytes=5000)
    assert 0 < len(kept) < len(whole)
    assert kept == [row for row in whole if row["rank"] <= kept[-1]["rank"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"passage_words": 9}, "Add --passages"),
        ({"passages": True, "passage_words": 0}, "at least 1"),
        ({"passages": True, "format": "titles"}, "Use --passages with JSONL"),
    ],
)
def test_options_that_cannot_work_are_refused(index, options, message):
    with pytest.raises(UsageError, match=message):
        index.export(io.BytesIO(), **options)


def test_the_command_counts_passages(command):
    assert "Exported 2 passages" in command("export", "--passages", "--top", 1, "-o", "a.csv").out


def test_the_manuals_lines_load_the_files_into_datasets(nights, tmp_path):
    manual = (ROOT / "docs/passages.md").read_text()
    examples = re.findall(r"```python\n(from datasets .*?)```", manual, re.DOTALL)
    names = [re.search(r'data_files="(.*?)"', code)[1] for code in examples]
    assert names == ["passages.parquet", "passages.jsonl"]
    with open_index(nights[0]) as index:
        for name in names:
            index.export(tmp_path / name, passages=True)
    script = "import json\n" + "".join(f"{code}print(json.dumps(list(passages)))\n" for code in examples)
    offline = os.environ | {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=offline, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert [json.loads(line) for line in done.stdout.splitlines()[1::2]] == [exported(nights[0])] * 2
