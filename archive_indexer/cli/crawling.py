"""`crawl` fetches sites into WARC files, and `simulate` compares its policies on an index's links."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

import archive_indexer as library
from archive_indexer.cli import options
from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption, as_typed, command, option
from archive_indexer.cli.output import Column, figure_text, heading, print_json, print_table, say
from archive_indexer.cli.progress import StatusLine, reporter
from archive_indexer.cli.terminal import clean
from archive_indexer.errors import UsageError
from archive_indexer.units import counted, duration_text

_PAUSES_SHOWN = 10
_ENDINGS = {
    "finished": "Nothing is left to fetch.",
    "max-pages": "Stopped at --max-pages with {} queued. A higher limit continues.",
    "max-time": "Stopped at --max-time with {} queued. The same command continues.",
    "postponed": "Left {} on hosts that fail or ask for a pause. The same command tries again later.",
}


@command(
    """
    archive-indexer crawl https://example.edu/ --domain example.edu -o crawl/
    archive-indexer crawl https://example.org/ --topic "barn owls" --max-pages 500
    archive-indexer crawl https://example.edu/ --domain example.edu --revisit 7d
    archive-indexer crawl https://example.edu/ --include /docs/ --exclude '/*?print='
    archive-indexer crawl --explain https://example.edu/private/
    """
)
def crawl(
    seeds: Annotated[
        list[str] | None, typer.Argument(metavar="SEED...", help="Where to start: URLs, or files of them.")
    ] = None,
    output: Annotated[str, option("--output -o", "DIR", "The folder to fill or continue.")] = "crawl",
    seed_files: Annotated[
        list[str] | None, option("--seeds", "FILE", "Seeds, one URL on each line. Repeatable.")
    ] = None,
    sitemaps: Annotated[
        list[str] | None, option("--sitemap", "URL", "A sitemap whose URLs are seeds. Repeatable.")
    ] = None,
    domains: Annotated[
        list[str] | None,
        option("--domain", "SUFFIX", "Stay in this domain. Repeatable. Default: the seeds' hosts."),
    ] = None,
    include: Annotated[
        list[str] | None,
        option("--include", "PATTERN", "Fetch only seeds and paths such as /docs/. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        option("--exclude", "PATTERN", "Never fetch paths such as '/*?sort=' or '*.pdf$'. Repeatable."),
    ] = None,
    topic: Annotated[str | None, option("--topic", "WORDS", "Seek pages about this, on any host.")] = None,
    policy: Annotated[
        str | None, option("--policy", "NAME", "The order: bfs, backlinks, opic, host-budget or topic.")
    ] = None,
    max_pages: Annotated[int | None, option("--max-pages", "N", "Stop once the folder has N pages.")] = None,
    max_depth: Annotated[int | None, option("--max-depth", "N", "Go at most N links from a seed.")] = None,
    max_time: Annotated[str | None, option("--max-time", "TIME", "Stop this run after, say, 2h.")] = None,
    max_pages_per_host: Annotated[
        int, option("--max-pages-per-host", "N", "Fetch at most N URLs of one host.")
    ] = 100_000,
    revisit: Annotated[
        str | None, option("--revisit", "AGE", "Refetch pages this old, such as 7d; sooner if they change.")
    ] = None,
    delay: Annotated[str, option("--delay", "SECONDS", "Between two requests to a host.")] = "1",
    max_rate: Annotated[float | None, option("--max-rate", "N", "Requests a second, to all hosts.")] = None,
    contact: Annotated[
        str | None, option("--contact", "URL", "Your page or email address, for the User-Agent.")
    ] = None,
    clients: Annotated[int, option("--clients", "N", "Batches of requests under way at once.")] = 8,
    bundle_size: Annotated[int, option("--bundle-size", "N", "The most URLs in one batch.")] = 16,
    timeout: Annotated[str, option("--timeout", "SECONDS", "For one whole request.")] = "30",
    max_bytes: Annotated[str, option("--max-bytes", "SIZE", "Cut a response after this.")] = "10MB",
    warc_size: Annotated[str, option("--warc-size", "SIZE", "Start a new file after this.")] = "1GB",
    allow_private: Annotated[
        bool, typer.Option("--allow-private", help="Follow links to loopback and private addresses.")
    ] = False,
    refetch_missing: Annotated[
        bool, typer.Option("--refetch-missing", help="Fetch again the pages of closed files that are gone.")
    ] = False,
    cluster: Annotated[
        str | None, option("--cluster", "ADDRESS", "Fetch on a Dask cluster, such as tcp://host:8786.")
    ] = None,
    explain: Annotated[
        str | None, option("--explain", "URL", "Only say whether this would be fetched, and why.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Crawl politely into WARC files, for scan to read.

    The best pages come first. After a stop of any kind, the same command continues.
    """
    given: dict[str, Any] = {
        "seeds": seeds or (),
        "seed_files": seed_files or (),
        "sitemaps": sitemaps or (),
        "domains": [as_typed(domain) for domain in domains or ()],
        "include": [as_typed(pattern) for pattern in include or ()],
        "exclude": [as_typed(pattern) for pattern in exclude or ()],
        "topic": topic and as_typed(topic),
        "policy": policy,
        "clients": clients,
        "bundle_size": bundle_size,
        "delay": delay,
        "max_rate": max_rate,
        "max_pages": max_pages,
        "max_depth": max_depth,
        "max_time": max_time,
        "max_pages_per_host": max_pages_per_host,
        "revisit": revisit,
        "timeout": timeout,
        "max_bytes": max_bytes,
        "warc_size": warc_size,
        "contact": contact,
        "allow_private": allow_private,
        "refetch_missing": refetch_missing,
    }
    if explain is not None:
        explanation = library.explain_crawl(as_typed(explain), output=output, **given)
        print_json(explanation) if as_json else _print_explanation(explanation)
    else:
        with StatusLine() as line:
            result = library.crawl(output=output, cluster=cluster, progress=line, watch=line.show, **given)
        print_json(result) if as_json else _print_crawl(result, output)


