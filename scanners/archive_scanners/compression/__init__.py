"""The data inside a stored file, whole or in splits, with every cut and corruption reported.

Codecs are imported when a file needs them.
"""

from archive_scanners.compression.containers import Container, detect
from archive_scanners.compression.splits import SplitReader, plan_splits, whole
from archive_scanners.compression.stream import open_stream, read_head

__all__ = ["Container", "SplitReader", "detect", "open_stream", "plan_splits", "read_head", "whole"]
