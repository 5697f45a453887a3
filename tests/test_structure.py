"""Rules that hold for the whole source."""

import ast
from functools import cache

import pytest

from archive_scanners.formats import FORMATS
from support import ROOT

PACKAGES = {
    "archive_indexer": ROOT / "archive_indexer",
    "archive_scanners": ROOT / "scanners/archive_scanners",
    "archive_ranking": ROOT / "ranking/archive_ranking",
}


@cache
def nodes(package):
    trees = {
        path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes())
        for path in sorted(PACKAGES[package].rglob("*.py"))
    }
    assert trees
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


@pytest.fixture(scope="module", autouse=True)
def free_the_trees():
    yield
    nodes.cache_clear()


def imported(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module or ""] if isinstance(node, ast.ImportFrom) else []


@pytest.mark.parametrize("package", ["archive_scanners", "archive_ranking"])
def test_the_scanners_and_the_ranking_import_no_other_package_of_ours(package):
    others = PACKAGES.keys() - {package}
    assert [
        (path, name)
        for path, node in nodes(package)
        for name in imported(node)
        if name.split(".")[0] in others
    ] == []


@pytest.mark.parametrize("package", PACKAGES)
def test_only_the_command_line_prints(package):
    def is_output(node):
        prints = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"
        return prints or any(
            name.startswith(("archive_indexer.cli", "typer", "tqdm")) for name in imported(node)
        )

    outside = [
        (path, node)
        for path, node in nodes(package)
        if not path.startswith(("archive_indexer/cli/", "archive_indexer/__main__"))
    ]
    assert [f"{path}:{node.lineno}" for path, node in outside if is_output(node)] == []


def test_the_engine_knows_nothing_of_archives():
    assert {
        name
        for path, node in nodes("archive_indexer")
        if path.startswith("archive_indexer/engine/")
        for name in imported(node)
        if name.startswith(("archive_scanners", "archive_ranking"))
    } == {"archive_ranking.database", "archive_scanners.native"}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_code_asks_which_format_an_input_has(package):
    kinds = {each.archive.partition(":")[2] for each in FORMATS}
    assert [
        f"{path}:{node.lineno}"
        for path, node in nodes(package)
        if isinstance(node, ast.Name | ast.alias)
        and {getattr(node, "id", ""), getattr(node, "name", "")} & kinds
    ] == []


#: A part of archive_indexer imports only from the rows before its own.
LAYERS = [
    {"callable_package", "errors", "progress", "serialisation", "version"},
    {"blocks", "path_names", "politeness", "spellings", "units"},
    {"engine"},
    {"store"},
    {"destination", "search"},
    {"scanning", "query"},
    {"crawl", "evaluate", "export", "fetch"},
    {"cluster", "report"},
    {"index"},
    {"serve"},
    {"cli"},
    {"__init__", "__main__"},
]
#: These choose where work runs, and load the cluster's runner or transport when asked for it.
CHOOSERS = {"archive_indexer/scanning/api.py", "archive_indexer/crawl/api.py"}


def test_imports_run_one_way_between_the_parts_of_the_indexer():
    layer = {part: number for number, parts in enumerate(LAYERS) for part in parts}

    def parts_imported(node):
        names = imported(node)
        if isinstance(node, ast.ImportFrom) and node.module == "archive_indexer":
            names = [f"archive_indexer.{alias.name}" for alias in node.names]
        return [name.split(".")[1] for name in names if name.startswith("archive_indexer.")]

    assert [
        (path, target)
        for path, node in nodes("archive_indexer")
        for own in [path.split("/")[1].removesuffix(".py")]
        for target in parts_imported(node)
        if target != own and layer[target] >= layer[own] and not (target == "cluster" and path in CHOOSERS)
    ] == []
