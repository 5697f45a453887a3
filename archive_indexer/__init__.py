"""Index MediaWiki dumps and web archives into Parquet shards, ranked by views and links.

`scan` builds an index, `open_index` reads one, and `crawl` fetches web archives to scan. `to_json`
turns any result into what its command prints. Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from archive_indexer.blocks import Block
    from archive_indexer.crawl.api import Explanation, crawl, explain_crawl
    from archive_indexer.crawl.reporting import CrawlResult, CrawlStatus
    from archive_indexer.crawl.simulation import Ordering, Simulation
    from archive_indexer.engine.ulimits import explain_memory_error
    from archive_indexer.errors import (
        CategoryWarning,
        CheckFailed,
        IndexBusy,
        IndexerError,
        InputError,
        OutOfResources,
        PageNotFound,
        UsageError,
    )
    from archive_indexer.evaluate.queries import JudgedQuery, JudgedSearch, QueriesEvaluation, UnknownAnswer
    from archive_indexer.evaluate.views import JudgedOrder, ViewsEvaluation
    from archive_indexer.export.budget import LeftOut
    from archive_indexer.export.exporter import ExportResult
    from archive_indexer.export.results import SqlResult
    from archive_indexer.export.selection import UnmatchedLine
    from archive_indexer.fetch.api import FetchResult, fetch
    from archive_indexer.index import Index, diff, open_index, rollback, verify
    from archive_indexer.progress import Progress
    from archive_indexer.query.diff import ChangedPage, Diff, RowCounts
    from archive_indexer.query.facets import Facet, Facets
    from archive_indexer.query.info import AgeLimits, IndexInfo
    from archive_indexer.query.neighbours import LinkedPage
    from archive_indexer.query.page import Capture, InfoboxField, PageReport, TermShare
    from archive_indexer.query.verify import Verification
    from archive_indexer.report.sections import ReportResult
    from archive_indexer.scanning.api import ScanResult, scan
    from archive_indexer.scanning.settings import FreqOptions
    from archive_indexer.serialisation import Rows, iter_json, to_json
    from archive_indexer.serve.api import Server, Serving, serve
    from archive_indexer.store.integrity import Fault
    from archive_indexer.store.rollback import RolledBack
    from archive_indexer.version import __version__

__all__ = [
    "AgeLimits",
    "Block",
    "Capture",
    "CategoryWarning",
    "ChangedPage",
    "CheckFailed",
    "CrawlResult",
    "CrawlStatus",
    "Diff",
    "Explanation",
    "ExportResult",
    "Facet",
    "Facets",
    "Fault",
    "FetchResult",
    "FreqOptions",
    "Index",
    "IndexBusy",
    "IndexInfo",
    "IndexerError",
    "InfoboxField",
    "InputError",
    "JudgedOrder",
    "JudgedQuery",
    "JudgedSearch",
    "LeftOut",
    "LinkedPage",
    "Ordering",
    "OutOfResources",
    "PageNotFound",
    "PageReport",
    "Progress",
    "QueriesEvaluation",
    "ReportResult",
    "RolledBack",
    "RowCounts",
    "Rows",
    "ScanResult",
    "Server",
    "Serving",
    "Simulation",
    "SqlResult",
    "TermShare",
    "UnknownAnswer",
    "UnmatchedLine",
    "UsageError",
    "Verification",
    "ViewsEvaluation",
    "__version__",
    "crawl",
    "diff",
    "explain_crawl",
    "explain_memory_error",
    "fetch",
    "iter_json",
    "open_index",
    "rollback",
    "scan",
    "serve",
    "to_json",
    "verify",
]

# Every worker process imports this package, so each name is loaded at its first use.
_MODULES = {
    "blocks": "Block",
    "crawl.api": "Explanation crawl explain_crawl",
    "crawl.reporting": "CrawlResult CrawlStatus",
    "crawl.simulation": "Ordering Simulation",
    "engine.ulimits": "explain_memory_error",
    "errors": "CategoryWarning CheckFailed IndexBusy IndexerError InputError OutOfResources PageNotFound "
    "UsageError",
    "evaluate.queries": "JudgedQuery JudgedSearch QueriesEvaluation UnknownAnswer",
    "evaluate.views": "JudgedOrder ViewsEvaluation",
    "export.budget": "LeftOut",
    "export.exporter": "ExportResult",
    "export.results": "SqlResult",
    "export.selection": "UnmatchedLine",
    "fetch.api": "FetchResult fetch",
    "index": "Index diff open_index rollback verify",
    "scanning.api": "ScanResult scan",
    "scanning.settings": "FreqOptions",
    "progress": "Progress",
    "query.diff": "ChangedPage Diff RowCounts",
    "query.facets": "Facet Facets",
    "query.info": "AgeLimits IndexInfo",
    "query.neighbours": "LinkedPage",
    "query.page": "Capture InfoboxField PageReport TermShare",
    "query.verify": "Verification",
    "report.sections": "ReportResult",
    "serialisation": "Rows iter_json to_json",
    "serve.api": "Server Serving serve",
    "store.integrity": "Fault",
    "store.rollback": "RolledBack",
    "version": "__version__",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
