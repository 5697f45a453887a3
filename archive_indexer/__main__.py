"""The `archive-indexer` program."""

import sys


def main() -> None:
    # Spawned workers import this module again, and need none of the command line.
    try:
        from archive_indexer.cli.run import run
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
