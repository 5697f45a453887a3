import os
import random
from datetime import datetime

import pytest

from archive_indexer import InputError, Progress, UsageError, open_index, scan
from archive_scanners.io.folders import MOST_FILES, Member, group_files
from support import pdfs, warcs

SITE = "https://docs.test/v1/"
#: A file, its URL, and the ways in which other pages link to it.
FILES = {
    "guide/index.html": ("guide/", ["guide/", "guide", "guide/index.html", "/v1/guide/?highlight=x#top"]),
    "guide.html": ("guide.html", ["guide.html", "guide/../guide.html?v=2", "http://docs.test/v1/guide.html"]),
    "old/index.htm": ("old/index.htm", ["old/", "old", "old//index.htm"]),
    "about.html": ("about.html", ["about", "moved"]),
    "plain": ("plain", ["plain"]),
    "wiki/Node.js": ("wiki/Node.js", ["wiki/Node.js"]),
    "a b.html": ("a%20b.html", ["a b.html", "a%20b.html"]),
    "100%.html": ("100%25.html", ["100%.html", "100%25.html"]),
    "x%41.html": ("x%2541.html", ["x%2541.html"]),
    "C#.html": ("C%23.html", ["C%23.html"]),
    "Why?.html": ("Why%3F.html", ["Why%3F.html"]),
    "f(x)+y.html": ("f(x)+y.html", ["f(x)+y.html", "f%28x%29%2By.html"]),
    "café/日本.html": ("caf%C3%A9/%E6%97%A5%E6%9C%AC.html", ["café/日本.html", "caf%c3%a9/日本"]),
    os.fsdecode(b"l\xe9.html"): ("l%E9.html", ["l%E9.html"]),
    "view.php?id=1": ("view.php?id=1", ["view.php?id=1", "view.php%3Fid=1"]),
    "view.php?id=2.html": ("view.php?id=2", ["view.php?id=2", "view.php%3Fid=2.html"]),
    "view.php?p=a%2Fb c": ("view.php?p=a/b%20c", ["view.php?p=a/b%20c", "view.php%3Fp=a%252Fb%20c"]),
    "index.html?p=7.html": ("?p=7", ["./?p=7", "index.html?p=7", "index.html%3Fp=7.html"]),
    "run.pl?a=b": ("run.pl?a=b", ["run.pl?a=b"]),
    "u\u0308.html": ("u%CC%88.html", ["u\u0308.html", "\xfc.html"]),
    "tool.php.html": ("tool.php.html", ["tool.php"]),
}
CHAPTER = "<p>" + " ".join(f"word{number}" for number in range(300))
LINKS = [(href, url) for url, hrefs in FILES.values() for href in hrefs]


def page(title, *hrefs):
    links = "".join(f'<a href="{href}">link</a>' for href in hrefs)
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><p>About {title}.</p>{links}"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def rows(result, sql):
    with open_index(result.path) as index:
        return [tuple(row.values()) for row in index.sql(sql).to_pylist()]


def edges(result):
    sql = "SELECT a.url, b.url AS u FROM links JOIN pages a ON a.doc_id = src JOIN pages b ON b.doc_id = dst"
    return set(rows(result, sql))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    top = write(tmp_path_factory.mktemp("site"), {"private/secret.html": page("secret")})
    files = {name: page(f"file {number}") for number, name in enumerate(FILES)}
    files |= {f"from{number}.html": page("from", href) for number, (href, _) in enumerate(LINKS)}
    files |= {
        "index.html": page("home", "../private/secret.html", f"file://{top}/private/secret.html", "absent"),
        "moved/index.html": '<meta http-equiv="refresh" content="0; url=../about">',
        "chapter/index.html": page("chapter") + CHAPTER,
        "print.html": page("chapter") + CHAPTER + '<link rel="canonical" href="chapter/index.html">',
        "about.html.orig": page("backup"),
        "_sources/about.md.txt": page("source"),
        "logo.svg": "<!-- drawn --><svg/>",
        "objects.inv": bytes(range(256)),
        "empty.html": "",
        ".git/hidden.html": page("hidden"),
        "other-index/archive-indexer.lock": "",
        "other-index/report.html": page("report"),
    }
    folder = write(top / "it's [the] site=1", files)
    os.utime(folder / "index.html", (0, 1_700_000_000))
    os.mkfifo(folder / "pipe.html")
    for name, target in {
        "leak.html": "../private/secret.html",
        "leaks": top / "private",
        "git.html": ".git/hidden.html",
        "guide/up": "..",
        "loop": "loop",
        "latest": "old",
        "same.html": "plain",
    }.items():
        (folder / name).symlink_to(target)
    archive = warcs.warc(
        top / "a.warc.gz", warcs.response("http://a.test/", page("a", f"{SITE}guide", SITE[:-1]))
    )
    views = write(top, {"views.csv": f"url,views\n{SITE}guide/index.html,5\n{SITE}guide/,2\n"}) / "views.csv"
    return lambda: scan(archive, site=f"{SITE[:-1]}={folder}", freq=views, output=folder / "index", workers=1)


