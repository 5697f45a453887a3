"""`serve`: a search page, a reader and a JSON API over the current generation of an index."""

import sys

from archive_indexer.callable_package import CallablePackage

sys.modules[__name__].__class__ = CallablePackage
