"""The data inside a stored file, whole or in splits, with every cut and corruption reported.

Codecs are imported when a file needs them.
"""

from archive_scanners.compression.containers import detect
from archive_scanners.compression.splits import SplitReader, plan_splits, whole
from archive_scanners.compression.stream import read_all, read_head

__all__ = ["SplitReader", "detect", "plan_splits", "read_all", "read_head", "whole"]
