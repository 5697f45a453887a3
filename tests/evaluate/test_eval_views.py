import gzip
import hashlib
import json
import math
import random
import shutil
import statistics
from itertools import accumulate

import numpy as np
import pytest
from scipy.stats import pearsonr, rankdata

from archive_indexer import InputError, UsageError, open_index, scan
from archive_indexer.cli.app import run
from support import real
from support.dumps import dump, page, rows, write
from support.warcs import response, warc

TITLES = [f"Page {number}" for number in range(120)]
ODD_TITLES = ["Ērglis", "AC/DC", "50% off", "Who's there?"]


def table(path, views):
    return write(path, "title\tviews\n" + "".join(f"{name}\t{count}\n" for name, count in views.items()))


def seeded_views(seed):
    rng = random.Random(seed)
    return {title: int(rng.paretovariate(0.8)) for title in rng.sample(TITLES, 80)} | {"Main Page": 10**6}


def judge(index, **options):
    with open_index(index) as handle:
        return handle.eval(workers=1, **options)


def by_name(result):
    return {order.name: order for order in result.orders}


@pytest.fixture(scope="module")
def wiki(tmp_path_factory):
    """An index with neither its cache nor its dump, beside the views that built it and later ones."""
    folder, rng = tmp_path_factory.mktemp("it's [a] *"), random.Random(1)
    pages = [
        page(title, " ".join(f"[[{to}]]" for to in rng.sample(TITLES, rng.randrange(5))), id=number)
        for number, title in enumerate(["Main Page", *rng.sample(TITLES, len(TITLES)), *ODD_TITLES], 1)
    ]
    source = write(folder / "dump.xml", dump(*pages, page("Alias", redirect="Page 7", id=900)))
    scan(source, freq=table(folder / "built.tsv", seeded_views(2)), output=folder / "index", text=False)
    table(folder / "later.tsv", seeded_views(3))
    source.unlink()
    shutil.rmtree(folder / "index" / "cache")
    return folder


def test_every_figure_equals_a_naive_reference(wiki):
    with open_index(wiki / "index") as handle:
        everything = handle.sql("SELECT *, md5_number('eval ' || url)::VARCHAR AS tie FROM pages").to_pylist()
    pages, later = [each for each in everything if each["kind"] != "main"], seeded_views(3)
    keys = {
        "index": lambda each: each["rank"],
        "alphabet": lambda each: each["title"],
        "dump order": lambda each: each["page_id"],
        "length": lambda each: -each["length"],
        "in-links": lambda each: -each["inlinks"],
        "PageRank": lambda each: -each["pagerank"],
        "views": lambda each: -each["views"],
        "without doc_rank": lambda each: -each["pagerank"],
        "without links": lambda each: each["rank_offset"],
        "without slashes": lambda each: each["rank"],
        "without wiki": lambda each: each["rank"],
    }
    best = sorted((later.get(each["title"], 0) for each in pages), reverse=True)
    result = judge(wiki / "index", freq=wiki / "later.tsv")
    assert (list(by_name(result)), result.warnings) == (list(keys), [])
    assert (result.pages, result.views) == (len(pages), sum(best))

    def dcg(gains):
        return sum(gain / math.log2(place + 1) for place, gain in enumerate(gains, 1))

    for order in result.orders:
        ordered = sorted(pages, key=lambda each: (keys[order.name](each), int(each["tie"])))
        gains = [later.get(each["title"], 0) for each in ordered]
        ranks = [best.index(gain) + (best.count(gain) + 1) / 2 for gain in gains]
        sizes = {share: math.ceil(share * len(pages)) for share in (0.01, 0.1, 0.25)}
        shares = [total / sum(best) for total in accumulate(gains, initial=0)]
        capture = {share: sum(gains[:size]) / sum(best[:size]) for share, size in sizes.items()}
        curve = [shares[math.ceil(point * len(pages))] for point in result.curve_points]
        assert order.capture == pytest.approx(capture, abs=1e-6), order.name
        assert order.curve == pytest.approx(curve, abs=1e-6)
        assert order.ndcg == pytest.approx(dcg(gains) / dcg(best), abs=1e-6)
        assert order.spearman == pytest.approx(statistics.correlation(range(len(ranks)), ranks), abs=1e-6)


