"""`fetch`: keeps a folder filled with a Wikimedia wiki's newest dump and its daily views."""

import sys

from archive_indexer.callable_package import CallablePackage

sys.modules[__name__].__class__ = CallablePackage