def _print_explanation(found: "library.Explanation") -> None:
    say(f"{found.url} would {'be' if found.allowed else 'not be'} fetched: {clean(found.rule)}")
    if found.robots_url:
        say(f"Rules: {found.robots_url}")
    if found.allowed:
        say(f"Delay: {found.delay:g} s")


def _print_crawl(result: "library.CrawlResult", output: str) -> None:
    requests = counted(result.requests, "request")
    work = f"{result.new_pages:,} new, from {requests} in {duration_text(result.seconds)}"
    say(f"{counted(result.pages, 'page')} in {clean(output)} ({work})")
    if result.changed or result.unchanged:
        say(f"Revisited: {result.changed:,} changed and {result.unchanged:,} unchanged")
    if result.harvest_rate is not None:
        say(f"Harvest rate: {result.harvest_rate:.2f}")
    say(_ENDINGS[result.ended].format(counted(result.queued, "URL")))
    for host, end in list(result.paused.items())[:_PAUSES_SHOWN]:
        say(f"{clean(host)} is paused until {end}.")
    if len(result.paused) > _PAUSES_SHOWN:
        say(f"{len(result.paused):,} hosts are paused in all, which --json lists.")
    for title, counts in (("Errors", result.errors_by_reason), ("Not fetched", result.refused)):
        if counts:
            heading(title)
            width = len(f"{max(counts.values()):,}")
            for reason, count in counts.items():
                say(f"{count:>{width},}  {clean(reason)}")
    if result.pages:
        say(f"\nTo index them: archive-indexer scan {clean(shlex.quote(output))}")


