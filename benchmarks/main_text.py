"""How well `text` matches the main text that people marked in real pages, beside two libraries."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from archive_indexer import Index
from benchmarks import markdown
from benchmarks.measure import best_of
from benchmarks.peers import output_of, peer_python
from benchmarks.workspace import PRODUCT, Workspace

FOLDER = "data/web/main-text"
SCRIPT = Path(__file__).with_name("peer_main_text.py")
PEERS = ("Resiliparse", "trafilatura")
HEADER = ("F1", "`articles`, tuning", "Held out", "`snippets`, tuning", "Held out", "CPU s on `snippets`")

Mark = Mapping[str, Any]


def read_marks(path: Path) -> list[Mark]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def split(marks: Sequence[Mark]) -> tuple[list[Mark], list[Mark]]:
    """The pages to tune on, and every third page, which is held out."""
    return [mark for at, mark in enumerate(marks) if at % 3 != 2], list(marks[2::3])


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[at : at + 4]) for at in range(max(len(words) - 3, bool(words))))


def collapsed(text: str) -> str:
    return " ".join(text.split())


def articles_f1(marks: Sequence[Mark], texts: Mapping[str, str]) -> float:
    """Of runs of four words. Precision and recall are each averaged over the pages."""
    pairs = [(shingles(texts[mark["url"]]), shingles(mark["body"])) for mark in marks]
    precision = fmean((found & body).total() / found.total() for found, body in pairs if found)
    recall = fmean((found & body).total() / body.total() for found, body in pairs if body)
    return 2 * precision * recall / (precision + recall)


def snippets_f1(marks: Sequence[Mark], texts: Mapping[str, str]) -> float:
    """Of the passages that were marked as inside or outside the main text, over all pages."""
    right = wrong = wanted = 0
    for mark in marks:
        text = collapsed(texts[mark["url"]])
        right += sum(collapsed(passage) in text for passage in mark["with"])
        wrong += sum(collapsed(passage) in text for passage in mark["without"])
        wanted += len(mark["with"])
    return 2 * right / (right + wrong + wanted)


SETS: dict[str, Callable[[Sequence[Mark], Mapping[str, str]], float]] = {
    "articles": articles_f1,
    "snippets": snippets_f1,
}


def peer_texts(workspace: Workspace, crawl: Path, peer: str) -> tuple[dict[str, str], float]:
    """Each page's text, and the CPU seconds of the extraction alone."""
    result = json.loads(output_of([peer_python(workspace), SCRIPT, crawl, peer]))
    return result["texts"], result["cpu_seconds"]


def scanned_texts(workspace: Workspace, crawl: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        output_of([PRODUCT, "scan", crawl, "-o", folder])
        with Index(folder) as index:
            rows = index.sql("SELECT url, text FROM pages JOIN texts USING (doc_id)").to_pylist()
    return {row["url"]: row["text"] or "" for row in rows}


def run(workspace: Workspace) -> str:
    rows = {name: [name] for name in ("`scan`", *PEERS)}
    for name, f1 in SETS.items():
        crawl = workspace.data_file(f"{FOLDER}/{name}.warc.gz")
        ours = scanned_texts(workspace, crawl)
        parts = split(read_marks(workspace.data_file(f"{FOLDER}/{name}.jsonl")))
        results = {
            peer: [peer_texts(workspace, crawl, peer) for _ in range(workspace.runs)] for peer in PEERS
        }
        for tool, texts in {"`scan`": ours, **{peer: results[peer][0][0] for peer in PEERS}}.items():
            # Pages marked `noindex` are not in the index, and count for no one.
            rows[tool] += [
                f"{f1([mark for mark in part if mark['url'] in ours], texts):.3f}" for part in parts
            ]
    cost = best_of({"scan": [PRODUCT, "scan", crawl]}, workspace.runs, workspace.work)["scan"]
    rows["`scan`"].append(f"{cost.cpu_seconds:.1f}")
    for peer in PEERS:
        rows[peer].append(f"{min(seconds for _, seconds in results[peer]):.1f}")
    return markdown.table(HEADER, list(rows.values()), text_columns=1)
