"""The Manager: the only writer. It takes discovered URLs, issues schedules and routes responses."""

import asyncio
import math
import threading
import time
from pathlib import Path

from archive_indexer.crawl.managing.discovery import Discovery
from archive_indexer.crawl.managing.gate import Gate
from archive_indexer.crawl.managing.planner import Planner, least_priority
from archive_indexer.crawl.managing.reporting import Reporter
from archive_indexer.crawl.managing.resume import fill_queue
from archive_indexer.crawl.managing.router import Router
from archive_indexer.crawl.managing.scheduler import Scheduler
from archive_indexer.crawl.managing.tally import (
    Tally,
    count_earlier,
    errors_by_reason,
    harvest_rate,
    refusals_by_reason,
)
from archive_indexer.crawl.managing.window import Flight, Window
from archive_indexer.crawl.messages import Reply
from archive_indexer.crawl.result import CrawlResult, Ending
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.storage.checkpoints import Checkpoints
from archive_indexer.crawl.storage.corpus import Corpus
from archive_indexer.crawl.storage.hosts import Hosts
from archive_indexer.crawl.storage.link_db import LinkDB
from archive_indexer.crawl.storage.state import State
from archive_indexer.crawl.storage.warcs import WarcFiles
from archive_indexer.crawl.transport import Transport
from archive_indexer.errors import OutOfResources

#: With nothing else to do, the Manager waits this many seconds for a host that has asked for a pause.
PATIENCE = 300
#: The seconds that requests under way get to finish when the crawl is stopped.
LAST_CALL = 1.0
#: The Manager looks up from its work or its sleep at least this often.
_TICK = 0.05
#: For each client, this many schedules in a row may bring nothing.
_MAX_LOSSES = 5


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
        discovery = Discovery(settings, corpus, scheduler, LinkDB(state))
        gate = Gate(settings, corpus, scheduler, hosts, warn, now)
        self._planner = Planner(settings, corpus, scheduler, hosts, gate, transport.transit)
        self._router = Router(
            corpus, scheduler, hosts, discovery, gate, self._tally, warn, bool(settings.topic)
        )
        self._checkpoints = Checkpoints(state, warcs, corpus, hosts)
        self._carriers: dict[int, asyncio.Task[None]] = {}
        self._news = asyncio.Event()
        self._crash: BaseException | None = None
        self._next_issue, self._losses = 0.0, 0
        fill_queue(settings, state, corpus, discovery, now)
        state.note(is_running=True)
        self._checkpoints.make()
        count_earlier(state, self._tally)

    async def run(self, stop: threading.Event) -> Ending:
        try:
            ending = await self._work(stop)
            last_call = self._now() + LAST_CALL
            while self._window and self._now() < last_call:
                await self._sleep(min(last_call, self._window.next_event()))
                self._commit_replies()
        finally:
            for carrier in self._carriers.values():
                carrier.cancel()
            await asyncio.gather(*self._carriers.values(), return_exceptions=True)
        for flight in self._window:
            self._commit(flight)
        self._state.note(is_running=False)
        self._checkpoints.make()
        self._reporter.report(self._tally, self._scheduler.size)
        return ending

    def summary(self, folder: Path, ending: Ending) -> CrawlResult:
        tally, errors = self._tally, errors_by_reason(self._state)
        return CrawlResult(
            path=folder,
            ended=ending,
            policy=self._settings.policy,
            pages=tally.pages,
            queued=self._scheduler.size,
            harvest_rate=harvest_rate(self._state) if self._settings.topic else None,
            errors=sum(errors.values()),
            errors_by_reason=errors,
            refused=refusals_by_reason(self._state),
            new_pages=tally.new_pages,
            changed=tally.changed,
            unchanged=tally.unchanged,
            requests=tally.requests,
            seconds=round(self._now() - self._started, 3),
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
            if flight := self._planner.plan(now, free, room):
                self._send(flight)
        return math.inf

    def _send(self, flight: Flight) -> None:
        self._window.add(flight)
        carrier = asyncio.create_task(self._transport.carry(flight.schedule, self._receive))
        carrier.add_done_callback(lambda _: self._carried(flight.schedule.serial))
        self._carriers[flight.schedule.serial] = carrier
        if self._settings.max_rate:
            self._next_issue = self._now() + 1 / self._settings.max_rate

    def _receive(self, reply: Reply) -> None:
        self._window.receive(reply, self._now())
        self._news.set()

    def _carried(self, serial: int) -> None:
        carrier = self._carriers.pop(serial)
        if not carrier.cancelled() and (error := carrier.exception()):
            self._crash = error
            self._news.set()

    def _commit_replies(self) -> None:
        for flight in self._window.take(self._now()):
            self._commit(flight)
        if self._crash or self._losses > _MAX_LOSSES * self._settings.clients:
            self._checkpoints.make()
            raise self._crash or OutOfResources(
                "The clients keep losing schedules. Check that they run, and that their clocks are right."
            )
        self._checkpoints.make_if_due()

    def _commit(self, flight: Flight) -> None:
        """A URL without a response is still queued, and goes into a later schedule."""
        now = flight.arrived if flight.reply else self._now()
        responses = flight.reply.responses if flight.reply else ()
        if not flight.reply and (carrier := self._carriers.get(flight.schedule.serial)):
            carrier.cancel()
        self._losses = 0 if responses else self._losses + 1
        for host in flight.hosts:
            host.last = now
        urls = {request.url_id: request.url for request in flight.schedule.requests}
        for response in responses:
            self._router.route(urls[response.url_id], response, now)
        for host in flight.hosts:
            self._hosts.save(host)
            self._scheduler.release(host)
        # After a kill, only --delay would be sure to hold.
        if any(self._scheduler.due(host) > now + self._settings.delay for host in flight.hosts):
            self._checkpoints.make()

    def _room(self) -> float:
        """How many more new pages may be asked for."""
        if self._settings.max_pages is None:
            return math.inf
        return self._settings.max_pages - self._tally.pages - sum(each.new_pages for each in self._window)

    def _ending(self) -> Ending | None:
        room, horizon = self._room(), self._now() + max(PATIENCE, self._settings.delay + 1)
        if self._scheduler.has_work(least_priority(room), horizon):
            return None
        return "finished" if not self._scheduler.size else "max-pages" if room <= 0 else "postponed"

    async def _sleep(self, until: float) -> None:
        alarm = asyncio.get_running_loop().call_later(min(until - self._now(), _TICK), self._news.set)
        await self._news.wait()
        self._news.clear()
        alarm.cancel()

    def _now(self) -> float:
        return self._epoch + time.monotonic()
