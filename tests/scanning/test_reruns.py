"""A rerun does only the work that changed, and gives the rows of a cold run."""

import hashlib
import os
import random
import re
import shutil
import time
from contextlib import contextmanager

import pytest

from archive_indexer import CheckFailed, InputError, Progress, open_index, scan
from archive_indexer.scanning import release, views
from support.dumps import column, dump, every_row, links, page, rows, write
from support.warcs import response, warc


class Stages(Progress):
    def __init__(self, on_stage=lambda name: None):
        self.names, self.on_stage = [], on_stage

    @contextmanager
    def stage(self, name, total=None, unit="steps"):
        self.names.append(name)
        self.on_stage(name)
        yield lambda done: None


@pytest.fixture
def job(tmp_path):
    """Scans the folders `in` and `views`, and leaves the stages that ran in `job.stages`."""

    def run(output="index", progress=None, **options):
        progress = progress or Stages()
        freq = tmp_path / "views" if (tmp_path / "views").exists() else None
        result = scan(tmp_path / "in", freq=freq, output=tmp_path / output, progress=progress, **options)
        run.stages = set(progress.names) - {"Compiling inner loops"}
        return result

    write(tmp_path / "in/wiki.xml", dump(page("Owl", "[[Kite]] hoots", id=1), page("Kite", "soars", id=2)))
    return run


def day(tmp_path, number, views):
    return write(tmp_path / f"views/pageviews-202401{number:02}-120000", f"en Owl {views} 0\n")


