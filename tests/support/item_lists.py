"""A format that gives only Wikidata ids: after its first line, rows of page id, title, revision and id."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from archive_scanners.formats import Format
from archive_scanners.mediawiki.site import Site
from archive_scanners.mediawiki.tables import WIKIDATA_IDS
from archive_scanners.mediawiki.titles import title_key
from support.prizes import PrizeFile

FORMAT = Format("support.item_lists:ItemList", "support.item_lists:scan_items", r"\.items")


def site_of(path):
    return Site(f"https://{path.stem}.wikipedia.org/wiki/")


class ItemList(PrizeFile):
    tables = frozenset({"wikidata_ids"})

    @property
    def site(self):
        return site_of(self.path)

    @classmethod
    def recognise(cls, path, format):
        return cls(path, format) if path.read_bytes().startswith(b"ITEMS\n") else None


def write_items(path, rows):
    path.write_text(f"ITEMS\n{json.dumps(rows)}")
    return path


def scan_items(job):
    rows = [
        dict(
            zip(
                WIKIDATA_IDS.names,
                (page_id, title and title_key(title, site_of(job.path)), *rest),
                strict=True,
            )
        )
        for page_id, title, *rest in json.loads(job.path.read_text().partition("\n")[2])
    ]
    pq.write_table(pa.Table.from_pylist(rows, WIKIDATA_IDS), job.out / "wikidata_ids.parquet")
