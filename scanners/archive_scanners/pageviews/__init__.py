"""Page-view files: Wikimedia's dumps, JSON, Parquet and people's own tables.

Importing this package is cheap: Arrow loads when a file is scanned.
"""

from archive_scanners.pageviews.description import TableOptions, ViewsFile
from archive_scanners.pageviews.inspection import inspect_views
from archive_scanners.pageviews.scan import scan_views

__all__ = ["TableOptions", "ViewsFile", "inspect_views", "scan_views"]
