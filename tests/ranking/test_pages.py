import pytest

from archive_ranking.database import literal_path
from archive_ranking.profile import Profile, Term, explain, load_profile
from archive_ranking.schema import TABLES, new_part, table_files, write_empty
from support.ranking_tables import Entry, view


def columns(db, out, table):
    files = [literal_path(file) for file in table_files(out, table)]
    described = db.execute("DESCRIBE FROM read_parquet($files, hive_partitioning = false)", files=files)
    return [(name, kind) for name, kind, *_ in described]


@pytest.mark.parametrize("entries", [[], [Entry("A", 1, links=("R",)), Entry("B", 2), Entry("R", 3, to="B")]])
def test_written_tables_have_the_listed_columns(bench, entries):
    bench.add_split(entries)
    for table, out in bench.rank().folders.items():
        assert columns(bench.db, out, table) == list(TABLES[table].items())


def test_empty_tables_have_the_listed_columns(bench):
    out = bench.folder()
    for table, expected in TABLES.items():
        write_empty(bench.db, table, out)
        assert columns(bench.db, out, table) == list(expected.items())


def test_shard_names_sort_in_order_past_five_digits(tmp_path):
    assert new_part(tmp_path, "pages").name == "part-00000.parquet"
    assert new_part(tmp_path, "pages", 99_999, 100_001) < new_part(tmp_path, "pages", 100_000, 100_001)


def test_without_views_links_and_then_length_decide(bench):
    bench.add_split([Entry("Short", links=("Hub",)), Entry("Long", length=99), Entry("Hub")])
    run = bench.rank(shard_rows=2)
    assert [(page["title"], page["views"]) for page in run.pages] == [
        ("Hub", None),
        ("Long", None),
        ("Short", None),
    ]
    assert run.written.shards == len(table_files(run.folders["pages"], "pages")) == 2


def test_covered_and_uncovered_pages_interleave(bench):
    bench.add_split([Entry(f"C{number}") for number in range(4)])
    bench.add_split([Entry(f"U{number}", length=9 - number) for number in range(2)], site="other.example")
    bench.add_views([view(f"C{number}", 9 - number) for number in range(4)])
    pages = sorted(bench.rank().pages, key=lambda page: page["rank_offset"])
    assert [page["title"] for page in pages] == ["C0", "U0", "C1", "C2", "U1", "C3"]


def test_explain_gives_the_values_that_were_scored(bench):
    bench.add_split([Entry("1066", links=("A",), length=0), Entry("A", year=None), Entry("B", length=3)])
    extra = (
        Term('it\'s "odd"', -0.3, "ln(length) -- a comment with ? and $x"),
        Term("year", 1e-3, "year(timestamp)"),
        Term("fails", 1e-4, "title::INTEGER"),
        Term("listed", 1, "title IN ('A', 'C', 'D', 'E', 'F', 'G', 'H', 'I')"),
        Term("views", 2, "views / N"),
    )
    profile = Profile(load_profile(None, {}).terms + extra)
    run = bench.rank(profile=profile)
    assert run.written.undefined == {'it\'s "odd"': 1, "year": 1, "fails": 2, "views": 3}
    for page in run.pages:
        score = 0.0
        for term, value in zip(
            profile.terms, explain(bench.db.connection, profile.terms, page, 3), strict=True
        ):
            score += term.weight * value
        assert score == page["score"]
