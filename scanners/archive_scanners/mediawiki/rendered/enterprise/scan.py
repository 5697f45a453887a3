"""Scans one split of an Enterprise file."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from archive_scanners.errors import Damage
from archive_scanners.io import read_head
from archive_scanners.io.folders import each_file
from archive_scanners.job import Job
from archive_scanners.mediawiki.rendered.enterprise.format import (
    DELETED,
    OTHER_WIKI,
    WITHOUT_HTML,
    base_url_in,
)
from archive_scanners.mediawiki.rendered.enterprise.records import HEAD_BYTES, Record, field, read_records
from archive_scanners.mediawiki.rendered.options import RenderedOptions
from archive_scanners.mediawiki.rendered.pages import PageWriter, RenderedPage, open_pages
from archive_scanners.mediawiki.site import UNKNOWN_BASE_URL, Site


def scan_enterprise(
    job: Job, site: Site, origin: str, others: Sequence[str] | None, options: RenderedOptions
) -> None:
    """The records of the wikis in `others` have splits of their own. None stands for every other wiki."""
    with open_pages(job, site, options) as pages, each_file(job) as files:
        for _ in files:
            head = read_head(job.path, HEAD_BYTES)
            with closing(read_records(job.path, job.split, head, job.progress)) as records:
                for record in records:
                    if isinstance(record, Damage):
                        job.damaged(record)
                    elif (base_url := base_url_in(record)) == origin:
                        _add(record, True, job, pages)
                    elif others is not None and base_url not in others:
                        _add(record, base_url == UNKNOWN_BASE_URL, job, pages)
                    if pages.is_full:
                        return


def _add(record: Record, is_own: bool, job: Job, pages: PageWriter) -> None:
    job.counts["records"] += 1
    html = _text(field(record, "article_body", "html"))
    if not is_own:
        job.counts[OTHER_WIKI] += 1
        job.skipped[OTHER_WIKI] += 1
    elif field(record, "event", "type") == "delete":
        job.skipped[DELETED] += 1
    elif html is None:
        job.skipped[WITHOUT_HTML] += 1
    else:
        page = RenderedPage(
            title=_text(record.get("name")) or "",
            html=html,
            page_id=_number(record.get("identifier"), 63) or None,
            revision_id=_number(field(record, "version", "identifier"), 63),
            timestamp=_seconds(record.get("date_modified")),
            namespace=_number(field(record, "namespace", "identifier"), 31),
            categories=_names(record.get("categories")),
            redirects=_names(record.get("redirects")),
            templates=_names(record.get("templates")),
            wikidata_id=_text(field(record, "main_entity", "identifier")),
            wikitext=_text(field(record, "article_body", "wikitext")),
        )
        pages.add_page(page)


def _text(value: object) -> str | None:
    """JSON can spell half a surrogate pair, which UTF-8 cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else None


def _number(value: Any, bits: int) -> int | None:
    """A file that has been through a data frame may have 12.0 for 12."""
    is_whole = isinstance(value, int | float) and 0 <= value < 1 << bits and value % 1 == 0
    return int(value) if is_whole else None


def _names(listed: Any) -> list[str]:
    return (
        [name for each in listed if (name := _text(field(each, "name")))] if isinstance(listed, list) else []
    )


def _seconds(value: Any) -> int | None:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