@pytest.mark.parametrize(
    ("content", "viewed"),
    [
        ("title,views\nalias,4\nPage_7,3\nNowhere,9\n", 1),
        ("title\tviews\n%C4%92rglis\t1\nAC/DC\t2\n50%25_off\t3\nWho's_there?\t1\n", 4),
        ("page_id,views\n5,7\n", 1),
        ("url,views\nhttp://en.m.wikipedia.org/wiki/Alias,7\n", 1),
        ("en Alias 3 0\nen.m Page_8 4 0\nde Page_9 5 0\n", 2),
    ],
)
def test_pages_are_found_as_in_a_scan(wiki, tmp_path, content, viewed):
    result = judge(wiki / "index", freq=write(tmp_path / "views.txt", content))
    assert (result.views, result.viewed_pages) == (7, viewed)


def test_web_pages_get_the_views_that_a_scan_gives_them(tmp_path):
    crawl = warc(
        tmp_path / "crawl.warc.gz",
        *(response(f"https://a.test/{name}", f"<p>On {name}") for name in ("", "one", "two", "caf%C3%A9")),
        response("https://a.test/old", status=301, headers={"Location": "/two"}),
        response("https://b.test/other", "<p>Uncovered"),
    )
    views = write(tmp_path / "views.csv", "path,views\n/,50\n/old,3\n/two,4\n/café,2\n/lost,1\n")
    scan(crawl, freq=views, freq_host="a.test", output=tmp_path / "index", text=False)
    urls = write(tmp_path / "urls.csv", "url,views\nhttp://a.test/old,7\nhttps://a.test/café,2\n")
    for result in (
        judge(tmp_path / "index", freq=views, freq_host="a.test"),
        judge(tmp_path / "index", freq=urls, profile="web"),
    ):
        assert (result.pages, result.viewed_pages, result.views) == (3, 2, 9)
        assert "built this index" in result.warnings[0]
    with pytest.raises(InputError, match="--freq-host"):
        judge(tmp_path / "index", freq=views)


def test_the_table_that_built_the_index_is_noticed(wiki, tmp_path):
    packed = write(tmp_path / "other.gz", gzip.compress((wiki / "built.tsv").read_bytes()))
    assert "built.tsv built this index" in judge(wiki / "index", freq=wiki / "built.tsv").warnings[0]
    assert "equal those that built" in judge(wiki / "index", freq=packed).warnings[0]


def test_a_trial_changes_the_profile_and_not_the_index(wiki):
    def files():
        paths = (wiki / "index").rglob("*")
        return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in paths}

    before = files()
    links = by_name(judge(wiki / "index", freq=wiki / "later.tsv", profile="links"))
    weighed = by_name(judge(wiki / "index", freq=wiki / "later.tsv", weights={"doc_rank": 0}))
    assert links["profile"].curve == links["PageRank"].curve == weighed["profile"].curve
    assert links["index"] == weighed["index"] != links["profile"]
    assert files() == before


def test_scan_takes_a_shipped_profile_beside_a_folder_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(tmp_path / "views" / "day.tsv", {"A": 1, "B": 2})
    source = write(tmp_path / "dump.xml", dump(page("A"), page("B")))
    scan(source, freq="views", profile="views", text=False)
    assert rows("index", "SELECT bool_and(score = doc_rank) FROM pages") == [(True,)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": "link"}, "default, links, views, web"),
        ({"weights": {"nothing": 1}}, "no such term"),
        ({"queries": "queries.tsv"}, "either --freq"),
        ({"freq": None}, "either --freq"),
        ({"freq": None, "queries": "queries.tsv", "freq_days": 3}, "--freq-days goes with --freq"),
        ({"freq": None, "queries": "queries.tsv"}, "--no-text"),
    ],
)
def test_wrong_usage(wiki, options, message):
    with pytest.raises(UsageError, match=message):
        judge(wiki / "index", **{"freq": wiki / "later.tsv"} | options)


@pytest.mark.parametrize("views", [{"Nowhere": 5}, {"Main Page": 5}, {"Page 1": 0}])
def test_views_that_judge_nothing_exit_3(wiki, tmp_path, capsys, views):
    assert run(["eval", "-i", str(wiki / "index"), "--freq", str(table(tmp_path / "v.tsv", views))]) == 3
    assert "match no page" in capsys.readouterr().err


def test_the_command_prints_a_table_or_json(wiki, capsys):
    line = ["eval", "-i", str(wiki / "index"), "--freq", str(wiki / "later.tsv")]
    assert run([*line, "--json"]) == 0
    first = json.loads(capsys.readouterr().out)["orders"][0]
    assert run(line) == 0
    printed = [each.split() for each in capsys.readouterr().out.splitlines()]
    figures = [*(first["capture"][top] for top in ("0.01", "0.1", "0.25")), first["ndcg"], first["spearman"]]
    assert ["index", *(f"{figure:.3f}" for figure in figures)] in printed
    spans = [f"{low:.3f} to {high:.3f}" for low, high in first["intervals"].values()]
    assert ["index", *" ".join(spans).split()] in printed


