"""The manual's links lead somewhere, and it covers the whole product."""

import re

import pytest

import archive_indexer
from archive_indexer.cli.app import COMMANDS
from support import GUIDES, PAGES, ROOT


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + GUIDES, ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"`[^`\n]*`", "", without_code_blocks(page))
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in targets if anchor and anchor not in anchors(path)] == []


def test_the_readme_lists_every_page_and_the_manual_every_command():
    readme, *others = (page.read_text() for page in PAGES)
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [page.name for page in GUIDES if f"(docs/guides/{page.name})" not in readme] == []
    assert [
        name for name in COMMANDS if not re.search(rf"(`|archive-indexer ){name}\b", "".join(others))
    ] == []


def test_the_library_page_names_everything_public():
    page = (ROOT / "docs/library.md").read_text()
    methods = [f"Index.{name}" for name in vars(archive_indexer.Index) if not name.startswith("_")]
    names = [name for name in archive_indexer.__all__ if name != "__version__"]
    assert [name for name in names + methods if not re.search(rf"`{name}\b", page)] == []


def test_the_architecture_page_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    tops = ("archive_indexer", "scanners", "ranking", "tests", "sample_dumps")
    paths = [f"/{path.relative_to(ROOT)}" for top in tops for path in (ROOT / top, *(ROOT / top).rglob("*"))]
    named = re.findall(r"`([\w/]+(?:\.py|/))`", page)
    assert named
    assert [name for name in named if not any(path.endswith("/" + name.rstrip("/")) for path in paths)] == []
