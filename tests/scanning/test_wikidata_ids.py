"""Pages get Wikidata ids from any format, and tables keyed by those ids give them views."""

import pytest

from archive_indexer import scan
from archive_scanners import formats
from support import item_lists
from support.dumps import dump, page, rows, write

IDS = [
    (1, None, None, "Q42"),
    (1, None, 9, "Q41"),
    (2, None, 8, "Q7"),
    (2, None, 5, "Q6"),
    (None, "Q10", None, "Q123456789012"),
    (4, None, None, "P31"),
    (5, None, None, "Q99"),
    (404, "Plain", None, "Q404"),
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wikidata")
    pages = [page(title, id=id) for id, title in enumerate(["Adams", "Kite", "Q10", "Plain"], 1)]
    other = dump(page("Anders", id=1), base="https://de.wikipedia.org/wiki/Start")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "FORMATS", [item_lists.FORMAT, *formats.FORMATS])
        yield [
            write(folder / "en.xml", dump(*pages, page("Simple", id=5, redirect="Plain"))),
            write(folder / "de.xml", other),
            item_lists.write_items(folder / "en.items", IDS),
        ]


@pytest.fixture(scope="module")
def index(inputs):
    return scan(inputs, output=inputs[0].with_name("index"), text=False).path


def test_a_page_has_the_newest_id_that_is_given_for_itself(index):
    assert dict(rows(index, "SELECT title, wikidata_id FROM pages")) == {
        "Adams": "Q42",
        "Kite": "Q7",
        "Q10": "Q123456789012",
        "Plain": None,
        "Anders": None,
    }
