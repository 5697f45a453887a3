"""Scans one SQL table into the current folder, as a worker does, and ranks nothing."""

import sys
from pathlib import Path
from pkgutil import resolve_name

from archive_scanners.formats import ScanOptions, recognise
from archive_scanners.job import Job

if __name__ == "__main__":
    table = recognise(Path(sys.argv[1]))
    options = ScanOptions(namespaces=(0,), limit=None, template_rules=None, run_templates=False, as_of=None)
    resolve_name(table.format.scanner)(Job(table.path, table.whole(), Path()), *table.arguments(options))
