"""The page of figures, and the projection that is computed from kept results."""

from benchmarks import machine, markdown, projection, results, scale, speed
from benchmarks.__main__ import SUITES, run_suites
from benchmarks.projection import Sample, Samples
from benchmarks.workspace import Workspace


def block(name, text):
    return f"Prose.\n<!-- figures: {name} -->\n\n{text}\n\n<!-- end -->\n"


def test_a_failing_suite_loses_no_other_result(tmp_path):
    page, workspace = tmp_path / "page.md", Workspace(tmp_path, tmp_path / "work", runs=1)
    page.write_text("".join(block(name, "Old") for name in ("machine", "a", "b", "c", "d")))
    suites = {"a": lambda _: r"One \1", "b": lambda _: 1 / 0, "c": lambda _: "Two\n\nlines"}
    assert run_suites(suites, workspace, 1, page) == ["b"]
    hardware = machine.describe(1)
    texts = {"machine": hardware, "a": r"One \1", "b": "Old", "c": "Two\n\nlines", "d": "Old"}
    assert page.read_text() == "".join(block(*each) for each in texts.items())
    assert results.load(workspace, "c", hardware).text == "Two\n\nlines"
    assert results.load(workspace, "c", "Another machine") is results.load(workspace, "b", hardware) is None


def test_each_block_of_the_page_has_a_suite():
    names = results.suites_on(results.PAGE)
    assert len(names) == len(set(names) & SUITES.keys()) > 10


def test_the_projection_scales_each_cost_by_its_own_input():
    def sample(seconds, **tables):
        return Sample(seconds, int(projection.XML_BYTES / 1000), tables, 50_000_000)

    def steps(**seconds):
        idle = [[name, "", *["0"] * 5] for name in scale.STEPS]
        busy = [[name, "", each, each, *["1,000"] * 3] for name, each in seconds.items()]
        return markdown.table(scale.HEADER, idle + busy, 2)

    samples = Samples(
        sample(1), sample(7, texts=30_000_000), sample(2), sample(5), sample(2), sample(4, search_words=5e6)
    )
    views = markdown.table(speed.HEADER, [["Daily (60 MB)", "`scan`", "7", "", "", "", ""]], 2)
    ranking = steps(generate="99", links="600", night="60")
    text = projection.project(samples, results.Result(views, "", 1), results.Result(ranking, "", 0.5))
    rows = list(markdown.rows_of(text))
    minutes = [float(row["CPU minutes"]) for row in rows if "Work" in row]
    assert minutes == [100, 50, 2, 30, 20, 202, 3]
    assert [float(row["GB"]) for row in rows if "Disk" in row] == [30, 0, 0, 0, 0.3, 2, 20, 52.3, 2]
