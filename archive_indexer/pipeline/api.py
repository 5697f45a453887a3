"""The library's `scan`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from archive_indexer.pipeline import checks as check
from archive_indexer.pipeline.paths import Argument, Given
from archive_indexer.pipeline.placement import open_runner
from archive_indexer.pipeline.resources import plan_resources
from archive_indexer.pipeline.result import ScanResult
from archive_indexer.pipeline.timing import TimedProgress
from archive_indexer.progress import Progress


def scan(
    inputs: Argument | Iterable[Argument],
    *,
    freq: Argument | Iterable[Argument] | None = None,
    output: Argument = "index",
    text: bool = True,
    links: str = "all",
    template_rules: Argument | Iterable[Argument] | None = None,
    namespaces: str | int | Iterable[int] = 0,
    profile: Argument | None = None,
    weights: Mapping[str, float] | None = None,
    freq_combine: str = "sum",
    freq_days: int | None = None,
    freq_wiki: str | None = None,
    freq_host: str | None = None,
    freq_columns: str | None = None,
    freq_encoding: str | None = None,
    freq_decimal: str | None = None,
    freq_date_format: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    temp_dir: Argument | None = None,
    shard_rows: int = 1_000_000,
    limit: int | None = None,
    base_url: str | None = None,
    allow_damaged: bool = False,
    live_only: bool = False,
    keep: int = 3,
    max_shrink: float | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> ScanResult:
    """Builds and publishes an index in `output`, from archives and the page-view tables in `freq`.

    Each input is a file, a folder or a glob. The other arguments are the options of
    `archive-indexer scan`, and `text=False` is `--no-text`. On any `IndexerError` the previous
    index stands.
    """
    timed = TimedProgress(progress or Progress())
    check.at_least_one(workers=workers, shard_rows=shard_rows, limit=limit, keep=keep, freq_days=freq_days)
    check.fraction("--max-shrink", max_shrink)
    check.plain_folders(output, temp_dir)
    resources = plan_resources(workers, memory, check.optional_path(temp_dir))
    given = Given(_listed(inputs), _listed(freq))
    with open_runner(cluster, resources.workers, given, Path(output)) as runner:
        # Imported only now, while the workers' server starts.
        from archive_indexer.pipeline.failures import explained
        from archive_indexer.pipeline.inputs import find_inputs
        from archive_indexer.pipeline.run import Run
        from archive_indexer.pipeline.settings import Settings
        from archive_indexer.store.writer import open_writer
        from archive_ranking.profile import load_profile
        from archive_scanners.mediawiki.inline.rules import load_rules
        from archive_scanners.pageviews import TableOptions

        with explained():
            settings = Settings(
                template_rules=load_rules([Path(path) for path in _listed(template_rules)]) if text else None,
                links=check.one_of("--links", links, "all", "wikitext"),
                namespaces=check.namespace_ids(namespaces),
                base_url=check.article_prefix(base_url),
                limit=limit,
                allow_damaged=allow_damaged,
                live_only=live_only,
                profile=load_profile(check.optional_path(profile), weights or {}),
                freq_combine=check.one_of("--freq-combine", freq_combine, "sum", "median"),
                freq_days=freq_days,
                freq_options=TableOptions(
                    freq_wiki, freq_columns, freq_encoding, freq_decimal, freq_date_format, host=freq_host
                ),
                shard_rows=shard_rows,
            )
            run = Run(find_inputs(given, settings), settings, resources, runner, keep, max_shrink, timed)
            with open_writer(output) as writer:
                return run.update(writer)


def _listed(paths: Argument | Iterable[Argument] | None) -> list[Argument]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
