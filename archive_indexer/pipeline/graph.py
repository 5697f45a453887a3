"""The steps that depend on the archives alone."""

from dataclasses import dataclass

from archive_indexer.pipeline.archives import ScannedArchives
from archive_indexer.pipeline.settings import Settings
from archive_indexer.pipeline.steps import Build, Steps, step_key
from archive_indexer.store.cache import Entry, digest
from archive_ranking.hosts import build_hosts
from archive_ranking.links import build_links
from archive_ranking.pagerank import compute_pagerank
from archive_ranking.resolve import resolve
from archive_ranking.templates import resolve_templates


@dataclass(frozen=True)
class Graph:
    resolved: Entry
    templates: Entry
    links: Entry
    pagerank: Entry
    hosts: Entry


def build_graph(archives: ScannedArchives, settings: Settings, steps: Steps) -> Graph:
    sources = digest(archives.keys, archives.web_files, settings.live_only)

    def step(name: str, stage: str, build: Build, *options: object) -> Entry:
        return steps.run(step_key(name, sources, options), stage, build, archives.check)

    db = steps.db
    resolved = step(
        "resolve",
        "Resolving titles",
        lambda out, _: resolve(
            db, archives.for_ranking, out, live_only=settings.live_only, end_doc=archives.numbered[-1].end_doc
        ),
    )
    if not resolved.result["pages"]:
        raise archives.no_pages()
    templates = step(
        "templates",
        "Following templates",
        lambda out, _: resolve_templates(db, archives.for_ranking, resolved.folder, out),
    )
    included = templates.folder if settings.links == "all" else None
    links = step(
        "links",
        "Linking",
        lambda out, done: build_links(db, archives.for_ranking, resolved.folder, included, out, done),
        settings.links,
    )
    pagerank = steps.run(
        step_key("pagerank", links.folder.name),
        "PageRank",
        lambda out, done: compute_pagerank(db, resolved.folder, links.folder, out, done),
    )
    hosts = step(
        "hosts",
        "Ranking hosts",
        lambda out, _: build_hosts(db, archives.for_ranking, resolved.folder, links.folder, _domains, out),
        settings.links,
    )
    return Graph(resolved, templates, links, pagerank, hosts)


def _domains(hosts: list[str]) -> list[str | None]:
    from archive_scanners.web.urls.domains import registered_domains

    return registered_domains(hosts)
