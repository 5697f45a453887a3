"""Nights of changing inputs and random faults. After each, the index must be whole and its folder bounded."""

import logging
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import duckdb

from archive_indexer import IndexerError, scan
from archive_indexer.query.verify import verify_folder
from archive_indexer.store.disk import folder_bytes
from archive_indexer.store.layout import CURRENT, linked_id
from archive_ranking.database import literal_path
from benchmarks import markdown
from benchmarks.errors import BenchmarkError
from benchmarks.measure import Command
from benchmarks.soak_wiki import PAGES, ChangingWiki
from benchmarks.workspace import PRODUCT, Workspace

log = logging.getLogger(__name__)

NIGHTS, KEEP, MAX_SHRINK, LONGEST_SPELL = 200, 2, 0.1, 5
GOOD, KILLED, FULL, CUT, REFUSED = "good", "killed", "full disk", "cut download", "refused"
#: The exit codes that a night may have. A scan may end before its kill, or find room enough.
CODES = {GOOD: {0}, KILLED: {0, -9}, FULL: {0, 5}, CUT: {3}, REFUSED: {1}}
#: What the folder may hold beside its generations, in folders of a cold scan: nothing after a success,
#: attempts to resume after a failure, and one more after a kill. A quarter allows for changing inputs.
SPARE = {0: 0.25, -9: 2.75}
SPARE_AFTER_FAILURE = 1.75
HEADER = ("Night", "Count", "Exit codes", "Largest folder ÷ cold")

#: Runs a command with the index $1 on a disk of its own that has $2 bytes free, and copies the index back.
ON_SMALL_DISK = """
index=$1 free=$2; shift 2
mv "$index" "$index.aside" && mkdir "$index" && mount -t tmpfs tmpfs "$index" || exit 99
cp -a "$index.aside/." "$index" && rm -r "$index.aside" || exit 99
mount -o "remount,size=$(($(df -B1 --output=used "$index" | tail -n 1) + free))" "$index" || exit 99
"$@"; code=$?
cp -a "$index" "$index.aside" && umount "$index" && rmdir "$index" && mv "$index.aside" "$index" || exit 99
exit $code
"""
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def run(workspace: Workspace, nights: int = NIGHTS, seed: int = 0) -> str:
    with tempfile.TemporaryDirectory(dir=workspace.work) as folder:
        return soak(Path(folder), list(islice(_spells(random.Random(seed)), nights)), seed)


def soak(folder: Path, nights: Sequence[str], seed: int) -> str:
    """Raises at the first night that breaks a promise. The first must be a good one."""
    job = _Job(folder, random.Random(seed))
    codes: dict[str, Counter[int]] = {kind: Counter() for kind in nights}
    largest = dict.fromkeys(nights, 0.0)
    for number, kind in enumerate(nights, 1):
        before = linked_id(job.index / CURRENT)
        code = job.night(kind)
        if fault := job.fault(kind, code, before):
            raise BenchmarkError(f"Night {number} of seed {seed} ({kind}, exit code {code}): {fault}")
        log.info("Night %d: %s, exit code %d, %.2f cold folders", number, kind, code, job.size)
        codes[kind][code] += 1
        largest[kind] = max(largest[kind], job.size)
    rows = [
        [
            kind,
            str(seen.total()),
            ", ".join(f"{code} × {n}" for code, n in sorted(seen.items())),
            f"{largest[kind]:.2f}",
        ]
        for kind, seen in codes.items()
    ]
    disk = "a tmpfs" if job.has_small_disk else "a limit on the size of files, since no tmpfs can be mounted"
    table = markdown.table(HEADER, rows, text_columns=3)
    return f"{table}\n\n{len(nights)} nights of seed {seed}, with `--keep {KEEP}`. A full disk is {disk}."


def can_mount() -> bool:
    command = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
    return bool(shutil.which("unshare")) and not subprocess.run(command, capture_output=True).returncode


def on_small_disk(index: Path, free: int, command: Command) -> subprocess.CompletedProcess[str]:
    """The mount is seen by this command alone, and needs no privileges."""
    line = [*PRIVATE_MOUNTS, "sh", "-c", ON_SMALL_DISK, "sh", index, str(free), *command]
    return subprocess.run(line, capture_output=True, text=True)


