"""Measures each block of a page: its own text, the boxes around it, and its place among the others."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from archive_scanners.web.documents.html.boxes import Boxes, Hint, describe
from archive_scanners.web.documents.page import Block, Form

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

#: How many ever larger boxes around a block are measured.
LEVELS = 4
_STOPS = tuple('.!?。！？।؟"”“»)')
_FORMS = {form: number for number, form in enumerate(Form)}


class Layout:
    """A page's blocks in its boxes. Sizes are in bytes of UTF-8, which suit all scripts about equally."""

    def __init__(self, blocks: Sequence[Block], boxes: Boxes, title: str, description: str) -> None:
        self.blocks, self.boxes, self.title, self.description = blocks, boxes, title, description
        self.box = np.array([block.box for block in blocks])
        self.ends = np.array(boxes.ends)
        self.size = np.array([len(block.text.encode(errors="replace")) for block in blocks], float)
        self.linked = np.array([min(block.linked / len(block.text), 1) for block in blocks])
        self.level = np.array([block.level for block in blocks])
        self.unlinked = self.size * (1 - self.linked)
        #: Short lines are no prose, however many there are.
        self.prose = np.maximum(self.unlinked - 50, 0) * (self.level == 0)
        self.counts = self.in_boxes(np.ones(len(blocks)))
        self.sizes = self.in_boxes(self.size)
        self._read_boxes()
        self._in_title = _shares_in(title, blocks)
        score = (self._in_title + 0.1) * (1 + (self.level == 1) + (self.level > 0)) * (1 - self.linked / 3)
        #: The block that is most likely the page's own heading.
        self.heading = int(np.argmax(score))

    def _read_boxes(self) -> None:
        boxes, counts = self.boxes, self.counts.tolist()
        larger, paths, known = [0] * len(counts), [0] * len(counts), dict[tuple[int, str], int]()
        #: For each hint and box, the nearest box around it with that hint, or 0.
        nearest = np.zeros((len(Hint), len(counts)), np.int32)
        used = np.flatnonzero(self.counts)[1:].tolist()
        for box in used:
            parent = boxes.parents[box]
            larger[box] = parent if counts[parent] > counts[box] else larger[parent]
            kind, hints = describe(boxes.tags[box], boxes.attributes[box])
            paths[box] = known.setdefault((paths[parent], kind), len(known) + 1)
            for hint in hints:
                nearest[hint, box : boxes.ends[box]] = box
        #: Boxes have the same path if they, and all that hold them, are of the same kinds.
        self.paths = np.array(paths)
        self.hinted = nearest[:, self.box]
        self.larger = np.array(larger)
        self.around = [np.where(self.counts[self.box] > 1, self.box, self.larger[self.box])]
        while len(self.around) < LEVELS:
            self.around.append(self.larger[self.around[-1]])
        self.likes = np.bincount(self.paths[used], minlength=1)[self.paths]

    def in_boxes(self, values: NDArray[Any]) -> Floats:
        """For each box, the sum of the values of its blocks."""
        return self._summed(np.bincount(self.box, values, len(self.ends)))

    def _summed(self, own: NDArray[np.generic]) -> Floats:
        running = np.concatenate(([0.0], np.cumsum(own)))
        sums: Floats = running[self.ends] - running[:-1]
        return sums

    def within(self, box: int) -> NDArray[np.bool_]:
        """Which blocks a box holds."""
        inside: NDArray[np.bool_] = (self.box >= box) & (self.box < self.ends[box])
        return inside

    def shared_with(self, box: int) -> Indices:
        """For each block, the innermost box that holds it and this box."""
        chain = np.flatnonzero(self.ends[: box + 1] > box)
        starts_before = np.searchsorted(chain, self.box, "right")
        ends_after = np.searchsorted(-self.ends[chain], -self.box, "left")
        shared: Indices = chain[np.minimum(starts_before, ends_after) - 1]
        return shared

    def signals(self) -> Floats:
        """A row for each signal, and a column for each block."""
        total, prose = self.size.sum(), self.prose.sum() + 1
        proses, links = self.in_boxes(self.prose), self.in_boxes(self.size * self.linked)
        tags = np.array(self.boxes.tags, object)
        images, inputs, elements = self._summed(tags == "img"), self._summed(tags == "input"), self.ends
        headings = self.in_boxes(1.0 * (self.level > 0))
        rows = [*self._of_text(), self.size, self.linked, self.level, self._in_title]
        # A name on a box that holds most of the page says little about the block.
        rows += list(
            np.where(self.hinted > 0, 1.01 - (proses / prose + self.sizes / total)[self.hinted] / 2, 0)
        )
        for box in self.around:
            size, count = self.sizes[box], self.counts[box]
            rows += [
                proses[box] / prose,
                proses[box] / size,
                links[box] / size,
                size / count,
                self.likes[box],
            ]
            rows += [size / (elements[box] - box), images[box] / count, inputs[box], headings[box] / count]
        for step in (-2, -1, 1, 2):
            rows += [_shifted(values, step) for values in (self.size, self.linked, self.level)]
        gaps = np.abs(np.diff(self.box, prepend=0, append=len(self.ends)))
        path = self.paths[self.box]
        of_path = np.bincount(path, self.prose)
        rows += [
            gaps[:-1],
            gaps[1:],
            self.likes[self.box],
            of_path[path] / prose,
            of_path[path] / (of_path.max() + 1),
        ]
        rows += [np.bincount(path, self.linked)[path] / np.bincount(path)[path]]
        direct = np.bincount(self.around[0], self.prose)
        rows += [direct[self.around[0]] / (direct.max() + 1)]
        before = np.cumsum(self.prose) - self.prose
        rows += [
            before / prose,
            (before - before[self.heading]) / prose,
            np.arange(len(before)) - self.heading,
        ]
        densest = int(direct.argmax())
        for landmark in (int(self.box[self.heading]), densest):
            shared = self.shared_with(landmark)
            rows += [proses[shared] / prose, self.sizes[shared] / total, links[shared] / self.sizes[shared]]
        rows += [(self.sizes[shared] - self.sizes[densest]) / total]
        return np.array(rows, float)

    def _of_text(self) -> Floats:
        repeats = Counter(block.text for block in self.blocks)
        tags, description = self.boxes.tags, self.description
        return np.array(
            [
                (
                    _FORMS[form],
                    tags[box] == "p",
                    text.endswith(_STOPS),
                    text.endswith(("…", "...", "…]", "...]")),
                    text.endswith(":"),
                    text.count(",") + text.count("，") + text.count("、"),
                    text.count(". ") + text.count("。"),
                    (text.count("0") + text.count("1") + text.count("2")) / len(text),
                    text.count("|") + text.count("/"),
                    "©" in text,
                    "@" in text,
                    repeats[text],
                    len(text) > 30 and text[:40] in description,
                )
                for form, text, _, _, _, box, _ in self.blocks
            ],
            float,
        ).T

    def context(self, chances: Floats) -> Floats:
        """Further signals, from a first guess at each block's chance to be main text."""
        weight = np.sqrt(self.size)
        good = chances * self.size
        weights, weighted, goods = self.in_boxes(weight), self.in_boxes(chances * weight), self.in_boxes(good)
        total = goods[0] + 1
        rows: list[NDArray[Any]] = [chances, *(_shifted(chances, step) for step in (-3, -2, -1, 1, 2, 3))]
        for box in self.around:
            rows += [(weighted[box] - chances * weight) / (weights[box] - weight + 1), goods[box] / total]
        path = self.paths[self.box]
        rows += [np.bincount(path, chances * weight)[path] / np.bincount(path, weight)[path]]
        before = np.cumsum(good) - good
        rows += [before / total, (total - before - good) / total, chances / (chances.max() + 0.01)]
        main = self.main_box(chances)
        rows += [self.within(main), (self.sizes[self.shared_with(main)] - self.sizes[main]) / total]
        # How far the last sure block, and the next, are.
        places = np.arange(len(chances))
        sure = (chances > 0.7) & (self.prose > 0)
        rows += [places - np.maximum.accumulate(np.where(sure, places, -1000))]
        rows += [np.minimum.accumulate(np.where(sure, places, len(places) + 1000)[::-1])[::-1] - places]
        # The heading that a block stands under.
        under = np.maximum.accumulate(np.where(self.level > 0, places, 0))
        rows += [chances[under], places - under]
        return np.array(rows, float)

    def main_box(self, chances: Floats) -> int:
        """The innermost box that holds the most main text and the least else."""
        gains = np.where(self.counts > 0, self.in_boxes(np.rint((chances - 0.4) * self.size)), -np.inf)
        return len(gains) - 1 - int(gains[::-1].argmax())


def _shifted(values: NDArray[np.generic], step: int) -> Floats:
    """Each block's neighbour's value."""
    shifted = np.zeros(len(values))
    if step > 0:
        shifted[:-step] = values[step:]
    else:
        shifted[-step:] = values[:step]
    return shifted


def _shares_in(title: str, blocks: Sequence[Block]) -> Floats:
    """How much of the title each block is."""
    title = title.casefold()
    words = set(title.split())

    def share(text: str) -> float:
        if len(text) > len(title) + 40:
            return 0
        if (text := text.casefold()) in title:
            return len(text) / len(title)
        own = set(text.split())
        return len(own & words) / len(own | words)

    return np.array([share(block.text) for block in blocks], float)
