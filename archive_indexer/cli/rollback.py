"""`rollback`: back one generation."""

from archive_indexer.cli.options import DEFAULT_INDEX, IndexOption, JsonOption

EXAMPLES = """\
archive-indexer rollback
archive-indexer rollback -i /srv/wiki-index --json
"""


def rollback(index: IndexOption = DEFAULT_INDEX, as_json: JsonOption = False) -> None:
    """Go back to the previous generation.

    Its checksums are checked first, and the swap is atomic. Repeat it to go further back. The next
    scan publishes whatever its inputs give, so mend those first.
    """
    from archive_indexer.cli.output import print_json, say
    from archive_indexer.cli.progress import reporter
    from archive_indexer.store.rollback import roll_back
    from archive_indexer.units import counted

    result = roll_back(index, reporter())
    if as_json:
        print_json(result)
    else:
        pages = counted(result.pages, "page")
        say(f"Rolled back from {result.rolled_back_from} to {result.generation} ({pages})")