@pytest.fixture(scope="module")
def result(built):
    return built()


def test_the_pages_are_the_folders_own_documents(result):
    names = [
        "",
        "chapter/",
        "print.html",
        "latest/index.htm",
        "same.html",
        *(url for url, _ in FILES.values()),
    ]
    expected = {"http://a.test/", *(SITE + name for name in names)}
    assert {url for (url,) in rows(result, "SELECT url FROM pages WHERE title <> 'from'")} == expected
    assert rows(result, f"SELECT timestamp FROM pages WHERE url = '{SITE}'") == [
        (datetime(2023, 11, 14, 22, 13, 20),)
    ]


def test_links_lead_where_a_server_would_take_them(result):
    expected = {(f"{SITE}from{number}.html", SITE + url) for number, (_, url) in enumerate(LINKS)}
    assert edges(result) == expected | {("http://a.test/", f"{SITE}guide/"), ("http://a.test/", SITE)}
    assert rows(result, "SELECT url FROM redirects") == [(f"{SITE}moved/",)]


def test_what_is_passed_over_is_listed_and_every_file_is_counted(result):
    listed = {os.path.basename(path): reason for path, _, reason in rows(result, "FROM problems")}
    assert listed.keys() == {"pipe.html", "leak.html", "leaks", "git.html", "up", "loop"}
    assert listed["leaks"] == "it is a symbolic link out of the folder"
    with open_index(result.path) as index:
        records = index.info().counts["records"]
    assert records == result.pages + result.redirects + sum(result.skipped.values()) - len(listed)


def test_a_file_is_a_capture_at_its_time_of_modification(result, tmp_path):
    sql = "SELECT status, year(timestamp) FROM captures JOIN pages USING (url, timestamp, content_digest)"
    assert rows(result, f"{sql} WHERE url = '{SITE}'") == [(200, 2023)]
    folder = write(tmp_path / "site", {"old.html": page("old"), "new.html": page("new")})
    os.utime(folder / "old.html", (0, 1_700_000_000))
    earlier = scan(site={SITE: folder}, output=tmp_path / "index", as_of="2023", workers=1, text=False)
    assert rows(earlier, "SELECT title FROM pages") == [("old",)]


def test_views_and_canonical_links_find_a_page_by_its_other_addresses(result):
    assert rows(result, "SELECT url, views FROM pages WHERE views > 0") == [(f"{SITE}guide/", 7)]
    sql = "SELECT a.url, b.url AS u FROM pages a JOIN pages b ON b.doc_id = a.duplicate_of"
    assert rows(result, f"{sql} WHERE a.title = 'chapter'") == [(f"{SITE}print.html", f"{SITE}chapter/")]


def test_a_folders_page_is_found_by_the_name_of_its_file(result):
    with open_index(result.path) as index:
        assert index.show(f"{SITE}guide/index.html").url == f"{SITE}guide/"


def test_an_index_within_the_site_is_no_change_to_it(built, result):
    assert built().status == "unchanged"


def test_a_rerun_reads_the_groups_of_changed_added_and_removed_files(tmp_path):
    folder = write(tmp_path / "site", {f"{n}.html": page(f"t{n}", "new/") for n in range(40)})

    def rerun():
        result = scan(site={SITE: folder}, output=tmp_path / "index", workers=1, text=False)
        return result, result.splits["total"] - result.splits["reused"]

    assert rerun()[1] > 4
    before = (folder / "7.html").stat()
    write(folder, {"7.html": page("u7", "new/")})
    os.utime(folder / "7.html", ns=(before.st_atime_ns, before.st_mtime_ns))
    result, redone = rerun()
    assert (redone, rows(result, "SELECT title FROM pages WHERE url LIKE '%/7.html'")) == (1, [("u7",)])
    write(folder, {"new/index.html": page("new")})
    (folder / "8.html").unlink()
    result, redone = rerun()
    assert (result.pages, result.links) == (40, 39)
    assert redone <= 3


def test_documents_become_pages_when_asked_for(tmp_path):
    report = pdfs.pdf(pdfs.lines("The yearly report of the club."), title="Report")
    notes = f"Notes\n\nSee {SITE}get?id=1 for more."
    files = {"get?id=1": report, "cut.pdf": report[:60], "notes.md": notes}
    options = {"site": {SITE: write(tmp_path / "site", files)}, "output": tmp_path / "index", "workers": 1}
    with pytest.raises(InputError, match="--media pdf,text"):
        scan(**options)
    result = scan(media="pdf,text", **options)
    assert rows(result, "SELECT title, mime FROM pages ORDER BY title") == [
        ("Notes", "text/plain"),
        ("Report", "application/pdf"),
    ]
    assert edges(result) == {(f"{SITE}notes.md", f"{SITE}get?id=1")}
    assert [row[0] for row in rows(result, "FROM problems")] == [str(tmp_path / "site/cut.pdf")]


