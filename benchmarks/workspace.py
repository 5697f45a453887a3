"""What every suite is given: the real data, a folder to work in, and the number of runs."""

import sysconfig
from dataclasses import dataclass
from pathlib import Path

from benchmarks.errors import BenchmarkError

ROOT = Path(__file__).resolve().parents[1]
PRODUCT = Path(sysconfig.get_path("scripts")) / "archive-indexer"


@dataclass(frozen=True)
class Workspace:
    """The paths are absolute, since each measured command starts in a folder of its own."""

    data: Path
    work: Path
    runs: int

    def data_file(self, name: str) -> Path:
        path = self.data / name
        if not path.is_file():
            raise BenchmarkError(
                f"{path} is missing. The benchmarks read real data that is no part of this repository: "
                "name its folder with --data. docs/benchmarks.md lists what the folder holds."
            )
        return path