def flip(path, keep_time=False):
    content, status = bytearray(path.read_bytes()), path.stat()
    content[len(content) // 2] ^= 1
    with path.open("r+b") as file:
        file.write(content)
    if keep_time:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_an_untouched_file_is_not_hashed_and_a_rewritten_one_is_a_change(tmp_path, job):
    time.sleep(0.05)
    first = job()
    assert (job().status, job.stages) == ("unchanged", set())
    path = tmp_path / "in/wiki.xml"
    status = path.stat()
    path.write_text(path.read_text().replace("hoots", "calls"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert job().generation != first.generation
    path.touch()
    assert job().status == "unchanged"


def test_another_release_scans_again(job, monkeypatch):
    job()
    with monkeypatch.context() as patch:
        patch.setattr(release, "__version__", "99")
        release.scanning_code.cache_clear()
        result = job()
    release.scanning_code.cache_clear()
    assert (result.status, result.splits["reused"]) == ("published", 0)


def test_new_views_and_weights_only_rank(tmp_path, job):
    day(tmp_path, 1, 5)
    job()
    day(tmp_path, 2, 7)
    assert column(job(), "SELECT max(views) FROM pages") == [12]
    assert job.stages == {"Checksums", "Reading views", "Matching views", "Adding up views", "Ranking"}
    job(weights={"links": 3})
    assert job.stages - {"Checksums"} == {"Ranking"}


def test_a_night_matches_only_its_new_day_and_gives_the_rows_of_a_cold_scan(tmp_path, job, monkeypatch):
    matched, match_parts = [], views.match_parts
    monkeypatch.setattr(
        views, "match_parts", lambda *given: (matched.append(len(given[2])), match_parts(*given))
    )
    sizes = []
    for number in (1, 2):
        day(tmp_path, number, 10**number)
    for number in (3, 4, 5):
        day(tmp_path, number, 10**number)
        job(freq_days=3, keep=1)
        # A run that finds its views in the cache must still keep their matches for the next night.
        result = job(freq_days=3, keep=1, weights={"links": 3})
        sizes.append(len(list((tmp_path / "index/cache/entries").iterdir())))
    assert matched == [3, 1, 1]
    assert len(set(sizes)) == 1
    assert column(result, "SELECT max(views) FROM pages") == [111_000]
    rows, report = column(result, "SELECT pages::VARCHAR FROM pages ORDER BY rank"), result.views
    shutil.rmtree(tmp_path / "index")
    cold = job(freq_days=3, weights={"links": 3})
    assert (column(cold, "SELECT pages::VARCHAR FROM pages ORDER BY rank"), cold.views) == (rows, report)


def test_the_window_rolls_without_reading_a_file_again(tmp_path, job):
    for number in (1, 2, 4):
        day(tmp_path, number, 10**number)
    job()
    assert column(job(freq_days=3), "SELECT max(views) FROM pages") == [10_100]
    assert "Reading views" not in job.stages
    day(tmp_path, 5, 1)
    write(tmp_path / "views/extra.tsv", "Owl\t20\n")
    result = job(freq_days=3)
    assert column(result, "SELECT max(views) FROM pages") == [10_021]
    assert "extra.tsv: no dates" in result.warnings[0]


def test_an_adds_changes_dump_updates_its_pages(tmp_path, job):
    before = job()
    later = {"time": "2024-01-01T00:00:00Z"}
    changes = dump(
        page("Kite", "{{Box}}", id=2, **later), page("Template:Box", "[[Owl]]", ns=10, id=9, **later)
    )
    write(tmp_path / "in/pages-meta-hist-incr.xml", changes)
    for number in range(4):  # Whichever way their checksums order the files.
        stubs = re.sub("<text.*?</text>", '<text bytes="7" />', changes) + " " * number
        write(tmp_path / f"in/stubs-{number}.xml", stubs)
    result = job()
    assert result.splits == {"total": 6, "reused": 1}
    assert links(result) == {("Owl", "Kite"), ("Kite", "Owl")}
    assert result.pages == before.pages


@pytest.mark.parametrize("seed", range(2))
def test_any_history_of_runs_gives_the_rows_of_a_cold_run(tmp_path, job, seed):
    rng = random.Random(seed)

    def new_dump():
        def one(n):
            text = f"word{rng.randrange(9)} [[P{rng.randrange(9)}|label]] {{{{T}}}} http://s.test/{rng.randrange(4)}"
            when = f"202{rng.randrange(5)}-01-01T00:00:00Z"
            return page(f"P{n}", text, id=10 + n, time=when, redirect="Owl" if rng.random() < 0.2 else None)

        template = page("Template:T", f"[[P{rng.randrange(9)}]]", ns=10, id=99)
        write(
            tmp_path / f"in/more-{rng.randrange(2)}.xml", dump(*map(one, rng.sample(range(9), 5)), template)
        )

    def new_crawl():
        def one(n):
            html = f"<title>S{n}</title><a href='/{rng.randrange(4)}'>link{rng.randrange(9)}</a>"
            when, status = f"202{rng.randrange(5)}-01-01T00:00:00Z", rng.choice([200, 200, 404])
            return response(f"http://s.test/{n}", html, date=when, status=status)

        warc(tmp_path / f"in/more-{rng.randrange(2)}.warc.gz", *map(one, range(4)))

    def remove():
        for path in sorted(tmp_path.glob("in/more-*"))[:1]:
            path.unlink()

    def damage():
        for path in rng.sample(sorted(tmp_path.glob("index/cache/entries/*/*.*")), 8):
            rng.choice([flip, os.unlink])(path)

    job()
    changes = [
        new_dump,
        new_crawl,
        remove,
        damage,
        lambda: day(tmp_path, rng.randrange(1, 4), rng.randrange(1, 99)),
    ]
    for _ in range(5):
        for change in rng.sample(changes, 3):
            change()
        options = {"links": rng.choice(["all", "wikitext"]), "live_only": rng.random() < 0.3, "freq_days": 2}
        options |= {"text": rng.random() < 0.8, "weights": {"links": rng.choice([0.5, 2])}}
        shutil.rmtree(tmp_path / "cold", ignore_errors=True)
        assert every_row(job(keep=rng.choice([1, 3]), **options)) == every_row(job("cold", **options))


def test_a_damaged_published_file_is_rebuilt(tmp_path, job):
    expected = every_row(job())
    flip(next(tmp_path.glob("index/current/texts/*")))
    assert job().status == "published"
    flip(next(tmp_path.glob("index/current/links/*")), keep_time=True)
    with open_index(tmp_path / "index") as index:
        assert not index.verify().ok
    assert every_row(job()) == expected
    assert job().status == "unchanged"


def test_the_cache_is_pruned_with_the_generations(tmp_path, job):
    def entries():
        return len(os.listdir(tmp_path / "index/cache/entries"))

    job(keep=1)
    cold = entries()
    for weight in (1, 2, 3):
        job(keep=2, weights={"links": weight})
    assert (len(os.listdir(tmp_path / "index/generations")), entries()) == (2, cold + 1)


def test_an_input_that_changes_during_the_scan_is_noticed_and_not_cached(tmp_path, job):
    path = tmp_path / "in/wiki.xml"
    original = path.read_text()
    with pytest.raises(InputError, match="changed during the scan"):
        job(
            progress=Stages(
                lambda name: name == "Scanning" and path.write_text(original.replace("Owl", "Emu"))
            )
        )
    path.write_text(original)
    assert rows(job(), "SELECT title FROM pages ORDER BY 1") == [("Kite",), ("Owl",)]


@pytest.mark.parametrize(
    ("name", "line", "algorithm"),
    [
        ("SHA256SUMS", "{}  w-latest-pages.xml\n", "sha256"),
        ("SHA256SUMS.txt", "\ufeffSHA256 (./w-latest-pages.xml) = {}\r\n", "sha256"),
        (
            "w-latest-sha1sums.txt",
            "{}  w-20240101-pages.xml\n" + "0" * 40 + "  w-20240101-other.xml\n",
            "sha1",
        ),
        ("md5sums.txt", "{} *w-latest-pages.xml", "md5"),
        ("w-latest-pages.xml.sha256", "{}\n", "sha256"),
    ],
)
def test_a_list_of_checksums_beside_a_dump_is_checked(tmp_path, name, line, algorithm):
    path = write(tmp_path / "w-latest-pages.xml", dump(page("Owl", "Hoots")))
    options = {"output": tmp_path / "index", "text": False}
    write(tmp_path / name, line.format(hashlib.new(algorithm, path.read_bytes()).hexdigest().upper()))
    assert scan(path, **options).warnings == []
    write(tmp_path / name, line.format(hashlib.new(algorithm, b"other").hexdigest()))
    with pytest.raises(InputError, match=f"checksum differs from the one in {name}"):
        scan(path, **options)
    assert name in scan(path, allow_damaged=True, **options).warnings[0]


@pytest.mark.parametrize("lost", ["pages", "links", "matched views"])
def test_max_shrink_keeps_the_previous_index(tmp_path, job, lost):
    def inputs(pages=10, links=10, views=100):
        linking = page("Owl", "".join(f"[[P{n}]]" for n in range(links)))
        write(tmp_path / "in/wiki.xml", dump(linking, *(page(f"P{n}") for n in range(10 + pages - 1))))
        day(tmp_path, 1, views)

    inputs()
    job(text=False)
    inputs(pages=8, links=9, views=90)
    kept = job(text=False, max_shrink=0.1)
    inputs(**{"pages": 8, "links": 9, "views": 90, lost.split()[-1]: 1})
    with pytest.raises(CheckFailed, match=f"of its {lost}"):
        job(text=False, max_shrink=0.1)
    assert (kept.path / "current").resolve().name == kept.generation
