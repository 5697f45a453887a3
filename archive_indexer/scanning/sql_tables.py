"""What a scan says about the wikis' SQL tables, from the result of the step that matched them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from archive_indexer.scanning.settings import Settings

DANGLING_IDS = "dangling_ids"
#: The tables of one run are dumped hours apart, which leaves far fewer of their rows dangling.
DANGLING_SHARE = 0.1


def dangling_note(result: Mapping[str, Any], settings: Settings) -> dict[str, dict[str, int]]:
    counts: Counter[str] = Counter()
    for each in result["tables"]:
        if settings.limit is None:
            counts[f"{each['table']} from an unknown page"] += each["unknown_pages"]
        counts[f"{each['table']} to an unknown target"] += each["unknown_targets"]
    return {DANGLING_IDS: dict(+counts)} if counts.total() else {}


def sql_warnings(result: Mapping[str, Any], settings: Settings) -> list[str]:
    warnings = []
    for each in result["tables"]:
        table, rows = f"The table {each['table']} of {each['site']}", each["rows"]
        # A dump of articles leaves out users' and talk pages, so any share short of all can be right.
        if rows and each["unknown_pages"] == rows and settings.limit is None:
            warnings.append(f"{table} has no row for any page of the inputs. Check that it is of this wiki.")
        if each["unknown_targets"] > DANGLING_SHARE * rows:
            warnings.append(
                f"{table} has {each['unknown_targets']:,} of {rows:,} rows whose target is not in "
                "linktarget, and they are left out. Give both tables from the same date."
            )
    if settings.links == "wikitext" and (pages := result["linked_without_text"]):
        warnings.append(
            "--links wikitext cannot tell which links are typed on pages that have no text, and keeps all "
            f"those in pagelinks. Add the wiki's XML dump. Pages without text: {pages:,}."
        )
    return warnings