def test_intervals_are_repeatable_and_differences_are_paired(wiki):
    result = judge(wiki / "index", freq=wiki / "later.tsv")
    assert result == judge(wiki / "index", freq=wiki / "later.tsv")
    index, same, other = (by_name(result)[name] for name in ("index", "without wiki", "alphabet"))
    assert index.intervals["ndcg"][0] < index.ndcg < index.intervals["ndcg"][1]
    assert set(same.difference_intervals.values()) == {(0, 0)}
    assert other.differences["capture_0.1"] == pytest.approx(other.capture[0.1] - index.capture[0.1])
    assert other.difference_intervals["ndcg"][0] < other.differences["ndcg"]


def test_equal_views_have_no_interval_for_spearman(wiki, tmp_path, capsys):
    views = table(tmp_path / "v.tsv", dict.fromkeys(TITLES + ODD_TITLES, 2))
    index = judge(wiki / "index", freq=views).orders[0]
    assert (index.spearman, "spearman" in index.intervals, index.intervals["ndcg"]) == (None, False, (1, 1))
    assert run(["eval", "-i", str(wiki / "index"), "--freq", str(views)]) == 0
    assert "1.000 to 1.000" in capsys.readouterr().out


@pytest.mark.parametrize(("pages", "draws"), [(200, 8000), (5000, 600)])
def test_intervals_are_those_of_a_naive_bootstrap_of_the_pages(tmp_path, pages, draws):
    rng = np.random.default_rng(pages)
    worth = rng.lognormal(2, 1, pages)
    earlier, later = (np.rint(worth * rng.lognormal(0, 0.5, pages)).astype(int) + 1 for _ in range(2))
    titles = [f"P{number}" for number in range(pages)]
    source = write(tmp_path / "dump.xml", dump(*(page(each, id=at) for at, each in enumerate(titles, 1))))
    built = table(tmp_path / "a.tsv", dict(zip(titles, earlier, strict=True)))
    scan(source, freq=built, output=tmp_path / "index", text=False, workers=1)
    ranked = [
        int(title[1:]) for (title,) in rows(tmp_path / "index", "SELECT title FROM pages ORDER BY rank")
    ]
    places = np.sort(rng.integers(pages, size=(draws, pages)))
    gains, discounts = later[ranked][places], 1 / np.log2(np.arange(pages) + 2)
    best, sizes = -np.sort(-gains), (pages // 100, pages // 10, pages // 4)
    resamples = [
        *(gains[:, :size].sum(axis=1) / best[:, :size].sum(axis=1) for size in sizes),
        gains @ discounts / (best @ discounts),
        pearsonr(rankdata(places, axis=1), rankdata(-gains, axis=1), axis=1).statistic,
    ]
    views = table(tmp_path / "b.tsv", dict(zip(titles, later, strict=True)))
    found = judge(tmp_path / "index", freq=views).orders[0].intervals
    for name, (low, high) in zip(found, np.quantile(resamples, [0.025, 0.975], axis=1).T, strict=True):
        assert found[name] == pytest.approx((low, high), abs=0.15 * (high - low)), name


def test_latgalian_views_predict_the_next_year(tmp_path):
    source, index = real("wiki/ltgwiki-201709-pages-articles.xml.bz2"), tmp_path / "index"
    for freq, least in ((None, 0.53), (real("views/ltg.wikipedia-2017.json"), 0.97)):
        scan(source, freq=freq, output=index, text=False, workers=1)
        orders = by_name(judge(index, freq=real("views/ltg.wikipedia-2018.json")))
        assert orders["index"].capture[0.1] >= least
        assert round(orders["alphabet"].capture[0.1], 2) == 0.24


@pytest.mark.parametrize("name", ["eval", "report"])
def test_the_remedy_for_a_damaged_table_works(wiki, tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    views = table(tmp_path / "v.tsv", {"Page 1": 5, "Page 2": "n/a?", "Page 3": 3})
    line = [name, "-i", str(wiki / "index"), "--freq", str(views), "--json"]
    assert run(line) == 3
    assert "--allow-damaged" in capsys.readouterr().err
    assert run([*line, "--allow-damaged"]) == 0
    result = json.loads(capsys.readouterr().out)
    result = result.get("evaluation", result)
    assert result["views"] == 8
    assert "passed over" in result["warnings"][0]


def test_an_unknown_keyword_is_a_type_error(wiki):
    with pytest.raises(TypeError, match="freq_dayz"):
        judge(wiki / "index", freq=wiki / "later.tsv", freq_dayz=3)
