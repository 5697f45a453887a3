"""Writes format-N/, a tiny index of today's format: python tests/formats/freeze.py

Run it once for each new format_version. An index that is committed is never made again, since its
purpose is to be what an earlier release wrote.
"""

import hashlib
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import duckdb

import archive_indexer
from archive_indexer.store.layout import CURRENT, LOCK
from archive_indexer.store.manifest import FORMAT_VERSION, read_intact
from archive_indexer.store.writer import TableFile, open_writer

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[1] / "sample_dumps"
#: Stands for the samples' folder, so that the index holds no path of the machine that made it.
NEUTRAL = "/data"
REWRITE = """COPY (
    SELECT * REPLACE (replace(warc_filename, $samples, $neutral) AS warc_filename) FROM read_parquet($source)
) TO $target (FORMAT parquet, COMPRESSION zstd)"""


def neutral_file(generation, name, scratch):
    table, path = name.partition("/")[0], generation / name
    if table == "pages":
        source, path = path, scratch / f"{path.stem.rpartition('-')[0]}.parquet"
        paths = {"samples": str(SAMPLES), "neutral": NEUTRAL, "source": str(source), "target": str(path)}
        duckdb.execute(REWRITE, paths)
    return TableFile(table, path, hashlib.sha256(path.read_bytes()).hexdigest())


def freeze(target, scanned):
    archives = [SAMPLES / "birds.xml.bz2", SAMPLES / "club.warc.gz"]
    archive_indexer.scan(archives, freq=SAMPLES / "birds-views.tsv", output=scanned, shard_rows=40)
    manifest = read_intact(scanned / CURRENT)
    inputs = [each | {"path": each["path"].replace(str(SAMPLES), NEUTRAL)} for each in manifest.inputs]
    with open_writer(target) as writer:
        files = [neutral_file(scanned / CURRENT, name, writer.scratch) for name in manifest.files]
        writer.publish(replace(manifest, inputs=inputs), files)
    (target / LOCK).unlink()  # It names this machine.


if __name__ == "__main__":
    frozen = HERE / f"format-{FORMAT_VERSION}"
    if frozen.exists():
        sys.exit(f"{frozen} exists already. Raise FORMAT_VERSION to freeze another format.")
    with tempfile.TemporaryDirectory() as folder:
        freeze(frozen, Path(folder))
