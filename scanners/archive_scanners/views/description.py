"""What a look at a views file finds: all that its scan depends on, apart from its bytes and the wikis."""

from dataclasses import dataclass, field
from datetime import date

from archive_scanners.io.tables import Dialect

HOURLY, EZ, COMPLETE, CLICKSTREAM = "pageviews", "pagecounts-ez", "pageview_complete", "clickstream"
TABLE, JSON, PARQUET, LOG = "table", "json", "parquet", "log"

NO_IDS_REMEDY = (
    "XML dumps have none. Scan again with the wiki's page_props table (WIKI-DATE-page_props.sql.gz) "
    "or with an Enterprise snapshot."
)


@dataclass(frozen=True)
class TableOptions:
    """The flags that settle what a file leaves open."""

    #: --freq-wiki: the wiki that bare titles belong to.
    wiki: str | None = None
    #: --freq-columns: TITLE,VIEWS or TITLE,VIEWS,DATE, as names or as numbers from 1.
    columns: str | None = None
    #: --freq-encoding
    encoding: str | None = None
    #: --freq-decimal: "." or ",". Fractions are then rounded.
    decimal: str | None = None
    #: --freq-date-format: a strptime format.
    date_format: str | None = None
    #: --freq-host: the site or wiki that bare paths belong to.
    host: str | None = None


@dataclass(frozen=True)
class Columns:
    """Positions from 0. One of `title`, `page_id` and `item` is set, or the first two."""

    views: int
    title: int | None = None
    page_id: int | None = None
    day: int | None = None
    #: A row's wiki or host.
    project: int | None = None
    namespace: int | None = None
    #: In Matomo's report, beside the label in `title`: the page's URL, the filter that selects the
    #: row's visits, and whether the row sums a folder.
    url: int | None = None
    segment: int | None = None
    aggregate: int | None = None
    #: Wikidata ids.
    item: int | None = None

    def by_role(self) -> dict[str, int]:
        return {role: index for role, index in vars(self).items() if index is not None}


@dataclass(frozen=True)
class Layout:
    """How to read the rows of a table, a JSON file or a Parquet file."""

    columns: Columns
    #: One per column; empty strings without a header.
    names: tuple[str, ...]
    dialect: Dialect = field(default_factory=Dialect)
    #: The line of the header, or the one before the first row.
    header_line: int = 0
    decimal: str | None = None
    date_format: str | None = None
    #: Whether most rows have a URL or a path, and whether the others then have no title either.
    addresses: bool = False
    only_addresses: bool = False
    #: The style of Matomo's labels.
    labels: str | None = None
    #: Whether it is an export of Google Analytics, which may hold other tables too.
    several_tables: bool = False


@dataclass(frozen=True)
class ViewsFile:
    format: str
    #: Ids of the wikis that it can cover.
    sites: tuple[str, ...]
    splittable: bool = False
    first_day: date | None = None
    #: Of a large compressed log, only the first day is known.
    last_day: date | None = None
    #: Whether a scan by day can tell on which day the views fell.
    dated: bool = False
    #: Id of the wiki that gets the rows which name none.
    default_site: str | None = None
    #: The wiki that --freq-wiki or --freq-host names.
    wiki: str | None = None
    #: The host, with any unusual port, of the paths that name none.
    host: str | None = None
    #: None where the start is all ASCII. What comes later is then Unicode or in one of `code_pages`.
    encoding: str | None = None
    code_pages: tuple[str, ...] = ()
    layout: Layout | None = None
    #: Whether the index has web archives, so that addresses outside its wikis are kept.
    web: bool = False

    @property
    def lists_every_wiki(self) -> bool:
        """Whether a wiki without a row in it had no views on its days."""
        return self.dated and self.format in (HOURLY, EZ, COMPLETE)

    @property
    def by_item(self) -> bool:
        """Whether its rows name Wikidata items, which belong to no one wiki."""
        return bool(self.layout and self.layout.columns.item is not None)

    @property
    def only_day(self) -> date | None:
        return self.first_day if self.first_day == self.last_day else None
