"""Matomo's and GA4's reports under headings that no list of words holds."""

from datetime import date

import pytest

from archive_scanners.errors import BadInput
from archive_scanners.views.output import FOLDER, NO_TITLE
from support.views_reading import read_content

WEB = {"sites": [], "web": True}
AUGUST = (date(2026, 8, 1), date(2026, 8, 31))
VIEWS = {"http://a.example/": 1234, "http://a.example/owl": 50}
MATOMO = {
    "date": ("Päivä", "2026-08-01", "2026-08-31"),
    "weeks": ("Päivä", '"2026-08-01,2026-08-07"', '"2026-08-25,2026-08-31"'),
    "months": ("Päivä", "2026-08", "2026-08"),
    "site": ("idSite", "41000", "41000"),
    "label": ("Otsikko", "/index", "/owl"),
    "unique": ("Uniikit katselut", "900", "40"),
    "visitors": ("Kävijät", "800", "40"),
    "all unique": ("Kävijät", "900", "40"),
    "views": ("Katselut", "1234", "50"),
    "grouped": ("Katselut", "1\u202f234", "50"),
    "seconds": ("Aika (sekunteina)", "12340", "1000"),
    "time": ("Aika", "12340", "1000"),
    "average": ("Keskiaika", "00:00:10", "00:00:20"),
    "rates": ("Pomput\tPoistumiset", "33 %\t20 %", "%5\t%0"),
    "url": ("Metatieto: url", *VIEWS),
    "segment": ("Metatieto: segment", "pageUrl==a", "pageUrl==b"),
    "referrers": ("Metatieto: segment", "referrerName==a", "referrerName==b"),
}


def matomo(columns, delimiter=",", more=""):
    rows = zip(*(MATOMO[name] for name in columns.split(", ")), strict=True)
    return ("\n".join(map("\t".join, rows)) + more).replace("\t", delimiter).encode("utf-16")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "metrics",
    [
        "unique, views, seconds, average, rates",
        "unique, visitors, grouped, seconds",
        "unique, all unique, views, seconds",
        "unique, all unique, views, time, average",
        "unique, visitors, views, time",
        "unique, views, time, visitors",
        "unique, views",
    ],
)
def test_matomos_views(tmp_path, metrics, delimiter):
    read = read_content(tmp_path, matomo(f"label, {metrics}, url, segment", delimiter), **WEB)
    assert (read.views, read.skipped) == (VIEWS, {})


def test_matomo_without_metadata(tmp_path):
    table = matomo("label, unique, views, time, average, rates")
    assert read_content(tmp_path, table, **WEB).views == {"/": 1234, "/owl": 50}


@pytest.mark.parametrize(
    "columns",
    [
        "label, views, seconds, url",
        "url, visitors, unique, label",
        "label, unique, time, average, url",
        "label, views, unique, seconds, url",
        "label, unique, visitors, seconds, url",
        "label, unique, all unique, views, time, url",
        "label, unique, views, seconds, url, referrers",
    ],
)
def test_a_doubt_about_matomos_views_is_refused(tmp_path, columns):
    with pytest.raises(BadInput, match=r"(?s)report of Matomo.*--freq-columns"):
        read_content(tmp_path, matomo(columns), **WEB)


def test_named_columns_are_still_matomos(tmp_path):
    table = matomo("label, views, seconds, url")
    assert read_content(tmp_path, table, columns="1,2", **WEB).views == VIEWS


@pytest.mark.parametrize("period", ["date", "weeks", "months", "site, date"])
def test_matomos_dates(tmp_path, period):
    table = matomo(f"{period}, label, unique, views, seconds, url")
    read = read_content(tmp_path, table, by_day=True, **WEB)
    assert (read.views, (read.file.first_day, read.file.last_day)) == (VIEWS, AUGUST)
    assert read.by("day") == (
        dict(zip(AUGUST, (1234, 50), strict=True)) if "date" in period else {None: 1284}
    )


def test_matomos_rows_of_no_page(tmp_path):
    more = "\nMuut,7,7,0,,\n/blog/ - Muut,7,7,0,,pageUrl=^c\n/Osoite puuttuu,7,7,0,,\nblog,7,7,0,,pageUrl=^c"
    read = read_content(tmp_path, matomo("label, unique, views, seconds, url, segment", more=more), **WEB)
    assert (read.views, read.skipped) == (VIEWS, {NO_TITLE: 3, FOLDER: 1})


COMMENTS = f"# {'-' * 40}\n# 속성: 20190101\n# {'-' * 40}\n# \n# 시작일\u00a0: 20260801\n# 종료일：20260831\n"
PAGES = "경로,조회수,사용자,사용자당 조회수,시간,이벤트 수,수익\n/,1234,800,1.5425,58.1,4000,0\n"
PAGES += "/owl,50,40,1.25,9,90,0\n"
LANDING = "방문 페이지,세션수\n/,700\n\n"


@pytest.mark.parametrize(
    "table",
    [
        PAGES,
        PAGES.replace(",", ";").replace(".", ","),
        LANDING + PAGES,
        PAGES.replace("1.25", "1.25E+00") + "/,0,0,0,0,0,0\n",
        "제목,경로,조회수,사용자,새 사용자,비율,이벤트\nA,/,1234,800,7,1.54,4000\nB,/owl,50,40,3,1.25,90\n",
    ],
)
def test_ga4(tmp_path, table):
    comments = COMMENTS.replace("\n", ";;\n") if ";" in table else COMMENTS
    read = read_content(tmp_path, comments + table, **WEB)
    assert (read.views, (read.file.first_day, read.file.last_day)) == ({"/": 1234, "/owl": 50}, AUGUST)


def test_a_sum_below_ga4s_rows(tmp_path):
    table = PAGES + "/a,4,2,2,9,9,0\nTotal,1288,842,4.79,76.1,4099,0\n"
    assert read_content(tmp_path, COMMENTS + table, **WEB).views == {"/": 1234, "/owl": 50, "/a": 4}


def test_referrers_are_not_the_pages(tmp_path):
    table = "리퍼러,경로,조회수\nhttps://b.example/,/,1\n,/,2\n,/owl,4\n"
    assert read_content(tmp_path, COMMENTS + table, **WEB).views == {"/": 3, "/owl": 4}


def test_ga4s_days_and_hosts(tmp_path):
    table = PAGES.replace("경로", "날짜,호스트,경로").replace("\n/,", "\n20260801,a.example,/,")
    table = table.replace("\n/owl", "\n20260831,b.example,/owl")
    read = read_content(tmp_path, COMMENTS + table, by_day=True, **WEB)
    assert read.by("site", "day") == {("a.example", AUGUST[0]): 1234, ("b.example", AUGUST[1]): 50}


@pytest.mark.parametrize(
    "table",
    [
        "방문 페이지,세션수,사용자,새 사용자,시간\n/,900,800,700,58.1\n/owl,45,40,30,9.5\n",
        "경로,이벤트 수,사용자,사용자당 이벤트,수익\n/,4000,800,5,0\n/owl,90,40,2.25,0\n",
        LANDING + "경로,조회수\n/,1234\n",
    ],
)
def test_a_doubt_about_ga4s_views_is_refused(tmp_path, table):
    with pytest.raises(BadInput, match=r"(?s)could be in any.*--freq-columns"):
        read_content(tmp_path, COMMENTS + table, **WEB)
