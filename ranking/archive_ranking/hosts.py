"""The graph of hosts: the tables `host_links` and `hosts`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database, Script
from archive_ranking.links import expose_url_links
from archive_ranking.pagerank import Carry, iterate
from archive_ranking.schema import new_part, table_files
from archive_ranking.splits import Scanned

SQL = Script(__file__)

#: Maps a batch of hosts to their registered domains, in the same order.
DomainOf = Callable[[list[str]], list[str | None]]

BATCH_HOSTS = 50_000


@dataclass(frozen=True)
class Hosts:
    hosts: int
    host_links: int
    #: Of the hosts' PageRank.
    iterations: int


def build_hosts(
    db: Database,
    scanned: Scanned,
    resolved: Path,
    links: Path,
    domain_of: DomainOf,
    out: Path,
    carry: Carry | None = None,
) -> Hosts:
    """Write both tables, given the `out` folders of `resolve` and `build_links`."""
    with db.step():
        expose_url_links(db, scanned, resolved)
        with db.joins_as_written():
            captured = db.count(SQL["typed"])
        if captured > 1:
            db.expose("links", table_files(links, "links"))
            db.execute(SQL["resolved"])
        host_links = db.count(SQL["links"], path=new_part(out, "host_links"))
        db.expose("host_links", table_files(out, "host_links"))
        hosts = db.count(SQL["graph"])
        _find_domains(db, hosts, domain_of)
        ranked = iterate(db, carry=carry)
        db.execute(SQL["write"], path=new_part(out, "hosts"))
    return Hosts(hosts, host_links, ranked.iterations)


def _find_domains(db: Database, hosts: int, domain_of: DomainOf) -> None:
    for first in range(0, hosts, BATCH_HOSTS):
        [(batch,)] = db.execute(SQL["batch"], first=first, rows=BATCH_HOSTS)
        # As JSON, since DuckDB binds a long Python list slowly.
        db.execute(SQL["domains"], first=first, domains=json.dumps(domain_of(batch)))
