"""Publishes or rolls back once per step, each time in a child process that meets a fault at that step.

Arguments: a folder, `publish` or `rollback`, and `kill` or an errno. Prints a line of JSON per step.
It is a program of its own because forking is only safe in a process without threads.
"""

import itertools
import json
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

from archive_indexer.errors import IndexerError
from archive_indexer.store.manifest import read_intact
from archive_indexer.store.rollback import roll_back
from archive_indexer.store.writer import TableFile, open_writer

SOURCE = Path(__file__).parents[1] / "formats/format-1/current"
CALLS = ("mkdir", "link", "fsync", "symlink", "rename", "replace", "rmdir")
NO_FAULT_MET = 99


def publish(index, source, fingerprint):
    manifest = read_intact(source)
    files = [
        TableFile(name.split("/")[0], source / name, file["sha256"]) for name, file in manifest.files.items()
    ]
    with open_writer(index) as writer:
        writer.publish(replace(manifest, fingerprint=fingerprint), files)
        writer.prune(2)


def act(index, source, action, fault, step):
    """Runs in the child, and returns its exit code."""
    calls = itertools.count()

    def faulty(name, real, partly=None):
        def call(*arguments, **options):
            if next(calls) != step:
                return real(*arguments, **options)
            index.with_suffix(".call").write_bytes(name.encode())
            if partly:
                partly(*arguments)
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(int(fault), os.strerror(int(fault)))

        return call

    for name in CALLS:
        setattr(os, name, faulty(name, getattr(os, name)))
    Path.write_text = faulty(
        "write", Path.write_text, lambda path, text: path.write_bytes(text[:99].encode())
    )
    try:
        publish(index, source, "new") if action == "publish" else roll_back(index)
    except IndexerError as error:
        return error.exit_code
    return 0 if next(calls) > step else NO_FAULT_MET


def main(folder, action, fault):
    # No power is cut here, so nothing needs to wait for the disk.
    os.fsync = lambda descriptor: None
    source, start = shutil.copytree(SOURCE, folder / "source"), folder / "start"
    for fingerprint in ("older", "old"):
        publish(start, source, fingerprint)
    for step in itertools.count():
        index = shutil.copytree(start, folder / str(step), symlinks=True, copy_function=os.link)
        if not (child := os.fork()):
            os._exit(act(index, source, action, fault, step))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == NO_FAULT_MET:
            return
        call = index.with_suffix(".call").read_text()
        print(json.dumps({"index": index.name, "call": call, "code": code}), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
