"""The `archive-indexer` program."""

import gc
import os
import sys


def main() -> None:
    # Start-up is mostly imports, which make many objects and no garbage. NumPy's threads would only spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from archive_indexer import engine
        from archive_indexer.engine.ulimits import reserve_little

        engine.is_own_process = True
        reserve_little()
        from archive_indexer.cli.app import run
    except KeyboardInterrupt:
        sys.exit(130)
    code = run(sys.argv[1:])
    gc.freeze()  # Spares the last collection, of objects that die with the process.
    sys.exit(code)


if __name__ == "__main__":
    main()
