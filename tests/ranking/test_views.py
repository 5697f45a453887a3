import random
from datetime import date

import pytest

from archive_ranking.resolve import DOCS
from archive_ranking.view_ids import PageIds
from archive_ranking.views import SQL, VIEWS, ViewsInput, join_views
from support.ranking_tables import Entry, read_file, view

OTHER = "other.example"


def day(number):
    return date(2024, 1, number)


@pytest.fixture
def join(bench):
    bench.add_split([Entry("A", 1), Entry("B", 2), Entry("R", 3, to="A"), Entry("Broken", 4, to="Gone")])
    bench.add_split([Entry("X", 1)], site=OTHER)
    resolved, _ = bench.resolve()
    titles = {row["doc_id"]: row["title"] for row in read_file(resolved / DOCS)}

    def run(combine):
        out = bench.folder()
        report = join_views(bench.db, resolved, bench.inputs, combine, out)
        return {
            titles[row["doc_id"]]: (row["views"], row["popularity"]) for row in read_file(out / VIEWS)
        }, report

    return run


def test_the_id_decides_before_the_title_and_a_row_counts_once(bench, join):
    bench.add_views(
        [
            view("B", 1, page_id=1),
            view("R", 10, page_id=1),
            view("R", 100, page_id=3),
            view("R", 1000, page_id=99),
            view(None, 10000, page_id=3),
        ]
    )
    pages, report = join("sum")
    assert pages == {"A": (11111, 11111), "B": (0, 0)}
    assert (report.matched_rows, report.matched_views) == (5, 11111)


def test_the_report_counts_each_group_and_names_the_largest_misses(bench, join):
    bench.add_views([view("A", 7, rows=3), view("Broken", 30, rows=2), view(None, 40, page_id=77)])
    bench.add_views([view("Broken", 20), *(view(f"M{n}", n) for n in range(12))], group=1)
    bench.inputs.append(ViewsInput([], 2, None, None))
    _, report = join("sum")
    assert [tuple(group.values()) for group in report.groups] == [
        (0, 6, 3, 77, 7),
        (1, 13, 0, 86, 0),
        (2, 0, 0, 0, 0),
    ]
    assert (report.rows, report.matched_rows, report.views, report.matched_views) == (19, 3, 163, 7)
    assert report.unmatched == [("Broken", 50), ("page id 77", 40), *((f"M{n}", n) for n in range(11, 3, -1))]


def test_an_unmatched_row_still_covers_its_site(bench, join):
    bench.add_views([view("Nothing", 5, site=OTHER)])
    assert join("sum")[0] == {"X": (0, 0)}


def test_inputs_without_files_cover_nothing(bench, join):
    bench.inputs.append(ViewsInput([], 0, day(1), day(2)))
    pages, report = join("median")
    assert (pages, report.rows, report.days) == ({}, 0, 0)


def test_a_spike_does_not_move_the_median(bench, join):
    rows = [view("A", 9000, day(2)), view("B", 4, day(1)), view("B", 5, day(2)), view("B", 6, day(3))]
    bench.add_views(rows)
    assert join("median")[0] == {"A": (9000, 0), "B": (15, 5)}


def test_spanned_days_count_as_zero_but_gaps_between_files_do_not(bench, join):
    bench.add_views([view("A", 8, day(1))], first_day=day(1), last_day=day(3))
    bench.add_views([view("A", 2, day(20))], first_day=day(20), last_day=day(20))
    bench.add_views([view("R", 4, day(20))], first_day=day(20), last_day=day(20))
    pages, report = join("median")
    assert (pages["A"], report.days) == ((14, 3), 4)


def test_a_file_without_days_is_one_day_whatever_it_spans(bench, join):
    bench.add_views([view("A", 10), view("R", 20)], first_day=day(1), last_day=day(31))
    bench.add_views([view("A", 50), view("B", 1)])
    pages, report = join("median")
    assert (pages, report.days) == ({"A": (80, 40), "B": (1, 0.5)}, 2)


def test_each_site_has_its_own_days(bench, join):
    bench.add_views([view("A", 3, day(1))], first_day=day(1), last_day=day(9))
    bench.add_views([view("X", 7, day(15), site=OTHER)])
    assert join("median")[0] == {"A": (3, 0), "B": (0, 0), "X": (7, 7)}


def test_a_sum_past_64_bits_saturates(bench, join):
    bench.add_views([view("A", 2**62), view("R", 2**62)])
    assert join("sum")[0]["A"][0] == 2**63 - 1


def test_the_array_of_days_gives_the_medians_of_the_sql(bench, join, monkeypatch):
    rng = random.Random(0)
    for on in (*map(day, range(1, 7)), None, None, day(2)):
        rows = [view(rng.choice("ABR"), rng.randrange(9), on) for _ in range(4)]
        bench.add_views([*rows, view("X", rng.randrange(9), on, site=OTHER)] if rng.random() < 0.6 else rows)
    by_sql = join("median")
    monkeypatch.setattr("archive_ranking.views.RANGE_ROWS", 9)
    monkeypatch.setitem(SQL.sections, "median", "SELECT error('not by arrays')")
    assert join("median") == by_sql


@pytest.mark.parametrize("combine", ["sum", "median"])
def test_the_array_of_page_ids_gives_what_the_join_does(bench, join, monkeypatch, combine):
    for on in (day(1), None, None):
        rows = [view("B", 5, on, page_id=1), view("R", 7, on, page_id=3, rows=2), view("A", 11, on)]
        rows += [view("B", 2**40, on, page_id=2), view("B", 3, day(2), page_id=2)]
        rows += [view("Gone", 4, on, page_id=10**12), view("Broken", 6, on, page_id=4)]
        bench.add_views([*rows, view("X", 9, on, page_id=1, site=OTHER)])
    joined = join(combine)
    monkeypatch.setattr("archive_ranking.view_matches.MANY_IDS", 1)
    found, match = [], PageIds.match
    monkeypatch.setattr(PageIds, "match", lambda *given: found.append(match(*given)) or found[-1])
    assert join(combine) == joined
    assert [sum(total["views"] for total in totals) for totals in found] == [21, 21, 21]
