"""The parts of a manifest that both `scan` and `info` print."""

from archive_indexer.cli.output import heading, say
from archive_indexer.cli.table import Column, print_table
from archive_indexer.store.manifest import Manifest


def print_views(manifest: Manifest, unmatched: int = 5) -> None:
    """How much of the view tables found a page, and the largest rows that did not."""
    views = manifest.views
    if not views:
        return
    heading("Views")
    say(
        f"Matched {_part(views['matched_views'], views['views'], 'views')} "
        f"and {_part(views['matched_rows'], views['rows'], 'rows')}."
    )
    first, last = views.get("first_day"), views.get("last_day")
    if first and last:
        say(f"They are dated {first}." if first == last else f"They are dated {first} to {last}.")
    if largest := views.get("largest_unmatched", [])[:unmatched]:
        header = [Column("views", numeric=True), Column("largest unmatched")]
        print_table(header, ([f"{row['views']:,}", str(row["name"])] for row in largest))


def print_skipped(manifest: Manifest) -> None:
    """The records that were read but not written, by reason."""
    reasons = sorted(manifest.skipped.items(), key=lambda item: (-item[1], item[0]))
    if rows := [[f"{count:,}", reason] for reason, count in reasons if count]:
        heading("Skipped")
        print_table([Column("records", numeric=True), Column("reason")], rows)


def _part(part: int, whole: int, noun: str) -> str:
    if not whole:
        return f"0 of 0 {noun}"
    # Rounding must not claim all or none.
    share = part / whole if part in (0, whole) else min(max(part / whole, 0.001), 0.999)
    return f"{part:,} of {whole:,} {noun} ({share:.1%})"
