"""The library's calls on a published index, named after the commands.

Each imports what it needs when it is called, so that a quick command does not wait for the others.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, overload

from archive_indexer.errors import CategoryWarning, UsageError
from archive_indexer.path_names import PathName, PathNames, listed, require_local
from archive_indexer.progress import Progress
from archive_indexer.query.database import Database, Query
from archive_indexer.query.facets import HITS, Facets, find_facets, hits_of
from archive_indexer.query.listings import top_query, user_query
from archive_indexer.query.search import KEPT_FILTERS, Options, Search
from archive_indexer.query.titles import find_titles
from archive_indexer.query.topics import Categories, Topic
from archive_indexer.serialisation import Rows
from archive_indexer.store.layout import index_of

if TYPE_CHECKING:
    from datetime import datetime

    import pyarrow as pa

    from archive_indexer.blocks import Block
    from archive_indexer.crawl.simulation import Simulation
    from archive_indexer.destination import Stream
    from archive_indexer.evaluate.queries import QueriesEvaluation
    from archive_indexer.evaluate.views import ViewsEvaluation
    from archive_indexer.export.exporter import ExportResult
    from archive_indexer.export.results import SqlResult
    from archive_indexer.query.diff import Diff
    from archive_indexer.query.info import IndexInfo
    from archive_indexer.query.neighbours import Direction, LinkedPage
    from archive_indexer.query.page import PageReport
    from archive_indexer.query.verify import Verification
    from archive_indexer.report.sections import ReportResult
    from archive_indexer.scanning.settings import FreqOptions
    from archive_indexer.store.rollback import RolledBack

#: A reader asks several things of one page in a row.
_KEPT_PAGES = 256


class Index:
    """One generation, which no scan removes or changes until `close`. Threads may share a handle."""

    def __init__(self, path: PathName) -> None:
        self._database = Database(path)
        self._search = Search(self._database)
        self._page = lru_cache(_KEPT_PAGES)(partial(_page_by_key, self._database))
        self._topic_warnings = lru_cache(KEPT_FILTERS)(partial(Topic.warnings, database=self._database))

    @property
    def generation(self) -> str:
        """The id of the generation that this handle reads."""
        return self._database.manifest.generation

    @property
    def path(self) -> Path:
        """The generation's folder, for reading its Parquet files with other tools."""
        return self._database.folder

    @property
    def created(self) -> datetime:
        """When this generation was published."""
        from archive_indexer.query.info import created_at

        return created_at(self._database)

    @property
    def has_text(self) -> bool:
        """Whether the pages' text was kept, which `search` needs."""
        return self._database.has("postings")

    @property
    def tables(self) -> list[str]:
        """The names of this generation's tables. One from an earlier release has fewer."""
        return list(self._database.manifest.tables)

    def top(
        self,
        n: int = 10,
        where: str | None = None,
        category: Categories | None = None,
        host: str | None = None,
        hosts: bool = False,
        *,
        offset: int = 0,
        category_depth: int = 0,
        progress: Progress | None = None,
    ) -> pa.Table:
        """The best `n` rows of `pages` that pass every filter, after the first `offset`.

        `where` is one SQL expression. `category` is a name or several, and `category_depth` adds that many
        levels of subcategories.
        With `hosts`, the rows are those of `hosts` instead, ranked by their PageRank.
        """
        topic = self._topic(category, category_depth, progress)
        return self._database.arrow(top_query(self._database, n, where, topic, host, hosts, offset))

    def top_rows(
        self,
        n: int = 10,
        where: str | None = None,
        category: Categories | None = None,
        host: str | None = None,
        hosts: bool = False,
        *,
        offset: int = 0,
        category_depth: int = 0,
        progress: Progress | None = None,
    ) -> AbstractContextManager[Rows]:
        """As `top`, but the rows are read one by one, within a `with` block."""
        topic = self._topic(category, category_depth, progress)
        return self._stream(top_query(self._database, n, where, topic, host, hosts, offset))

    def search(
        self,
        query: str,
        n: int = 10,
        *,
        all: bool = False,
        prefix: bool = False,
        explain: bool = False,
        exact: bool = False,
        offset: int = 0,
        where: str | None = None,
        category: Categories | None = None,
        host: str | None = None,
        keep_duplicates: bool = False,
        category_depth: int = 0,
        progress: Progress | None = None,
    ) -> pa.Table:
        """The best `n` matches after the first `offset`, among the pages that pass the filters of `top`.

        `all` requires every word, and `exact` takes words as they are typed. `explain` adds the score's parts
        as the column `explain`. `prefix` completes titles and aliases instead, and adds `completion`.
        Of pages that are copies of one another only one is shown, unless `keep_duplicates` is set.
        """
        topic = self._topic(category, category_depth, progress)
        options = Options(n, offset, all, prefix, explain, exact, where, topic, keep_duplicates, host)
        return self._search.arrow(query, options)

    def search_rows(
        self,
        query: str,
        n: int = 10,
        *,
        all: bool = False,
        prefix: bool = False,
        explain: bool = False,
        exact: bool = False,
        offset: int = 0,
        where: str | None = None,
        category: Categories | None = None,
        host: str | None = None,
        keep_duplicates: bool = False,
        category_depth: int = 0,
        progress: Progress | None = None,
    ) -> list[dict[str, Any]]:
        """As `search`, but with a dict for each match."""
        topic = self._topic(category, category_depth, progress)
        options = Options(n, offset, all, prefix, explain, exact, where, topic, keep_duplicates, host)
        return self._search.rows(query, options)

    def search_advice(
        self,
        query: str,
        *,
        all: bool = False,
        exact: bool = False,
        where: str | None = None,
        category: Categories | None = None,
        host: str | None = None,
        category_depth: int = 0,
    ) -> str | None:
        """If operators are why a query has no match: a message that names them and gives the plain query."""
        topic = Topic.of(category, category_depth)
        options = Options(require_all=all, exact=exact, where=where, category=topic, host=host)
        return self._search.advice(query, options)

    def search_titles(
        self,
        query: str,
        n: int = 10,
        *,
        offset: int = 0,
        category: Categories | None = None,
        host: str | None = None,
        category_depth: int = 0,
        progress: Progress | None = None,
    ) -> list[dict[str, Any]]:
        """The pages that have every word within their title or one alias. It also works without text."""
        topic = self._topic(category, category_depth, progress)
        return find_titles(self._database, query, n, offset, topic, host)

    def highlights(
        self, query: str, texts: Iterable[str], *, exact: bool = False
    ) -> list[list[tuple[int, int]]]:
        """For each short text, such as a snippet, the slices that hold a word of the query in any form.

        Give a hit's `corrected` as the query, if it has one.
        """
        return self._search.highlights(query, texts, exact)

    def facets(self, query: str | None = None, n: int = 10, *, exact: bool = False) -> Facets:
        """The `n` main hosts and categories of the index, or of a query's best hits."""
        if query is None:
            hits = None
        elif self.has_text:
            hits = self._search.hits(query, Options(HITS, exact=exact))
        else:
            hits = hits_of(self._database, [row["doc_id"] for row in self.search_titles(query, HITS)])
        return find_facets(self._database, hits, n, self._search.starts if self.has_text else None)

    def previews(self, doc_ids: Sequence[int], *, snippets: bool = True) -> list[dict[str, Any]]:
        """For each page, the start of its summary as `snippet`, and its `language`.

        Without `snippets` they are empty, and no text is read.
        """
        return self._search.previews(doc_ids, snippets)

    @staticmethod
    def plain_query(query: str) -> str:
        """The words of a query, without its signs, quotes and `site:` clauses."""
        from archive_indexer.search.query import parse_query

        return parse_query(query).without_operators

    def sql(self, query: str) -> pa.Table:
        """The result of one DuckDB query, which sees every table as a view and may only read."""
        return self._database.arrow(user_query(query))

    def sql_rows(self, query: str) -> AbstractContextManager[Rows]:
        """As `sql`, but the rows are read one by one, within a `with` block."""
        return self._stream(user_query(query))

    def sql_export(
        self, query: str, output: PathName | Stream, *, format: str | None = None, bom: bool = False
    ) -> SqlResult:
        """As `sql`, but the rows go to a path or a binary stream. A file is replaced only when whole."""
        from archive_indexer.export.formats import Format
        from archive_indexer.export.results import FORMATS, write_result

        require_local(output=output)
        target = Path(output) if isinstance(output, str | os.PathLike) else output
        chosen = Format.choose(target if isinstance(target, Path) else None, format, bom, FORMATS)
        return write_result(self._database, user_query(query), target, chosen)

    def show(self, title_or_url: str, *, text: bool = False, by_key: bool = False) -> PageReport:
        """One page, found by its title, an alias, its URL or its key. Raises `PageNotFound`.

        `text` adds the columns `summary` and `text`. `by_key` accepts only a key, which is quicker.
        """
        from archive_indexer.query.page import describe_named, describe_page

        if by_key:
            return describe_page(self._database, self._page(title_or_url), text)
        return describe_named(self._database, title_or_url, text)

    def article(self, key: str) -> list[Block] | None:
        """A page's headings, paragraphs, lists, tables and code. None if the index has no text."""
        from archive_indexer.query.article import read_article

        page = self._page(key)
        return read_article(self._search, page) if self._database.has("texts") else None

    def links(self, key: str, direction: Direction, n: int = 10, *, offset: int = 0) -> list[LinkedPage]:
        """The pages that link to a page ("in") or that it links to ("out"), in the order of their ranks."""
        from archive_indexer.query.neighbours import linked_pages

        return linked_pages(self._database, self._page(key), direction, n, offset)

    def info(self, *, max_age: str | None = None, max_archive_age: str | None = None) -> IndexInfo:
        """The manifest, and the disk in use. Raises `CheckFailed` past an age such as "36h"."""
        from archive_indexer.query.info import AgeLimits, describe_index

        limits, described = AgeLimits(max_age, max_archive_age), describe_index(self._database)
        limits.check(described)
        return described

    def export(
        self,
        output: PathName | Stream,
        *,
        format: str | None = None,
        top: int | None = None,
        text: bool = False,
        where: str | None = None,
        category: Categories | None = None,
        category_depth: int = 0,
        host: str | None = None,
        include: PathNames | None = None,
        exclude: PathNames | None = None,
        since: PathName | None = None,
        max_bytes: int | str | None = None,
        passages: bool = False,
        passage_words: int | None = None,
        bom: bool = False,
        temp_dir: PathName | None = None,
        progress: Progress | None = None,
    ) -> ExportResult:
        """Writes pages or passages in rank order to a path or a binary stream. A file appears only whole.

        The arguments are the options of `archive-indexer export`. `include` and `exclude` are files.
        """
        from archive_indexer.export.budget import checked_limit
        from archive_indexer.export.exporter import export_pages
        from archive_indexer.export.formats import Format
        from archive_indexer.export.passages import checked_words
        from archive_indexer.export.selection import PageList, Selection
        from archive_indexer.query.database import sites_of

        require_local(output=output, temp_dir=temp_dir)
        target = Path(output) if isinstance(output, str | os.PathLike) else output
        chosen = Format.choose(target if isinstance(target, Path) else None, format, bom)
        limit = None if max_bytes is None else checked_limit(max_bytes, since)
        words = checked_words(passages, passage_words)
        topic = self._topic(category, category_depth, progress)
        progress = progress or Progress()
        sites = sites_of(self._database.manifest)
        lists = (
            [PageList(Path(file), sites, progress) for file in listed(each)] for each in (include, exclude)
        )
        selection = Selection(top, where, topic, host, *lists)
        spill = None if temp_dir is None else Path(temp_dir)
        return export_pages(
            self._database, target, chosen, selection, text, since, spill, progress, limit, words
        )

    def diff(self, old: PathName | None = None, new: PathName | None = None, n: int = 10) -> Diff:
        """The pages that are new, gone, edited, risen and fallen: their counts, and `n` of each.

        `old` and `new` are ids or folders. By default `new` is this generation, and `old` the one before.
        """
        self._database.require_files()
        return diff(self.path, old, new, n)

    def report(
        self,
        output: PathName = "report.html",
        *,
        freq: PathNames | None = None,
        allow_damaged: bool = False,
        workers: int | None = None,
        memory: int | str | None = None,
        temp_dir: PathName | None = None,
        progress: Progress | None = None,
        **freq_options: Unpack[FreqOptions],
    ) -> ReportResult:
        """Draws this generation in one offline HTML file. Later views in `freq` add the capture curves.

        The other arguments are those of `eval`, and apply to the later views.
        """
        from archive_indexer.report.sections import write_report

        def judge(later: PathNames) -> ViewsEvaluation:
            return self.eval(
                freq=later,
                allow_damaged=allow_damaged,
                workers=workers,
                memory=memory,
                temp_dir=temp_dir,
                progress=progress,
                **freq_options,
            )

        require_local(output=output)
        if freq is None:
            _refuse_without_views(
                "Give later views with it.",
                freq_options,
                allow_damaged=allow_damaged or None,
                workers=workers,
                memory=memory,
                temp_dir=temp_dir,
            )
        later = None if freq is None else partial(judge, freq)
        return write_report(self._database, Path(output), later, progress or Progress())

    @overload
    def eval(
        self,
        *,
        queries: PathName,
        run: PathName | None = None,
        qrels: PathName | None = None,
        profile: PathName | None = None,
        weights: Mapping[str, float] | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
        temp_dir: PathName | None = None,
        progress: Progress | None = None,
    ) -> QueriesEvaluation: ...

    @overload
    def eval(
        self,
        *,
        freq: PathNames,
        profile: PathName | None = None,
        weights: Mapping[str, float] | None = None,
        allow_damaged: bool = False,
        workers: int | None = None,
        memory: int | str | None = None,
        temp_dir: PathName | None = None,
        progress: Progress | None = None,
        **freq_options: Unpack[FreqOptions],
    ) -> ViewsEvaluation: ...

    def eval(
        self,
        *,
        freq: PathNames | None = None,
        queries: PathName | None = None,
        run: PathName | None = None,
        qrels: PathName | None = None,
        profile: PathName | None = None,
        weights: Mapping[str, float] | None = None,
        allow_damaged: bool = False,
        workers: int | None = None,
        memory: int | str | None = None,
        temp_dir: PathName | None = None,
        progress: Progress | None = None,
        **freq_options: Unpack[FreqOptions],
    ) -> ViewsEvaluation | QueriesEvaluation:
        """Judges the ranking by the later views in `freq`, or search by the file `queries`.

        The arguments are the options of `archive-indexer eval`.
        """
        from archive_indexer.engine.resources import plan_resources
        from archive_indexer.evaluate.queries import Files, evaluate_queries
        from archive_indexer.evaluate.views import evaluate_views
        from archive_indexer.scanning.settings import ViewSettings

        require_local(run=run, qrels=qrels, temp_dir=temp_dir)
        progress = progress or Progress()
        if (freq is None) == (queries is None):
            raise UsageError(
                "Give either --freq with later views, to judge the ranking, or --queries with a file of "
                "queries and their right URLs, to judge search."
            )
        resources = plan_resources(workers, memory, temp_dir)
        if queries is not None:
            reason = "Search is judged with the views that built the index."
            _refuse_without_views(reason, freq_options, allow_damaged=allow_damaged or None)
            files = Files(Path(queries), *(None if path is None else Path(path) for path in (run, qrels)))
            return evaluate_queries(
                self._database, self._search, files, profile, weights or {}, resources, progress
            )
        if run is not None or qrels is not None:
            raise UsageError("--run and --qrels go with --queries. Judging by views searches for nothing.")
        settings = ViewSettings.of(freq_options, allow_damaged)
        return evaluate_views(
            self._database, listed(freq), settings, profile, weights or {}, resources, progress
        )

    def simulate(
        self,
        *,
        policy: str | Iterable[str] | None = None,
        bundle_size: int | Iterable[int] | None = None,
        seed: str | Iterable[str] | None = None,
        topic: str | None = None,
        max_pages: int | None = None,
        output: PathName | None = None,
        progress: Progress | None = None,
    ) -> Simulation:
        """Replays crawl policies over the links, and draws their curves in the HTML file `output`, if given.

        The arguments are the options of `archive-indexer simulate`.
        """
        from archive_indexer.crawl.simulation.replay import simulate
        from archive_indexer.destination import opened_outside_index
        from archive_indexer.report.simulation import simulation_page

        require_local(output=output)
        with nullcontext() if output is None else opened_outside_index(Path(output), self.path) as page:
            result = simulate(
                self._database, policy, bundle_size, seed, topic, max_pages, progress or Progress()
            )
            if page is not None:
                page.write(simulation_page(result))
        return result

    def verify(self, progress: Progress | None = None) -> Verification:
        """Checks this generation's files and tables. Damage is a result, with `ok` false, not an error."""
        from archive_indexer.query.verify import verify

        return verify(self._database, progress)

    def rollback(self, progress: Progress | None = None) -> RolledBack:
        """Makes the index's previous generation current. This handle stays on its own."""
        index = index_of(self.path)
        if index is None:
            raise UsageError(f"{self.path} is a generation outside any index, so nothing came before it.")
        return rollback(index, progress)

    def close(self) -> None:
        self._page.cache_clear()
        self._search.close()
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Index {self.path}>"

    def _topic(self, category: Categories | None, depth: int, progress: Progress | None) -> Topic | None:
        topic = Topic.of(category, depth)
        for message in self._topic_warnings(topic) if topic else ():
            if progress is None:
                warnings.warn(message, CategoryWarning, stacklevel=3)
            else:
                progress.warn(message)
        return topic

    @contextmanager
    def _stream(self, query: Query) -> Iterator[Rows]:
        def while_open(tuples: Iterator[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
            while is_open:
                if (row := next(tuples, None)) is None:
                    return
                yield row
            raise UsageError("These rows are closed. Read them within their `with` block.")

        with self._database.stream(query) as (columns, tuples):
            is_open = True
            try:
                yield Rows(columns, while_open(tuples))
            finally:
                is_open = False


def _page_by_key(database: Database, key: str) -> dict[str, Any]:
    from archive_indexer.query.page import page_by_key

    return page_by_key(database, key)


def _refuse_without_views(reason: str, freq_options: FreqOptions, **others: object) -> None:
    """They would otherwise be ignored."""
    from archive_indexer.scanning.settings import require_known

    require_known(freq_options)
    if given := [name for name, value in {**others, **freq_options}.items() if value is not None]:
        raise UsageError(f"--{given[0].replace('_', '-')} goes with --freq. {reason}")


def open_index(path: PathName = "index") -> Index:
    """Opens the current generation of an index, or the one whose folder `path` is."""
    return Index(path)


def verify(path: PathName = "index", progress: Progress | None = None) -> Verification:
    """As `Index.verify`, but also for an index that is too damaged to open."""
    from archive_indexer.query.verify import verify_folder

    return verify_folder(path, progress)


def rollback(path: PathName = "index", progress: Progress | None = None) -> RolledBack:
    """As `Index.rollback`, but also from a generation that is too damaged to open."""
    from archive_indexer.store.rollback import roll_back

    return roll_back(path, progress)


def diff(
    path: PathName = "index", old: PathName | None = None, new: PathName | None = None, n: int = 10
) -> Diff:
    """As `Index.diff`, but only the two generations are opened. Ids are looked up in the index `path`."""
    from archive_indexer.query.diff import compare

    return compare(Path(path), old, new, n)
