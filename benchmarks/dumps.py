"""Real dumps grown to a size at which start-up no longer decides the result."""

import bz2
import hashlib
import logging
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.workspace import Workspace

log = logging.getLogger(__name__)

SCALER = "tools/scale_dump.py"
DUMP = "dump.xml.bz2"
VIEWS = "views.tsv"


@dataclass(frozen=True)
class Recipe:
    wiki: str
    source: str
    copies: int


@dataclass(frozen=True)
class ScaledDump:
    label: str
    dump: Path
    views: Path


ENGLISH = Recipe("English", "data/wiki/enwiki-articles.xml.bz2", 8)
LATGALIAN = Recipe("Latgalian", "data/wiki/ltgwiki-201709-pages-articles.xml.bz2", 36)
WITH_MODULES = "data/wiki/enwiki-with-modules.xml.bz2"


def scaled_dump(recipe: Recipe, workspace: Workspace) -> ScaledDump:
    """Generated once, and again when the source or the scaler changes."""
    scaler, source = workspace.data_file(SCALER), workspace.data_file(recipe.source)
    digest = hashlib.sha256(scaler.read_bytes() + source.read_bytes()).hexdigest()[:12]
    folder = workspace.work / f"{recipe.wiki.lower()}-{recipe.copies}-{digest}"
    label = f"{recipe.wiki} × {recipe.copies}"
    if not ((folder / DUMP).is_file() and (folder / VIEWS).is_file()):
        log.info("Generating %s in %s", label, folder)
        _generate([sys.executable, str(scaler), str(source), str(recipe.copies)], folder)
    return ScaledDump(label, folder / DUMP, folder / VIEWS)


def title_words(workspace: Workspace) -> list[str]:
    """Real words with a capital, of which to make up titles."""
    with bz2.open(workspace.data_file(ENGLISH.source), "rt", encoding="utf-8") as source:
        return sorted(set(re.findall(r"[A-Z][a-z]{2,12}", source.read())))


def _generate(scaler_command: list[str], folder: Path) -> None:
    """Files are moved in only when whole, so an interrupted run leaves none to be measured later."""
    with tempfile.TemporaryDirectory(prefix="partial-", dir=folder.parent) as partial:
        done = subprocess.run(
            [*scaler_command, DUMP, VIEWS], cwd=partial, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            raise BenchmarkError(f"{SCALER} could not generate {folder.name}:\n{done.stderr.strip()}")
        folder.mkdir(exist_ok=True)
        for name in (DUMP, VIEWS):
            Path(partial, name).replace(folder / name)
