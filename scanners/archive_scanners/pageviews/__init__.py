"""Page-view files: Wikimedia's dumps, people's own tables, analytics exports and access logs.

Importing this package is cheap: only its module `scan` loads Arrow.
"""

from archive_scanners.pageviews.description import TableOptions, ViewsFile
from archive_scanners.pageviews.inspection import inspect_views

__all__ = ["TableOptions", "ViewsFile", "inspect_views"]
