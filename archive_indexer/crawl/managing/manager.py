"""The Manager: the only writer. It takes discovered URLs, issues schedules and routes responses."""

import asyncio
import math
import threading
import time
from pathlib import Path

from archive_indexer.crawl.cookies import Jars
from archive_indexer.crawl.fetching.clients import Transport
from archive_indexer.crawl.managing.catching_up import catch_up
from archive_indexer.crawl.managing.detours import Detours
from archive_indexer.crawl.managing.discovery import Discovery, fill_queue
from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.router import NOTABLE_PAUSE, Router
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.managing.schedules import Planner, SentSchedule, Window, least_priority
from archive_indexer.crawl.messages import Reply
from archive_indexer.crawl.reporting import CrawlResult, Ending, Reporter, Tally
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.corpus import BLOCKED, DONE, FAILED, OUT_OF_SCOPE, Checkpoints, Corpus
from archive_indexer.crawl.storage.state import Hosts, LinkDB, State, pause_end, pause_text
from archive_indexer.crawl.storage.twins import Twins
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.errors import OutOfResources

#: With nothing else to do, the Manager waits this many seconds for a host that has asked for a pause.
LONGEST_WAIT = 300
#: The seconds that requests under way get to finish when the crawl is stopped.
STOP_GRACE = 1.0
#: The Manager looks up from its work or its sleep at least this often.
_TICK = 0.05
#: For each client, this many schedules in a row may bring nothing.
_MAX_LOSSES = 5
#: Errors name hosts, so there can be any number of kinds.
_MAX_REASONS = 20


