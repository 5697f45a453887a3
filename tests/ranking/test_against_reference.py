"""Seeded random wikis, full of repeats, chains and loops, through every step."""

import json
import random
from collections import Counter
from dataclasses import asdict
from datetime import date

import pytest

from archive_ranking import links, resolve, view_matches, views
from archive_ranking.database import Database
from support import naive_ranking as naive
from support.ranking_tables import SITE, Entry, Workbench, view

DAYS = [date(2024, 3, day) for day in range(1, 5)]


def fill(bench, seed):
    rng = random.Random(seed)
    titles = [f"T{number}" for number in range(110)]

    def entry():
        return Entry(
            rng.choice(titles),
            page_id=rng.choice([None, rng.randrange(300), rng.randrange(300)]),
            to=rng.choice([*titles, ""]) if rng.random() < 0.5 else None,
            links=tuple(rng.sample(titles, rng.choice([0, 2, 12]))),
            year=rng.choice([None, 2020, 2021]),
            revision_id=rng.choice([None, 1, 2]),
            namespace=rng.choice([0, 0, 0, 0, 4]),
            length=rng.randrange(2),
        )

    entries = [entry() for _ in range(240)]
    for start in range(0, len(entries), 60):
        bench.add_split(entries[start : start + 60])
    bench.add_split([Entry(f"U{number}", number) for number in range(7)], site="other.example")
    rows = [
        view(
            rng.choice(titles), rng.randrange(1, 4), rng.choice(DAYS), rng.choice([None, rng.randrange(300)])
        )
        for _ in range(300)
    ]
    bench.add_views(rows[:100])
    bench.add_views(rows[100:])
    return entries, rows


def shrink_ranges(monkeypatch):
    monkeypatch.setattr(links, "RANGE_ROWS", 25)
    monkeypatch.setattr(resolve, "RANGE_ROWS", 5)
    monkeypatch.setattr(views, "RANGE_ROWS", 60)
    monkeypatch.setattr(view_matches, "MANY_IDS", 1)


@pytest.mark.parametrize("seed", range(4))
def test_every_step_equals_the_naive_rules(bench, monkeypatch, seed):
    if seed >= 2:
        shrink_ranges(monkeypatch)
    combine = ("sum", "median")[seed % 2]
    entries, rows = fill(bench, seed)
    run = bench.rank(combine, shard_rows=9)
    current = naive.current_entries(entries)
    title = {page["doc_id"]: page["title"] for page in run.pages}

    ends = {e.title: naive.follow(current, e.title) for e in current.values() if e.namespace == 0}
    assert {page["title"]: page["page_id"] for page in run.pages if page["host"] == SITE} == {
        name: current[name].page_id for name, (end, _) in ends.items() if end == name
    }
    assert sorted((row["title"], title[row["doc_id"]]) for row in run.redirects) == sorted(
        (name, end) for name, (end, _) in ends.items() if end not in (None, name)
    )
    superseded = sum(entry.namespace == 0 for entry in entries) - len(ends)
    assert run.resolved.skipped == Counter([why for _, why in ends.values() if why], superseded=superseded)

    pairs = [(row["dst"], row["src"]) for row in run.links]
    assert pairs == sorted(set(pairs))
    assert run.via_template == naive.links(current)
    assert run.linked.links == len(pairs)

    daily, offsets = naive.daily_views(current, rows), naive.offsets(run.pages)
    assert run.views.views - run.views.matched_views == daily[None].total()
    for page in run.pages:
        days = daily[page["title"]]
        popularity = naive.median(days, DAYS) if combine == "median" else days.total()
        expected = (days.total(), popularity) if page["host"] == SITE else (None, None)
        assert (page["views"], page["popularity"]) == expected
        assert page["inlinks"] == sum(dst == page["doc_id"] for dst, _ in pairs)
        assert page["outlinks"] == sum(src == page["doc_id"] for _, src in pairs)
        assert page["rank_offset"] == offsets[page["url"]]
        assert page["score"] == pytest.approx(naive.default_score(page, len(run.pages)), abs=1e-12)
    assert run.pages == sorted(run.pages, key=lambda page: (-page["score"], page["rank_offset"]))
    assert [page["rank"] for page in run.pages] == list(range(1, run.resolved.pages + 1))


def test_rows_do_not_depend_on_threads_memory_or_ranges(bench, monkeypatch, tmp_path):
    fill(bench, 9)
    first = bench.rank("median")
    shrink_ranges(monkeypatch)
    with Database(200 << 20, 4, tmp_path / "spill") as db:
        other = Workbench(db, tmp_path / "other")
        fill(other, 9)
        second = other.rank("median", shard_rows=7)
    assert len(list(second.folders["links"].glob("links/*"))) > 1
    for name in ("pages", "links", "redirects", "resolved", "linked", "pagerank", "views"):
        assert getattr(first, name) == getattr(second, name)


def test_steps_leave_nothing_behind_and_report_as_json(bench):
    fill(bench, 1)
    run = bench.rank()
    assert bench.db.execute("SHOW ALL TABLES") == []
    assert bench.db.execute("FROM duckdb_variables()") == []
    reports = [
        asdict(one) for one in (run.resolved, run.templates, run.linked, run.pagerank, run.views, run.written)
    ]
    assert json.loads(json.dumps(reports))[0] == reports[0]
