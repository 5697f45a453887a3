"""Cache keys and the order of steps, as they follow from what each step reads."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from operator import itemgetter

import pytest

from archive_indexer import Progress
from archive_indexer.engine.cache import Cache, seal
from archive_indexer.engine.steps import Engine, Keyed, Lane, step
from archive_indexer.engine.tasks import Call, Runner
from archive_ranking.database import Database


@dataclass
class Sum:
    total: int


@pytest.fixture
def run(tmp_path):
    def run(steps, lanes=1, **context):
        scratch = tmp_path / f"scratch-{len(list(tmp_path.iterdir()))}"
        scratch.mkdir()
        with ExitStack() as stack:
            dbs = [stack.enter_context(Database(100 << 20, 1, scratch)) for _ in range(lanes)]
            engine = Engine(
                Cache(tmp_path / "cache", scratch), Runner(), "", *(Lane(db, Progress()) for db in dbs)
            )
            return engine.run_steps(steps, context)

    return run


def test_a_change_redoes_the_steps_that_read_it_and_no_others(run):
    built = []

    @step(itemgetter("a"))
    def first(work, a):
        built.append("first")
        return Sum(a)

    @step(itemgetter("b"))
    def other(work, b):
        built.append("other")

    @step(first, itemgetter("c"))
    def last(work, first, c):
        built.append("last")
        return Sum(first.result["total"] + c)

    def redone(**context):
        built.clear()
        assert run([first, other, last], **context)[last].result == {"total": context["a"] + context["c"]}
        return built

    assert redone(a=1, b=1, c=1) == ["first", "other", "last"]
    assert redone(a=1, b=1, c=1, unread=2) == []
    assert redone(a=1, b=2, c=1) == ["other"]
    assert redone(a=1, b=2, c=5) == ["last"]
    assert redone(a=2, b=2, c=5) == ["first", "last"]


def test_a_keyed_value_counts_by_its_key_and_is_prepared_only_for_work(run):
    prepared = []

    @step(lambda context: Keyed(context["value"], context["key"], lambda: prepared.append(context["value"])))
    def copy(work, value):
        return Sum(value)

    totals = [run([copy], value=value, key=key)[copy].result["total"] for value, key in enumerate("aab")]
    assert (totals, prepared) == ([0, 0, 2], [0, 2])


def test_only_the_tasks_with_new_arguments_run(run, tmp_path):
    @step(itemgetter("names"), runs_tasks=True)
    def touch(run_tasks, names):
        calls = [
            Call("support.worker_acts:touch", (Keyed(tmp_path / name, name),), 1, name) for name in names
        ]
        return {"touched": run_tasks(calls, "")}

    run([touch], names="ab")
    (tmp_path / "a").unlink()
    assert len(run([touch], names="abc")[touch]["touched"]) == 3
    assert [(tmp_path / name).exists() for name in "abc"] == [False, True, True]


def test_steps_that_do_not_read_each_other_run_at_once(run):
    both = threading.Barrier(2, timeout=30)

    @step()
    def left(work):
        return Sum(both.wait())

    @step()
    def right(work):
        return Sum(both.wait())

    @step(left, right)
    def joined(work, left, right):
        return Sum(left.result["total"] + right.result["total"])

    assert run([left, right, joined], lanes=2)[joined].result == {"total": 1}


def test_a_value_is_prepared_once_so_its_readers_do_not_wait_for_tasks(run, monkeypatch):
    tasks_started, read_again, prepared = threading.Event(), threading.Event(), []
    value = Keyed(1, 1, lambda: prepared.append(1))

    def long_task(self, out, progress):
        tasks_started.set()
        seal(out, {"overlapped": read_again.wait(30)})

    monkeypatch.setattr(Call, "run", long_task)

    @step(lambda context: value, runs_tasks=True)
    def tasks(run_tasks, value):
        return {"all": run_tasks([Call("os:getpid", (), 1, "")], "")}

    @step()
    def meanwhile(work):
        assert tasks_started.wait(30)

    @step(meanwhile, lambda context: value)
    def reader(work, meanwhile, value):
        read_again.set()

    (entry,) = run([tasks, meanwhile, reader], lanes=2)[tasks]["all"]
    assert (entry.result, prepared) == ({"overlapped": True}, [1])


def test_the_side_lane_prepares_later_tasks_while_earlier_ones_run(run, monkeypatch):
    tasks_started, is_listed = threading.Event(), threading.Event()

    def long_task(self, out, progress):
        tasks_started.set()
        seal(out, {"overlapped": is_listed.wait(30)})

    monkeypatch.setattr(Call, "run", long_task)

    @step()
    def listed(work):
        assert tasks_started.wait(30)
        is_listed.set()

    @step(runs_tasks=True)
    def first(run_tasks):
        return {"all": run_tasks([Call("os:getpid", (), 1, "")], "")}

    @step(listed, runs_tasks=True)
    def second(run_tasks, listed):
        return {}

    (entry,) = run([listed, first, second], lanes=2)[first]["all"]
    assert entry.result == {"overlapped": True}


@pytest.mark.parametrize("lanes", [1, 2])
def test_a_failed_check_stops_the_steps_that_wait_for_it(run, lanes):
    @step(check=lambda context, result: 1 / 0)
    def refused(work):
        pass

    @step(refused)
    def later(work, refused):
        pytest.fail("it ran")

    for _cold_then_cached in range(2):
        with pytest.raises(ZeroDivisionError):
            run([refused, later], lanes)


def test_an_unwanted_step_gives_none_and_an_unlisted_one_is_an_error(run):
    @step(wanted=itemgetter("wanted"))
    def optional(work):
        return Sum(1)

    @step(optional)
    def reader(work, optional):
        return Sum(int(optional is None))

    assert [run([optional, reader], wanted=each)[reader].result["total"] for each in (False, True)] == [1, 0]
    with pytest.raises(ValueError, match="optional must be listed before reader"):
        run([reader])