class Manager:
    def __init__(
        self, settings: Settings, state: State, warcs: WarcFiles, transport: Transport, reporter: Reporter
    ) -> None:
        self._settings, self._state, self._transport, self._reporter = settings, state, transport, reporter
        # Times are kept across runs, but must not jump within one.
        self._epoch = time.time() - time.monotonic()
        self._started = now = self._now()
        self._tally, self._window = Tally(), Window(settings.clients)
        self._hosts = hosts = Hosts(state, now)
        corpus, warn = Corpus(state, warcs), reporter.warn
        self._scheduler = scheduler = Scheduler(state, corpus, hosts, settings.delay)
        discovery = Discovery(settings, corpus, scheduler, LinkDB(state), Twins(state, corpus))
        jars = Jars()
        detours = Detours(state, corpus, discovery, jars)
        gate = Gate(settings, corpus, scheduler, hosts, discovery, warn, now)
        self._planner = Planner(settings, corpus, scheduler, hosts, gate, jars, transport.transit)
        self._router = Router(
            corpus, scheduler, hosts, discovery, detours, gate, self._tally, warn, bool(settings.topic)
        )
        self._checkpoints = Checkpoints(state, warcs, corpus, hosts)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._wake_up = asyncio.Event()
        self._crash: BaseException | None = None
        self._next_issue, self._losses = 0.0, 0
        fill_queue(settings, state, corpus, discovery, now)
        catch_up(settings, state, corpus, discovery, detours)
        state.note(is_running=True)
        self._checkpoints.make()
        _count_earlier(state, self._tally)
        for host in hosts.paused(now + NOTABLE_PAUSE):
            warn(f"{pause_text(host.name, host.paused_until)}.")

    async def run(self, stop: threading.Event) -> Ending:
        try:
            ending = await self._work(stop)
            until = self._now() + STOP_GRACE
            while self._window and self._now() < until:
                await self._sleep(min(until, self._window.next_event()))
                self._commit_replies()
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        for sent in self._window:
            self._commit(sent)
        self._state.note(is_running=False)
        self._checkpoints.make()
        self._reporter.report(self._tally, self._scheduler.size)
        return ending

    def summary(self, folder: Path, ending: Ending) -> CrawlResult:
        tally, errors = self._tally, _by_reason(self._state, DONE, FAILED)
        return CrawlResult(
            path=folder,
            ended=ending,
            policy=self._settings.policy,
            pages=tally.pages,
            queued=self._scheduler.size,
            harvest_rate=_harvest_rate(self._state) if self._settings.topic else None,
            errors=sum(errors.values()),
            errors_by_reason=errors,
            refused=_by_reason(self._state, BLOCKED, OUT_OF_SCOPE),
            new_pages=tally.new_pages,
            changed=tally.changed,
            unchanged=tally.unchanged,
            requests=tally.requests,
            seconds=round(self._now() - self._started, 3),
            paused={host.name: pause_end(host.paused_until) for host in self._hosts.paused(self._now())},
        )

    async def _work(self, stop: threading.Event) -> Ending:
        time_up = self._started + (self._settings.max_time or math.inf)
        while not stop.is_set():
            self._commit_replies()
            self._reporter.update(self._tally, self._scheduler.size)
            if self._now() >= time_up:
                return "max-time"
            next_issue = self._issue()
            if not self._window and (ending := self._ending()):
                return ending
            await self._sleep(min(next_issue, self._window.next_event(), time_up))
        return "interrupted"

    def _issue(self) -> float:
        """Sends schedules while there are clients and work for them. Returns when to try again."""
        until = self._now() + _TICK
        while (free := self._window.free) > 0:
            now, room = self._now(), self._room()
            self._scheduler.count_due(now)
            if not self._scheduler.best_host(least_priority(room)):
                return self._scheduler.next_event()
            if now < self._next_issue or now > until:
                return self._next_issue
            if sent := self._planner.plan(now, free, room):
                self._send(sent)
        return math.inf

    def _send(self, sent: SentSchedule) -> None:
        self._window.add(sent)
        task = asyncio.create_task(self._transport.carry(sent.schedule, self._receive))
        task.add_done_callback(lambda _: self._task_ended(sent.schedule.serial))
        self._tasks[sent.schedule.serial] = task
        if self._settings.max_rate:
            self._next_issue = self._now() + 1 / self._settings.max_rate

    def _receive(self, reply: Reply) -> None:
        self._window.receive(reply, self._now())
        self._wake_up.set()

    def _task_ended(self, serial: int) -> None:
        task = self._tasks.pop(serial)
        if not task.cancelled() and (error := task.exception()):
            self._crash = error
            self._wake_up.set()

    def _commit_replies(self) -> None:
        for sent in self._window.take(self._now()):
            self._commit(sent)
        if self._crash or self._losses > _MAX_LOSSES * self._settings.clients:
            self._checkpoints.make()
            raise self._crash or OutOfResources(
                "The clients keep losing schedules. Check that they run, and that their clocks are right."
            )
        self._checkpoints.make_if_due()

    def _commit(self, sent: SentSchedule) -> None:
        """A URL without a response is still queued, and goes into a later schedule."""
        now = sent.arrived if sent.reply else self._now()
        responses = sent.reply.responses if sent.reply else ()
        if not sent.reply and (task := self._tasks.get(sent.schedule.serial)):
            task.cancel()
        self._losses = 0 if responses else self._losses + 1
        for host in sent.hosts:
            host.last = now
        urls = {request.url_id: request.url for request in sent.schedule.requests}
        for response in responses:
            self._router.route(urls[response.url_id], response, now)
        for host in sent.hosts:
            self._hosts.save(host)
            self._scheduler.release(host)
        # After a kill, only --delay would be sure to hold.
        if any(self._scheduler.due(host) > now + self._settings.delay for host in sent.hosts):
            self._checkpoints.make()

    def _room(self) -> float:
        """How many more new pages may be asked for."""
        if self._settings.max_pages is None:
            return math.inf
        return self._settings.max_pages - self._tally.pages - sum(each.new_pages for each in self._window)

    def _ending(self) -> Ending | None:
        room, horizon = self._room(), self._now() + max(LONGEST_WAIT, self._settings.delay + 1)
        if self._scheduler.has_work(least_priority(room), horizon):
            return None
        return "finished" if not self._scheduler.size else "max-pages" if room <= 0 else "postponed"

    async def _sleep(self, until: float) -> None:
        alarm = asyncio.get_running_loop().call_later(min(until - self._now(), _TICK), self._wake_up.set)
        await self._wake_up.wait()
        self._wake_up.clear()
        alarm.cancel()

    def _now(self) -> float:
        return self._epoch + time.monotonic()


def _count_earlier(state: State, tally: Tally) -> None:
    query = f"SELECT count(*) FILTER (WHERE is_page), count(reason) FILTER (WHERE state = {DONE}) FROM urls"
    tally.earlier_pages, tally.errors = state.execute(query).fetchone()


def _harvest_rate(state: State) -> float | None:
    from archive_indexer.crawl.topic import RELEVANT

    rate: float | None = state.execute("SELECT avg(relevance >= ?) FROM urls", (RELEVANT,)).fetchone()[0]
    return rate


def _by_reason(state: State, *states: int) -> dict[str, int]:
    rows = state.execute(
        "SELECT reason, count(*) FROM urls WHERE state IN (?, ?) AND reason IS NOT NULL "
        "GROUP BY reason ORDER BY 2 DESC, 1",
        states,
    )
    counts = dict(rows.fetchmany(_MAX_REASONS))
    if others := sum(count for _, count in rows):
        counts["other"] = others
    return counts
