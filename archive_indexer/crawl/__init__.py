"""A polite, focused crawler that writes WARC files."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """Importing this package puts it in the place of the function `archive_indexer.crawl`, so it is both."""

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        from archive_indexer.crawl.api import crawl

        return crawl

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__wrapped__(*arguments, **options)


sys.modules[__name__].__class__ = _CallablePackage
