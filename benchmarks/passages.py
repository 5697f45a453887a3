"""Passages per CPU second, beside the export of whole texts: `python -m benchmarks.passages INDEX`."""

import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from archive_indexer import open_index

EXPORTS: dict[str, dict[str, Any]] = {
    "passages": {"passages": True},
    "passages, none changed": {"passages": True, "since": "current"},
    "whole texts": {"text": True},
}


def main(path: str) -> None:
    with open_index(path) as index, tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "export.jsonl"
        for name, options in EXPORTS.items():
            index.export(output, top=1, **options)  # Loads the libraries and kernels.
            start = time.process_time()
            result = index.export(output, **options)
            seconds = time.process_time() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(
                f"{name}: {result.rows:,} rows, {result.bytes / 1e6:,.0f} MB, {seconds:.2f} CPU seconds, "
                f"{result.rows / seconds:,.0f} rows a second, peak so far {peak:,} (KiB on Linux)"
            )


if __name__ == "__main__":
    main(sys.argv[1])
