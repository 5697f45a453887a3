"""Boosted decision trees, which turn the signals of blocks into their chances to be main text."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archive_scanners.native import Ints, kernel, new_ints
from archive_scanners.web.documents.html.signals import Floats

#: Written by tools/fit_main_text.py, which has to run again when a signal changes.
MODEL = Path(__file__).with_name("forests.json")
#: Signals and scores are counted in thousandths, so that every machine takes the same branches.
UNIT = 1000
LEAF = -1


class Forest(NamedTuple):
    #: Where each tree starts in `nodes`.
    roots: Ints
    #: Three numbers each, in preorder: a signal, its highest value that goes on to the next node, and how
    #: far ahead the node for higher values is. A leaf is `LEAF`, its score, and 0.
    nodes: Ints


def plant(trees: list[list[int]]) -> Forest:
    roots = np.cumsum([0, *map(len, trees[:-1])], dtype=np.int64)
    return Forest(roots.data, np.concatenate(trees, dtype=np.int64).data)


@cache
def fitted() -> list[Forest]:
    """One forest for a first guess, and one that also sees that guess for the blocks around."""
    return [plant(trees) for trees in json.loads(MODEL.read_bytes())]


def quantised(signals: Floats) -> NDArray[np.int64]:
    """A row for each block."""
    return np.ascontiguousarray(np.rint(signals.T * UNIT), np.int64)


def predict(forest: Forest, signals: Floats) -> Floats:
    scores = new_ints(signals.shape[1])
    _add_up(forest, quantised(signals).ravel().data, len(signals), scores)
    chances: Floats = np.round(1 / (1 + np.exp(np.asarray(scores) / -UNIT)), 3)
    return chances


@kernel
def _add_up(forest: Forest, signals: Ints, width: int, scores: Ints) -> int:
    nodes = forest.nodes
    for block in range(len(scores)):
        scores[block] = 0
    # Neighbouring blocks take the same branches, which the processor then foresees.
    for tree in range(len(forest.roots)):
        for block in range(len(scores)):
            at = forest.roots[tree]
            while nodes[at] != LEAF:
                at += 3 if signals[block * width + nodes[at]] <= nodes[at + 1] else 3 * nodes[at + 2]
            scores[block] += nodes[at + 1]
    return len(scores)
