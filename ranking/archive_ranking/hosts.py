"""The graph of hosts: the tables `host_links` and `hosts`."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from archive_ranking.database import Database
from archive_ranking.links import expose_url_links
from archive_ranking.pagerank import iterate
from archive_ranking.resolve import Split
from archive_ranking.schema import new_part, table_files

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
    db: Database, splits: Sequence[Split], resolved: Path, links: Path, domain_of: DomainOf, out: Path
) -> Hosts:
    """Write both tables, given the `out` folders of `resolve` and `build_links`."""
    with db.step():
        expose_url_links(db, splits, resolved)
        if db.count("hosts_typed") > 1:
            db.expose("links", table_files(links, "links"))
            db.run("hosts_resolved")
        host_links = db.count("hosts_links", path=new_part(out, "host_links"))
        db.expose("host_links", table_files(out, "host_links"))
        hosts = db.count("hosts_graph")
        _find_domains(db, hosts, domain_of)
        ranked = iterate(db)
        db.run("hosts_write", path=new_part(out, "hosts"))
    return Hosts(hosts, host_links, ranked.iterations)


def _find_domains(db: Database, hosts: int, domain_of: DomainOf) -> None:
    for first in range(0, hosts, BATCH_HOSTS):
        [(batch,)] = db.run("hosts_batch", first=first, rows=BATCH_HOSTS)
        # As JSON, since DuckDB binds a long Python list slowly.
        db.run("hosts_domains", first=first, domains=json.dumps(domain_of(batch)))
