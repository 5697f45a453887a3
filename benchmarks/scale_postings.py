"""One step of indexing Zipfian text or infoboxes: `python -m benchmarks.scale_postings STEP TOKENS`.

It works in the current folder, with a process per core, and prints what it made.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from archive_indexer.engine.resources import plan_resources
from archive_indexer.scanning.infoboxes import write_infoboxes
from archive_indexer.search.build.inverter import BY_LINE, RunWriter
from archive_indexer.search.build.merge import merge_range, plan_ranges
from archive_indexer.search.tables import FIELDS, WORDS_FILE
from archive_indexer.search.words import language_bits
from archive_ranking.database import Database
from archive_ranking.search import TEXT_SOURCES, write_words
from archive_scanners.native.columns import from_arrow
from benchmarks import scale_wiki
from benchmarks.scale import ENGLISH_PAGES, ENGLISH_TOKENS, MEMORY, SPILL, on_all_cores

#: A part of a real scan, and so a run, holds about 2 million tokens.
PAGE_TOKENS, BATCH_PAGES, RUN_BATCHES = 700, 100, 30
RUN_TOKENS = PAGE_TOKENS * BATCH_PAGES * RUN_BATCHES
#: With ranks drawn as 10 / u^(1 / TAIL), the vocabulary grows as tokens^0.7, and has no end.
TAIL, HEAD = 0.42, 10
RUNS, PLAN, RANGES = Path("runs"), Path("plan"), Path("plan/ranges")
BOXES = Path("generate-infoboxes")
#: Only words of letters are stemmed, so each digit of a rank becomes one.
LETTERS = bytes.maketrans(b"0123456789", b"etaoinsrdg")
ENGLISH = language_bits(pa.array(["en"]))[0]


def write_runs(tokens: int) -> str:
    runs = -(-tokens // RUN_TOKENS)
    on_all_cores(_write_run, range(runs))
    return f"{runs * RUN_TOKENS:,} tokens in {len(_runs()):,} runs"


def _write_run(number: int) -> None:
    rng, writer = np.random.default_rng(number), RunWriter(RUNS, len(FIELDS["postings"]))
    for batch in range(number * RUN_BATCHES, (number + 1) * RUN_BATCHES):
        writer.add(batch * BATCH_PAGES + np.arange(BATCH_PAGES), BY_LINE, from_arrow(_texts(rng)), ENGLISH)
    writer.flush()


def _texts(rng: np.random.Generator) -> pa.Array:
    ranks = np.minimum(HEAD * (1 - rng.random(BATCH_PAGES * PAGE_TOKENS)) ** (-1 / TAIL), 1e15)
    words = pa.array(ranks.astype(np.int64)).cast(pa.string())
    _, offsets, digits = words.buffers()
    words = pa.StringArray.from_buffers(len(words), offsets, pa.py_buffer(bytes(digits).translate(LETTERS)))
    pages = pa.ListArray.from_arrays(np.arange(BATCH_PAGES + 1, dtype=np.int32) * PAGE_TOKENS, words)
    return pc.binary_join(pages, " ")


def plan() -> str:
    ranges = plan_ranges(_runs(), PLAN)["ranges"]
    RANGES.write_text(str(ranges))
    return f"{ranges:,} ranges"


def merge() -> str:
    ranges = int(RANGES.read_text())
    on_all_cores(partial(_merge_range, _runs()), range(ranges))
    return f"{ranges:,} files"


def _merge_range(runs: list[str], number: int) -> None:
    (out := Path("merge", str(number))).mkdir()
    merge_range("postings", runs, PLAN, number, out)


def sort_words() -> str:
    files, resources = sorted(Path("merge").glob(f"*/{WORDS_FILE}")), plan_resources(None, MEMORY, None)
    with Database(resources.database_bytes, resources.database_threads, Path(SPILL)) as db:
        # The words of one range stand in for those of the names.
        write_words(db, files, files[:1], Path("sort-words"))
    return f"{sum(pq.read_metadata(file).num_rows for file in files):,} words and stems"


def generate_infoboxes(wiki: scale_wiki.Wiki) -> str:
    splits = range(wiki.splits)
    on_all_cores(partial(scale_wiki.write_infoboxes, wiki), splits, [BOXES / str(each) for each in splits])
    ids = np.arange(wiki.pages)
    sources = pa.table({"doc_id": ids, "source_doc": ids, "language": pa.repeat("en", len(ids))})
    pq.write_table(sources, BOXES / TEXT_SOURCES, row_group_size=1 << 15)
    return f"{wiki.splits:,} splits"


def infoboxes(wiki: scale_wiki.Wiki) -> str:
    on_all_cores(partial(_index_infoboxes, wiki), range(wiki.splits))
    files = Path("infoboxes").glob("*/infoboxes/*")
    return f"{sum(pq.read_metadata(file).num_rows for file in files):,} fields"


def _index_infoboxes(wiki: scale_wiki.Wiki, split: int) -> None:
    (out := Path("infoboxes", str(split))).mkdir()
    pages = range(wiki.first_doc(split), wiki.first_doc(split + 1))
    write_infoboxes([(BOXES / str(split), pages.start)], (BOXES / TEXT_SOURCES, pages), out)


def _runs() -> list[str]:
    return sorted(map(str, RUNS.glob("*.run")))


def main(step: str, tokens: int) -> str:
    Path(step).mkdir()
    wiki = scale_wiki.Wiki(tokens * ENGLISH_PAGES // ENGLISH_TOKENS)
    steps: dict[str, Callable[[], str]] = {
        "runs": partial(write_runs, tokens),
        "plan": plan,
        "merge": merge,
        "sort-words": sort_words,
        "generate-infoboxes": partial(generate_infoboxes, wiki),
        "infoboxes": partial(infoboxes, wiki),
    }
    return steps[step]()


if __name__ == "__main__":
    print(main(sys.argv[1], int(sys.argv[2])))
