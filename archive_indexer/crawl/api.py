"""The library's `crawl`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from archive_indexer.crawl.managing.reporting import Reporter
from archive_indexer.crawl.options import Duration, read_settings
from archive_indexer.crawl.own_loop import on_own_loop
from archive_indexer.crawl.result import CrawlResult, CrawlStatus
from archive_indexer.crawl.run import run_crawl
from archive_indexer.crawl.settings import Settings
from archive_indexer.crawl.transport import Transport
from archive_indexer.errors import UsageError
from archive_indexer.path_names import PathName, PathNames
from archive_indexer.progress import Progress


def crawl(
    seeds: PathNames = (),
    output: PathName = "crawl",
    *,
    seed_files: PathNames = (),
    sitemaps: PathNames = (),
    domains: str | Iterable[str] = (),
    topic: str | None = None,
    policy: str | None = None,
    clients: int = 8,
    bundle_size: int = 16,
    delay: Duration = 1.0,
    max_rate: float | None = None,
    max_pages: int | None = None,
    max_depth: int | None = None,
    max_time: Duration | None = None,
    max_pages_per_host: int = 100_000,
    revisit: Duration | None = None,
    timeout: Duration = 30.0,
    max_bytes: int | str = "10MB",
    warc_size: int | str = "1GB",
    contact: str | None = None,
    allow_private: bool = False,
    cluster: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[CrawlStatus], None] | None = None,
    transport: Transport | None = None,
) -> CrawlResult:
    """Crawls from the seeds into WARC files in `output`, or continues the crawl that is there.

    The options are those of the command. `progress` gets the warnings, and `watch` the status a few
    times a second, both on another thread. Without a `cluster`, `transport` says where the clients run.
    """
    settings = read_settings(
        seeds=seeds,
        seed_files=seed_files,
        sitemaps=sitemaps,
        domains=domains,
        topic=topic,
        policy=policy,
        clients=clients,
        bundle_size=bundle_size,
        delay=delay,
        max_rate=max_rate,
        max_pages=max_pages,
        max_depth=max_depth,
        max_time=max_time,
        max_pages_per_host=max_pages_per_host,
        revisit=revisit,
        timeout=timeout,
        max_bytes=max_bytes,
        warc_size=warc_size,
        contact=contact,
        allow_private=allow_private,
    )
    reporter = Reporter(progress or Progress(), watch)
    _check_seeds(settings, reporter)
    folder = Path(output).expanduser()
    with nullcontext(transport or Transport()) if cluster is None else _on_cluster(cluster) as chosen:
        return on_own_loop(lambda stop: run_crawl(settings, folder, chosen, reporter, stop))


@contextmanager
def _on_cluster(address: str) -> Iterator[Transport]:
    from archive_indexer.cluster.connection import connect

    with connect(address) as cluster:
        from archive_indexer.cluster.transport import ClusterTransport

        yield ClusterTransport(cluster)


def _check_seeds(settings: Settings, reporter: Reporter) -> None:
    seeds = settings.seeds.urls + settings.seeds.sitemaps
    if not seeds:
        raise UsageError("Give at least one seed: a URL, --seeds FILE or --sitemap URL.")
    for seed in seeds:
        if refusal := settings.scope.refusal(seed, 0):
            reporter.warn(f"The seed {seed} is left out: {refusal}.")
