"""Fits the trees that choose a web page's main text, and writes web/documents/html/forests.json.

    pip install lightgbm
    python -m tools.fit_main_text [DATA]

DATA is the benchmarks' folder of real data. Only the tuning part of each marked set is read. People marked
just a few passages of each page in `snippets`, so trafilatura labels its other blocks, with little weight.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import lightgbm
import numpy as np
from selectolax.lexbor import LexborHTMLParser
from warcio.archiveiterator import ArchiveIterator

from archive_scanners.web.documents.charset import find_codec, recode
from archive_scanners.web.documents.html import reader
from archive_scanners.web.documents.html.forest import LEAF, MODEL, UNIT, plant, predict, quantised
from archive_scanners.web.documents.html.signals import Floats, Layout
from archive_scanners.web.documents.html.text import read_blocks
from archive_scanners.web.documents.html.trim import trim
from archive_scanners.web.http import Headers
from benchmarks import web
from benchmarks.main_text import FOLDER, Mark, collapsed, peer_texts, read_marks, shingles, split
from benchmarks.workspace import ROOT, Workspace

FOLDS, TREES = 4, (150, 100)
#: What a block weighs if it holds a marked passage, and what all blocks of a page weigh together.
PASSAGE_WEIGHT, ARTICLE_WEIGHT, PEER_WEIGHT, MANUAL_WEIGHT = 1.0, 12.0, 4.0, 2.0
SMALL_WEIGHT = 0.5
MANUAL_STEP = 12
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 20,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 1.5,
    "feature_fraction": 0.3,
    "lambda_l2": 3,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}

Trees = list[list[int]]


class Example(NamedTuple):
    layout: Layout
    labels: Floats
    weights: Floats
    #: Examples from one page stay in one fold.
    page: int = 0


def lay_out(body: bytes, headers: Headers) -> Layout | None:
    html = recode(body, find_codec(body, headers.charset, ""))
    tree = LexborHTMLParser(trim(html, True)[0])
    metas = reader._metas(tree)
    blocks, boxes, _ = read_blocks(tree.body)
    title = reader._title(tree, metas, html, True) or ""
    return Layout(blocks, boxes, title, reader._description(metas)) if len(blocks) > 1 else None


def layouts(crawl: Path) -> dict[str, Layout]:
    with crawl.open("rb") as file:
        pages = {
            record.rec_headers["WARC-Target-URI"]: lay_out(
                record.content_stream().read(), Headers(record.http_headers.headers)
            )
            for record in ArchiveIterator(file)
            if record.rec_type == "response"
        }
    return {url: layout for url, layout in pages.items() if layout}


def by_text(layout: Layout, main_text: str, weight: float) -> Example:
    """A block is main text if most of its runs of words are in it, or a short one if it is a line of it."""
    known, lines = shingles(main_text), {tuple(re.findall(r"\w+", line)) for line in main_text.splitlines()}
    labels = []
    for block in layout.blocks:
        own = shingles(block.text)
        labels.append(sum(run in known or run in lines for run in own) > len(own) / 2)
    weights = np.sqrt(np.minimum(layout.size, 600))
    # Half of the weight is on either side, however much else a page has.
    is_main = np.array(labels)
    for side in (is_main, ~is_main):
        weights[side] *= weight / 2 / (weights[side].sum() + 30)
    return Example(layout, is_main.astype(float), weights)


def by_passages(layout: Layout, mark: Mark, peer_text: str) -> Example:
    _, labels, weights, _ = by_text(layout, peer_text, PEER_WEIGHT)
    texts = [collapsed(block.text) for block in layout.blocks]
    places = {
        side: [[at for at, text in enumerate(texts) if collapsed(each)[:60] in text] for each in mark[side]]
        for side in ("without", "with")
    }
    inside = [found[0] for found in places["with"] if len(found) == 1]
    outside = [at for found in places["without"] for at in found]
    # The peer counts for less on a page where it is seen to be wrong.
    weights *= 0.4 ** ((labels[inside] == 0).sum() + min(2, (labels[outside] == 1).sum()))
    for found in filter(None, places["without"]):
        labels[found], weights[found] = 0, PASSAGE_WEIGHT / len(found)
    labels[inside], weights[inside] = 1, PASSAGE_WEIGHT
    return Example(layout, labels, weights)


def shortened(example: Example, seed: int) -> Example | None:
    """The page with a few blocks of its main text and of the rest, since the marked sets lack small pages."""
    layout, labels, weights, _ = example
    random = np.random.default_rng(seed)
    inside, outside = np.flatnonzero(labels), np.flatnonzero(labels == 0)
    rows = {layout.heading, *inside[: random.integers(2, 7)]}
    for start in random.integers(len(outside) + 1, size=random.integers(1, 4)):
        rows.update(outside[start : start + random.integers(1, 6)])
    if not len(inside) or len(chosen := sorted(rows)) < 2:
        return None
    small = Layout([layout.blocks[at] for at in chosen], layout.boxes, layout.title, layout.description)
    labels = np.where((np.arange(len(labels)) == layout.heading) & (layout.level > 0), 1.0, labels)
    return Example(
        small, labels[chosen], weights[chosen] * SMALL_WEIGHT / weights[chosen].sum(), example.page
    )


def of_manual(layout: Layout) -> Example:
    """All that is left of its pages without their navigation is main text."""
    count = len(layout.blocks)
    return Example(layout, np.ones(count), np.full(count, MANUAL_WEIGHT / count))


def read_examples(workspace: Workspace) -> Iterator[Example]:
    for name in ("articles", "snippets"):
        crawl = workspace.data_file(f"{FOLDER}/{name}.warc.gz")
        pages = layouts(crawl)
        tuning, _ = split(read_marks(workspace.data_file(f"{FOLDER}/{name}.jsonl")))
        marks = {mark["url"]: mark for mark in tuning if mark["url"] in pages}
        if name == "articles":
            yield from (by_text(pages[url], mark["body"], ARTICLE_WEIGHT) for url, mark in marks.items())
        else:
            texts, _ = peer_texts(workspace, crawl, "trafilatura")
            yield from (by_passages(pages[url], mark, texts[url]) for url, mark in marks.items())
    yield from map(of_manual, list(layouts(workspace.data_file(web.CRAWL)).values())[::MANUAL_STEP])


def augmented(examples: Iterable[Example]) -> list[Example]:
    whole = [each._replace(page=at) for at, each in enumerate(examples)]
    return [*whole, *filter(None, (shortened(each, each.page) for each in whole if not each.labels.all()))]


def flatten(node: dict[str, Any]) -> list[int]:
    if "leaf_value" in node:
        return [LEAF, round(node["leaf_value"] * UNIT), 0]
    low, high = flatten(node["left_child"]), flatten(node["right_child"])
    return [node["split_feature"], int(node["threshold"] // 1), 1 + len(low) // 3, *low, *high]


def grow(examples: Sequence[Example], signals: Sequence[Floats], count: int) -> Trees:
    data = lightgbm.Dataset(
        quantised(np.hstack(signals)).astype(np.float32),
        np.concatenate([each.labels for each in examples]),
        weight=np.concatenate([each.weights for each in examples]),
    )
    model = lightgbm.train(SETTINGS, data, count).dump_model()
    return [flatten(tree["tree_structure"]) for tree in model["tree_info"]]


def out_of_fold(examples: Sequence[Example], signals: Sequence[Floats], count: int) -> list[Floats]:
    """Each page's chances by trees that have not seen it."""
    forests = []
    for fold in range(FOLDS):
        others = [at for at in range(len(examples)) if examples[at].page % FOLDS != fold]
        forests.append(plant(grow([examples[at] for at in others], [signals[at] for at in others], count)))
    return [predict(forests[examples[at].page % FOLDS], each) for at, each in enumerate(signals)]


def with_context(examples: Sequence[Example], signals: Sequence[Floats]) -> list[Floats]:
    guesses = out_of_fold(examples, signals, TREES[0])
    return [
        np.vstack((own, each.layout.context(guess)))
        for each, own, guess in zip(examples, signals, guesses, strict=True)
    ]


def write(forests: Sequence[Trees]) -> None:
    MODEL.write_text(json.dumps(forests, separators=(",", ":")).replace("],", "],\n") + "\n")


def main() -> None:
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT.parent / "shared"
    examples = augmented(read_examples(Workspace(data.resolve(), ROOT / "benchmarks/.work", 1)))
    signals = [each.layout.signals() for each in examples]
    write([grow(examples, signals, TREES[0]), grow(examples, with_context(examples, signals), TREES[1])])


if __name__ == "__main__":
    main()
