"""The keys of splits and steps cover every library that their code uses, and all of those are declared."""

import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from archive_indexer.scanning import release
from archive_scanners.installation import PACKAGES, package_files
from archive_scanners.web.media import MEDIA
from support import ROOT

#: The parts of archive_indexer that neither a task nor a step runs.
NO_ROWS = ("cli/", "cluster/", "crawl/", "fetch/", "serve/")
#: These are in the keys of the scans that use them, as `media_libraries`.
OF_MEDIA = {medium.library for medium in MEDIA.values() if medium.library}


@pytest.fixture(scope="module")
def imported_by():
    providers = packages_distributions()

    @cache
    def modules(path):
        nodes = list(ast.walk(ast.parse(Path(path).read_bytes())))
        names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        return names | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}

    def libraries(package, but=()):
        paths = [
            path for name, path in package_files(package) if name.endswith(".py") and not name.startswith(but)
        ]
        names = set().union(*map(modules, paths))
        tops = {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, *PACKAGES}
        # `compression` is in the standard library from Python 3.14.
        return {
            re.sub(r"[_.]", "-", each).lower() for top in tops - {"compression"} for each in providers[top]
        }

    return libraries


def test_the_keys_cover_what_is_imported(imported_by):
    of_splits = release.library_versions(release.BYSTANDERS | release.STEPS_ONLY)
    assert imported_by("archive_scanners") - of_splits.keys() == {"llvmlite", "numba", *OF_MEDIA}
    of_steps = release.library_versions(release.BYSTANDERS)
    assert imported_by("archive_ranking") | imported_by("archive_indexer", NO_ROWS) <= of_steps.keys()


def test_what_is_imported_is_declared(imported_by):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = project["dependencies"] + [
        each for extra in ("cluster", "pdf") for each in project["optional-dependencies"][extra]
    ]
    declared = {re.sub(r"[_.]", "-", re.match(r"[\w.-]+", each)[0]).lower() for each in required}
    assert set().union(*map(imported_by, PACKAGES)) - declared == set()


@pytest.mark.parametrize(
    ("library", "changes"),
    [
        ("publicsuffixlist", (True, True)),
        ("mwtypes", (True, True)),  # Only mwxml requires it.
        ("duckdb", (False, True)),
        ("aiohttp", (False, False)),
    ],
)
def test_another_version_of_a_library(library, changes, tmp_path, monkeypatch):
    def keys():
        found = release.scanning_code(), release.step_code()
        for cached in (release.scanning_code, release.step_code, release._metadata):
            cached.cache_clear()
        return found

    keys()
    before = keys()
    (tmp_path / f"{library}-99.dist-info").mkdir()
    (tmp_path / f"{library}-99.dist-info/METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert tuple(old != new for old, new in zip(before, keys(), strict=True)) == changes
