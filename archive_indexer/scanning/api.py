"""The library's `scan`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal, Unpack

from archive_indexer.engine.pool import local_runner
from archive_indexer.engine.resources import plan_resources, require_plain_folder
from archive_indexer.engine.tasks import Runner
from archive_indexer.errors import require_positive
from archive_indexer.path_names import PathName, PathNames, listed, require_local
from archive_indexer.progress import Progress, TimedProgress
from archive_indexer.scanning.as_of import parse_as_of
from archive_indexer.scanning.media import (
    UNREAD_MEDIA,
    Libraries,
    chosen_media,
    helper_bytes,
    require_libraries,
)
from archive_indexer.scanning.paths import Given
from archive_indexer.scanning.settings import (
    FreqOptions,
    Settings,
    ViewSettings,
    article_prefix,
    language_tag,
    namespace_ids,
    one_of,
    require_fraction,
)
from archive_indexer.scanning.sites import Sites, find_sites
from archive_indexer.scanning.splits import TASK_MODULES, later_modules
from archive_indexer.scanning.sql_tables import DANGLING_IDS
from archive_indexer.store.downloads import reading
from archive_indexer.store.layout import CURRENT
from archive_scanners.formats import likely_scanner
from archive_scanners.web.media import how_to_read

#: What both the workers and this process import.
SHARED_MODULES = (
    "importlib.metadata",
    "pyarrow.compute",
    "pyarrow.parquet",
    "archive_scanners.mediawiki.format",
    "archive_scanners.views.inspection",
    "archive_scanners.web.urls.normalise",
)


@dataclass(frozen=True)
class ScanResult:
    status: Literal["published", "unchanged"]
    generation: str
    #: The index's folder.
    path: Path
    pages: int
    links: int
    redirects: int
    #: Records that were read but not written, by reason.
    skipped: dict[str, int]
    #: The archives' splits: `total`, and how many were `reused` from earlier runs.
    splits: dict[str, int]
    #: How much of the view tables matched; None without any.
    views: dict[str, Any] | None
    warnings: list[str]
    #: How many documents were passed over since `media` does not name their type, by that name.
    unread_media: dict[str, int] = field(default_factory=dict)
    #: The same in words, with how to read them. None if there were none.
    media_hint: str | None = None
    #: The rows of SQL tables that were left out, since they hold an id which the inputs lack, by cause.
    dangling_ids: dict[str, int] = field(default_factory=dict)


def scan(
    inputs: PathNames | None = None,
    *,
    site: Sites | None = None,
    freq: PathNames | None = None,
    output: PathName = "index",
    text: bool = True,
    links: str = "all",
    templates: str = "run",
    template_rules: PathNames | None = None,
    namespaces: str | int | Iterable[int] = 0,
    profile: PathName | None = None,
    weights: Mapping[str, float] | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    temp_dir: PathName | None = None,
    shard_rows: int = 1_000_000,
    limit: int | None = None,
    base_url: str | None = None,
    allow_damaged: bool = False,
    live_only: bool = False,
    as_of: str | date | None = None,
    language: str | None = None,
    media: str | Iterable[str] | None = None,
    keep: int = 3,
    max_shrink: float | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **freq_options: Unpack[FreqOptions],
) -> ScanResult:
    """Builds and publishes an index in `output`, from archives and the page-view tables in `freq`.

    Each input is a file, a folder or a glob. `site` is "URL=FOLDER", a list of those, or folders by their
    URL. The other arguments are the options of `archive-indexer scan`, and `text=False` is `--no-text`.
    On any `IndexerError` the previous index stands.
    """
    timed = TimedProgress(progress or Progress())
    require_positive(shard_rows=shard_rows, limit=limit, keep=keep)
    require_fraction("--max-shrink", max_shrink)
    require_local(output=output, temp_dir=temp_dir)
    require_plain_folder(output)
    media = chosen_media(media)
    libraries = require_libraries(media)
    resources = plan_resources(workers, memory, temp_dir, helper_bytes(media))
    inputs, freq = listed(inputs), listed(freq)
    with reading([*inputs, *freq], timed):
        given = Given(inputs, freq, find_sites(site, output))
        resources = resources.for_files(len(given.archive_files) + sum(map(len, given.table_files)))
        # A first scan is sure to need workers, so their imports can overlap this process's.
        preload = [] if Path(output, CURRENT).exists() else _likely_modules(given, text, templates == "run")
        with _open_runner(cluster, resources.workers, given.size, preload, libraries) as runner:
            # Imported only now, while the workers' server starts.
            from archive_indexer.scanning.inputs import find_inputs
            from archive_indexer.scanning.update import Update, explained
            from archive_ranking.profile import load_profile
            from archive_scanners.io.text import decode
            from archive_scanners.mediawiki.templates.rules import load_rules

            with explained():
                settings = Settings(
                    text=bool(text),
                    templates=one_of("--templates", templates, "run", "rules"),
                    template_rules=load_rules(
                        [Path(path) for path in listed(template_rules)], templates == "run"
                    ),
                    links=one_of("--links", links, "all", "wikitext"),
                    namespaces=namespace_ids(namespaces),
                    base_url=article_prefix(base_url),
                    limit=limit,
                    allow_damaged=allow_damaged,
                    live_only=live_only,
                    as_of=parse_as_of(as_of),
                    language=language_tag(language),
                    media=media,
                    media_libraries=libraries,
                    profile=load_profile(None if profile is None else Path(profile), weights or {}, decode),
                    views=ViewSettings.of(freq_options, allow_damaged),
                    shard_rows=shard_rows,
                )
                found = find_inputs(given, settings)
                if not any("texts" in archive.tables for archive in found.archives):
                    settings = replace(settings, text=False)
                update = Update(found, given.size, settings, resources, runner, keep, max_shrink, timed)
                outcome = update.run(Path(output).absolute())
    manifest, counts = outcome.manifest, outcome.manifest.counts
    unread = manifest.notes.get(UNREAD_MEDIA, {})
    return ScanResult(
        status="published" if outcome.is_new else "unchanged",
        generation=manifest.generation,
        path=Path(output).absolute(),
        pages=counts["pages"],
        links=counts["links"],
        redirects=counts["redirects"],
        skipped=manifest.skipped,
        splits={"total": counts["splits"], "reused": outcome.reused_splits},
        views=manifest.views,
        warnings=manifest.warnings,
        unread_media=unread,
        media_hint=how_to_read(unread, media) if unread else None,
        dangling_ids=manifest.notes.get(DANGLING_IDS, {}),
    )


@contextmanager
def _open_runner(
    cluster: str | None, workers: int, input_bytes: int, preload: list[str], libraries: Libraries
) -> Iterator[Runner]:
    if cluster is not None:
        from archive_indexer.cluster.connection import connect

        with connect(cluster) as connected:
            from archive_indexer.cluster.scanning import ClusterRunner

            yield ClusterRunner(connected, libraries)
    else:
        with local_runner(workers, input_bytes, preload, SHARED_MODULES) as runner:
            yield runner


def _likely_modules(given: Given, text: bool, runs_templates: bool) -> list[str]:
    largest = sorted(given.archive_files, key=lambda found: found.size)[-1:]
    scanners = [likely_scanner(found.path.name) for found in largest]
    later = later_modules(runs_templates and "archive_scanners.mediawiki.scan" in scanners, text)
    scanners += ["archive_scanners.web.sites.scan"] if given.sites else []
    scanners += ["archive_scanners.views.scan"] if given.freq else []
    return [*scanners, *TASK_MODULES, *later, "llvmlite.binding"]