def test_folders_that_look_alike_and_one_folder_under_two_urls(tmp_path):
    for name in "ab":
        os.utime(write(tmp_path / name, {"index.html": page(name)}) / "index.html", (0, 0))
    sites = [f"http://{host}.test={tmp_path / name}" for host, name in ("aa", "bb", "ca", "ca")]
    result = scan(site=sites, output=tmp_path / "index", workers=1, text=False)
    assert rows(result, "SELECT host, title FROM pages ORDER BY host") == [
        ("a.test", "a"),
        ("b.test", "b"),
        ("c.test", "a"),
    ]


def test_a_trial_stops_early_and_a_cut_file_is_named(tmp_path):
    files = {"a.html": "", "b.html": page("b") + " " * (9 << 20), "c.html": page("c")}
    result = scan(site={SITE: write(tmp_path / "s", files)}, output=tmp_path / "i", limit=1, workers=1)
    assert result.pages == 1
    assert [row[:2] for row in rows(result, "FROM problems")] == [(str(tmp_path / "s/b.html"), 0)]


@pytest.mark.parametrize(
    ("argument", "error", "words"),
    [
        ("{}", UsageError, "URL=FOLDER"),
        ("docs.test={}", UsageError, "not the address of a site"),
        ("https://docs.test/?a={}", UsageError, "without a query"),
        ("https://docs.test/=", UsageError, "has no folder"),
        ("https://docs.test/={}/absent", InputError, "no such folder"),
        ("https://docs.test/={}/a.css", InputError, "not a folder"),
        ("https://docs.test/={}", InputError, "no file in it is a page"),
        ("https://docs.test/={}/empty", InputError, "no file in it is a page"),
    ],
)
def test_a_wrong_argument_is_explained(tmp_path, argument, error, words):
    (write(tmp_path, {"a.css": "p {}"}) / "empty").mkdir()
    with pytest.raises(error, match=words):
        scan(site=argument.format(tmp_path), output=tmp_path / "index", workers=1)


def test_a_site_given_as_an_input_is_pointed_to_the_option(tmp_path):
    with pytest.raises(InputError, match="--site URL=FOLDER"):
        scan(write(tmp_path / "site", {"a.html": page("a"), "a.css": "p {}"}), output=tmp_path / "index")


@pytest.mark.parametrize("intruder", [os.mkfifo, lambda path: path.symlink_to("../secret.html")])
def test_a_file_that_is_replaced_after_the_listing_is_not_indexed(tmp_path, intruder):
    write(tmp_path, {"site/a.html": page("a"), "secret.html": page("secret")})

    class Replacing(Progress):
        def stage(self, name, *arguments):
            if name == "Scanning":
                (tmp_path / "site/a.html").unlink()
                intruder(tmp_path / "site/a.html")
            return super().stage(name, *arguments)

    with pytest.raises(InputError, match=r"a\.html: it (changed during the scan|cannot be read)"):
        scan(site={SITE: tmp_path / "site"}, output=tmp_path / "index", progress=Replacing())


def test_groups_are_bounded_and_a_new_name_changes_few():
    def groups(names):
        found = group_files([Member(name, len(name), 0, 0, 0) for name in sorted(names)])
        return [tuple(member.name for member in group.members) for group in found]

    names = [f"{n % 37}/{n}.html" for n in range(10_000)]
    before = groups(names)
    assert [name for group in before for name in group] == sorted(names)
    assert max(map(len, before)) <= MOST_FILES
    assert len(before) < 300
    added = [f"{n % 37}/{n}-new.html" for n in random.Random(1).sample(range(10_000), 10)]
    assert sum(len(set(groups([*names, name])) - set(before)) for name in added) <= 15


@pytest.mark.parametrize("text", [True, False])
def test_a_rerun_opens_only_changed_files_and_equals_a_cold_scan(tmp_path, monkeypatch, text):
    from archive_scanners.web.sites import scan as scanner
    from support.dumps import every_row

    files = {f"p{n:03}.html": page(f"P{n}", f"p{n // 2:03}", f"p{n // 3:03}.html?x=1") for n in range(120)}
    files |= {f"p{n:03}.png": b"\x89PNG" for n in range(0, 120, 9)}
    files |= {
        f"p{n:03}-old.html": '<meta http-equiv=refresh content="0;p001.html">' for n in range(0, 120, 7)
    }
    folder, opened, real = write(tmp_path / "site", files), [], scanner._open
    monkeypatch.setattr(scanner, "_open", lambda job, path: opened.append(path) or real(job, path))
    options = {"site": {SITE: folder}, "text": text, "workers": 1}
    scan(output=tmp_path / "index", **options)
    assert len(opened) == len(files)

    changes = {f"p{n:03}.html": page("Changed", "p050b") for n in (3, 64, 65, 119)}
    write(folder, changes := changes | {"p050b.html": page("Added", "p003")})
    (folder / "p090.html").unlink()
    opened.clear()
    rerun = scan(output=tmp_path / "index", **options)
    assert sorted(opened) == sorted(f"{folder}/{name}" for name in changes)
    cold = scan(output=tmp_path / "cold", **options)
    assert every_row(rerun) == every_row(cold)
    assert (rerun.skipped, rerun.pages) == (cold.skipped, 120)