@command(
    """
    archive-indexer simulate
    archive-indexer simulate --policy bfs --policy opic --bundle-size 1,16,256
    archive-indexer simulate --seed "Barn owl" --topic "owls" --max-pages 20 --json
    archive-indexer simulate -o curves.html
    """
)
def simulate(
    policy: Annotated[
        list[str] | None,
        typer.Option(
            "--policy",
            metavar="NAME",
            help="bfs, backlinks, opic, host-budget or topic. Repeatable. By default, all that apply.",
        ),
    ] = None,
    bundle_size: Annotated[
        list[str] | None,
        typer.Option(
            "--bundle-size",
            metavar="N",
            help="Take the best N URLs at a time. Repeatable, or a list such as 1,16,256.  [default: 1]",
        ),
    ] = None,
    seed: Annotated[
        list[str] | None,
        typer.Option(
            "--seed",
            metavar="TITLE_OR_URL",
            help="A page to start from. Repeatable. By default the main page, or else the best.",
        ),
    ] = None,
    topic: Annotated[
        str | None,
        typer.Option("--topic", metavar="WORDS", parser=as_typed, help="Also try the topic policy on these."),
    ] = None,
    max_pages: Annotated[
        int | None, typer.Option("--max-pages", metavar="N", min=1, help="End each crawl after N pages.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", readable=False, help="Draw the curves in an HTML file."
        ),
    ] = None,
    index: IndexOption = DEFAULT_INDEX,
    as_json: JsonOption = False,
) -> None:
    """Compare crawl policies on the index's links, offline.

    Each crawls the pages that the seeds reach, beside a random order and an oracle that knows the best
    pages. With -o or --json, each figure is a curve against the pages fetched.
    """
    sizes = [_whole_number(text) for text in _split(bundle_size)]
    if output:
        options.require_html_file(output)
    with library.open_index(index) as handle:
        result = handle.simulate(
            policy=_split(policy),
            bundle_size=sizes,
            seed=map(as_typed, seed or ()),
            topic=topic,
            max_pages=max_pages,
            output=output,
            progress=reporter(),
        )
    if as_json:
        print_json(result)
    else:
        _print_simulation(result)


def _split(lists: list[str] | None) -> list[str]:
    return [item.strip() for text in lists or () for item in text.split(",")]


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise UsageError(f"--bundle-size takes whole numbers, such as 1,16,256, not {text!r}.") from None


def _print_simulation(result: "library.Simulation") -> None:
    # Whole crawls all end alike, so they are compared early.
    early = next(at for at, size in enumerate(result.checkpoints) if 10 * size >= result.fetched)
    at = early if result.fetched == result.reachable else -1
    relevant = "" if result.relevant is None else f", {result.relevant:,} of them on the topic"
    say(f"Pages reachable from {clean(', '.join(result.seeds))}: {result.reachable:,}{relevant}.")
    aside = " Views leave out main pages." if result.orderings[0].views else ""
    after, means = result.checkpoints[at], f"Means are over a crawl of {counted(result.fetched, 'page')}."
    say(f"{means} The other figures are taken after {counted(after, 'page')}.{aside}\n")
    figures = [_figures(ordering, at, result.top_pages) for ordering in result.orderings]
    print_table(
        [Column("policy"), *(Column(name, numeric=True) for name in ("bundle", *figures[0]))],
        (
            [each.policy, str(each.bundle_size or "-"), *map(figure_text, row.values())]
            for each, row in zip(result.orderings, figures, strict=True)
        ),
    )


def _figures(ordering: "library.Ordering", at: int, top_pages: int) -> dict[str, float | None]:
    figures: dict[str, float | None] = {"mean PR": ordering.mean_pagerank, "PR": ordering.pagerank[at]}
    if ordering.views:
        figures |= {"mean views": ordering.mean_views, "views": ordering.views[at]}
    figures |= {f"top {top_pages}": ordering.top_recall[at], "tau": ordering.kendall_tau[at]}
    return figures | ({"harvest": ordering.harvest_rate[at]} if ordering.harvest_rate else {})
