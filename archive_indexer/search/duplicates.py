"""The groups of pages that are copies of one another, of which a search shows one each."""

from typing import Any

import numpy as np


class Groups:
    """Its arrays are indexed by doc id."""

    def __init__(self, size: int, copies: Any, standing: Any) -> None:
        #: The page that stands for each, which is itself unless it is a copy.
        self.standing = np.arange(size, dtype=np.int32)
        self.standing[copies] = standing
        self.is_copy = np.zeros(size, bool)
        self.is_copy[copies] = True
        by_group = standing.argsort()
        self._copies, self._their_groups = copies[by_group], standing[by_group]

    def firsts(self, docs: Any) -> Any:
        """The ascending places of the docs that are the first of their group."""
        return np.sort(np.unique(self.standing[docs], return_index=True)[1])

    def one_each(self, docs: Any) -> Any:
        """Of each group the standing copy, or its first doc if that is absent. They keep their order."""
        preferred = self.is_copy[docs].argsort(kind="stable")
        return docs[np.sort(preferred[self.firsts(docs[preferred])])]

    def members(self, doc: int) -> Any:
        """The pages of a page's group, starting with the one that stands for it."""
        group = self.standing[doc]
        low, high = self._their_groups.searchsorted([group, group + 1])
        return np.append(group, self._copies[low:high])
