"""What a killed reading command leaves in the temporary folder goes with the next one."""

import subprocess
import sys
import tempfile

import pytest

from archive_indexer.store.spill import spill_folder
from support import SAMPLES
from support.operating import command

SPILL_AND_DIE = """
import os, pathlib, sys
from archive_indexer.store.spill import spill_folder
with spill_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "sort").write_text("rows")
    os._exit(9)
"""


@pytest.mark.parametrize(
    "arguments",
    [["verify"], ["sql", "FROM pages"], ["eval", "--freq", SAMPLES / "birds-views.tsv"]],
    ids=lambda line: line[0],
)
def test_only_the_folders_of_ended_processes_go(index, tmp_path, monkeypatch, arguments):
    temp = tmp_path / "temp"
    with spill_folder(temp) as in_use:
        subprocess.run([sys.executable, "-c", SPILL_AND_DIE, temp], check=False)
        assert len(list(temp.glob("*/sort"))) == 1
        monkeypatch.setattr(tempfile, "tempdir", str(temp))
        assert command(*arguments, "-i", index).code == 0
        assert list(temp.iterdir()) == [in_use]