def _spells(rng: random.Random) -> Iterator[str]:
    """Faults last for several nights, since a folder grows only while no scan succeeds."""
    while True:
        yield from [GOOD] * rng.randint(1, 3)
        for _ in range(rng.randint(1, 2)):
            yield from [rng.choice([KILLED, FULL, CUT, REFUSED])] * rng.randint(1, LONGEST_SPELL)


class _Job:
    def __init__(self, folder: Path, rng: random.Random) -> None:
        self.index, self._cold, self._temp = folder / "index", folder / "cold", folder / "temp"
        self._wiki, self._rng = ChangingWiki(folder, rng), rng
        self.has_small_disk = can_mount()
        self._cold_bytes = 0

    @property
    def size(self) -> float:
        return folder_bytes(self.index, self._temp) / self._cold_bytes

    def night(self, kind: str) -> int:
        """Changes the inputs, scans them, and returns the exit code."""
        rng, wiki = self._rng, self._wiki
        wiki.pass_day()
        pages = int(PAGES * rng.uniform(0.6, 0.85)) if kind == REFUSED else PAGES
        wiki.download(pages, rng.uniform(0.05, 0.95) if kind == CUT else 1)
        acts: dict[str, Callable[[Command], int]] = {KILLED: self._kill, FULL: self._fill}
        if kind not in acts:
            return self._scan(self.index)
        options = ["--keep", str(KEEP), "--max-shrink", str(MAX_SHRINK), "--temp-dir", str(self._temp)]
        return acts[kind]([PRODUCT, "scan", wiki.dump, "--freq", wiki.views, "-o", self.index, *options])

    def fault(self, kind: str, code: int, before: str | None) -> str | None:
        if code not in CODES[kind]:
            return "the scan should not have ended so."
        if code in (1, 3) and linked_id(self.index / CURRENT) != before:
            return "it replaced the index."
        if faults := verify_folder(self.index).faults:
            return f"the index is not whole: {faults[0]}"
        if code == 0:
            shutil.rmtree(self._cold, ignore_errors=True)
            if self._scan(self._cold) or _rows(self.index) != _rows(self._cold):
                return "the rows differ from those of a cold scan."
            self._cold_bytes = max(self._cold_bytes, folder_bytes(self._cold))
        if self.size > (most := KEEP + SPARE.get(code, SPARE_AFTER_FAILURE)):
            return f"the folder takes {self.size:.2f} times that of a cold scan, and may take {most}."
        return None

    def _scan(self, output: Path) -> int:
        """In this process, which spares most of the cost of so small a scan."""
        wiki = self._wiki
        try:
            scan(
                wiki.dump,
                freq=wiki.views,
                output=output,
                keep=KEEP,
                max_shrink=MAX_SHRINK,
                temp_dir=self._temp,
            )
        except IndexerError as error:
            return error.exit_code
        return 0

    def _kill(self, command: Command) -> int:
        """Counts finished entries, so that the kill lands in the work however fast the machine is."""
        entries, wanted, delay = (
            self.index / "cache/entries",
            self._rng.randint(1, 22),
            self._rng.random() / 50,
        )
        old = set(entries.iterdir())
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and len(set(entries.iterdir()) - old) < wanted:
                time.sleep(0.005)
            time.sleep(delay)
            process.kill()
        return process.returncode

    def _fill(self, command: Command) -> int:
        share = self._rng.random() ** 2
        if self.has_small_disk:
            return on_small_disk(self.index, int(share * self._cold_bytes), command).returncode
        # Python would keep bytecode that the limit cut.
        script = f'ulimit -f {int(share * 20)}; PYTHONDONTWRITEBYTECODE=1 exec "$@"'
        limited: Command = ["sh", "-c", script, "sh", *command]
        return subprocess.run(limited, capture_output=True).returncode


def _rows(index: Path) -> dict[str, list[object]]:
    with duckdb.connect(config={"threads": 1}) as connection:
        query = "FROM read_parquet(?, hive_partitioning = false) ORDER BY ALL"
        return {
            table.name: connection.sql(query, params=[list(map(literal_path, sorted(table.iterdir())))])
            .to_arrow_table()
            .to_pylist()
            for table in (index / CURRENT).iterdir()
            if table.is_dir()
        }
