"""The filter of `--category`: the names that were meant, the tree below them, and why one finds no page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from archive_indexer.errors import UsageError
from archive_indexer.query.database import Database, require_unicode, sites_of
from archive_indexer.query.near_names import near_names
from archive_indexer.spellings import title_spellings, wiki_addresses

Categories = str | Iterable[str]

_SIMILAR = 0.8
#: More levels than any tree has, and few enough for an INTEGER.
_DEEPEST = 2**30

#: A row per host and category below $categories. None is entered twice, so cycles end.
_TREE = """
    WITH RECURSIVE tree(host, category, depth) USING KEY (host, category) AS (
        SELECT DISTINCT host, category, 1 FROM category_parents WHERE parent IN $categories
        UNION ALL
        SELECT DISTINCT below.host, below.category, tree.depth + 1
        FROM tree JOIN category_parents AS below ON below.host = tree.host AND below.parent = tree.category
        ANTI JOIN recurring.tree AS seen ON seen.host = below.host AND seen.category = below.category
        WHERE tree.depth < $depth
    )"""
_OWN_PAGES = "doc_id IN (SELECT doc_id FROM categories WHERE category IN $categories)"
_PAGES_BELOW = f"(host, doc_id) IN ({_TREE} SELECT host, doc_id FROM tree JOIN categories USING (category))"


@dataclass(frozen=True)
class Topic:
    """The pages in any of these categories, or in their subcategories down to `depth` levels."""

    names: tuple[str, ...]
    depth: int

    @classmethod
    def of(cls, category: Categories | None, depth: int) -> "Topic | None":
        if depth < 0:
            raise UsageError(f"--category-depth cannot be negative, but is {depth}.")
        if category is None:
            if depth:
                raise UsageError("--category-depth goes with --category, whose subcategories it adds.")
            return None
        names = (category,) if isinstance(category, str) else tuple(dict.fromkeys(category))
        require_unicode(*names)
        return cls(names, min(depth, _DEEPEST))

    def condition(self, database: Database) -> tuple[str, dict[str, Any]]:
        """A condition on `pages`, and the values to bind to it."""
        self._require_tables(database)
        values = {"categories": [each for name in self.names for each in _spellings(database, name)] or [""]}
        if not self.depth:
            return _OWN_PAGES, values
        return f"({_OWN_PAGES} OR {_PAGES_BELOW})", values | {"depth": self.depth}

    def warnings(self, database: Database) -> list[str]:
        """One for each name that gives no page."""
        self._require_tables(database)
        return [warning for name in self.names if (warning := _why_no_pages(database, name, self.depth))]

    def _require_tables(self, database: Database) -> None:
        if not database.has("categories"):
            raise UsageError("This index has no categories table, so --category cannot filter it.")
        if self.depth and not database.has("category_parents"):
            raise UsageError(
                f"The index at {database.folder} is older than the table category_parents, which "
                "--category-depth needs. To get it, scan again."
            )


def _spellings(database: Database, text: str) -> list[str]:
    """Categories are stored without their prefix, which people copy along, as they do links and URLs."""
    link = text.strip().removeprefix("[[").removesuffix("]]").partition("|")[0].removeprefix(":")
    addresses = wiki_addresses(text, database.manifest.sites) if "/" in text else []
    titles = [text, link, *(each.title for each in addresses)]
    spellings = [spelling for title in titles for spelling in title_spellings(title)]
    if parts := [spelling.split(":", 1) for spelling in spellings if ":" in spelling]:
        prefixes = _prefixes(database)
        names = [name for prefix, name in parts if _folded(prefix) in prefixes]
        spellings += [spelling for name in names for spelling in title_spellings(name)]
    # Turkish and its relatives keep the dot on a capital.
    dotted = [f"İ{spelling[1:]}" for spelling in spellings if spelling.startswith("i")]
    return [*dict.fromkeys(dotted + spellings)] or [""]


def _prefixes(database: Database) -> set[str]:
    from archive_scanners.mediawiki.prefixes import prefix_meanings
    from archive_scanners.mediawiki.site import CATEGORY

    meanings = (each for site in sites_of(database.manifest) for each in prefix_meanings(site).items())
    return {"category"} | {_folded(prefix) for prefix, meaning in meanings if meaning == CATEGORY}


def _folded(prefix: str) -> str:
    return prefix.replace("_", " ").strip().casefold()


def _why_no_pages(database: Database, name: str, depth: int) -> str | None:
    spellings = _spellings(database, name)
    if database.rows("SELECT 1 FROM categories WHERE category IN $names LIMIT 1", names=spellings):
        return None
    in_tree = "SELECT 1 FROM category_parents WHERE category IN $names OR parent IN $names LIMIT 1"
    if not (database.has("category_parents") and database.rows(in_tree, names=spellings)):
        near = ", ".join(f'"{each}"' for each in _near_names(database, spellings[-1]))
        advice = f"Nearest names: {near}." if near else "The table `categories` lists the names."
        return f'No category is named "{name}". {advice}'
    needed = _depth_of_first_page(database, spellings)
    if needed is None:
        return f'The category "{name}" has no page in this index, at any --category-depth.'
    if needed > depth:
        return (
            f'The category "{name}" has only subcategories. --category-depth {needed} or more would find '
            "pages in them."
        )
    return None


def _depth_of_first_page(database: Database, spellings: list[str]) -> int | None:
    """Looks twice as deep each time, since a whole tree can be most of a wiki."""
    query = f"""{_TREE}
        SELECT min(depth) AS first, (SELECT max(depth) FROM tree) AS last
        FROM tree SEMI JOIN (FROM categories JOIN pages USING (doc_id)) USING (host, category)"""
    depth = 1
    while True:
        [found] = database.rows(query, categories=spellings, depth=depth)
        first: int | None = found["first"]
        if first is not None or found["last"] != depth:
            return first
        depth *= 2


def _near_names(database: Database, name: str) -> list[str]:
    known = "SELECT DISTINCT category FROM categories"
    if database.has("category_parents"):
        known += " UNION SELECT parent FROM category_parents"
    return near_names(database, known, name, _SIMILAR)
