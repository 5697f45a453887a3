"""How schedules reach the clients, and replies come back."""

from collections.abc import Callable
from typing import Self

from archive_indexer.crawl.fetching.clients import Client
from archive_indexer.crawl.messages import Reply, Schedule


class Transport:
    """Runs the clients in this process, on one pool of connections. Another transport overrides it."""

    #: The seconds that a schedule or a reply may take on its way, with the error of a client's clock.
    transit = 2.0

    async def __aenter__(self) -> Self:
        self._client = Client()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._client.close()

    async def carry(self, schedule: Schedule, deliver: Callable[[Reply], None]) -> None:
        """Has a schedule fetched. It may deliver the reply late, twice or never, on the event loop's thread.

        It is cancelled when the schedule is given up, and an exception from it ends the crawl.
        """
        deliver(await self._client.fetch(schedule))
