"""A polite, focused crawler that writes WARC files."""

import sys

from archive_indexer.callable_package import CallablePackage

sys.modules[__name__].__class__ = CallablePackage
