"""A tiny wiki that changes from night to night, and the downloads that it gives."""

import bz2
import random
from datetime import date, timedelta
from pathlib import Path

PAGES, VIEW_DAYS = 40, 3
WORDS = [
    first + second for first in ("kite", "owl", "wren", "rook") for second in ("", "s", "let", "ery", "ish")
]
HEAD = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en"><siteinfo>'
    "<base>https://en.wikipedia.org/wiki/Main_Page</base><case>first-letter</case><namespaces>"
    '<namespace key="0"/><namespace key="10">Template</namespace><namespace key="14">Category</namespace>'
    "</namespaces></siteinfo>\n"
)


class ChangingWiki:
    """It keeps its number of pages, links and views, so that only a faulty night shrinks the index."""

    def __init__(self, folder: Path, rng: random.Random) -> None:
        self.dump, self.views = folder / "dump.xml.bz2", folder / "views"
        self.views.mkdir(parents=True)
        self._rng, self._day = rng, date(2024, 1, 1)
        self._ids = list(range(1, PAGES + 1))
        self._texts = {page: self._text() for page in self._ids}
        self._template = "A bird."

    def pass_day(self) -> None:
        rng = self._rng
        self._day += timedelta(days=1)
        if rng.random() < 0.8:
            for page in rng.sample(self._ids, 3):
                self._texts[page] = self._text()
            # One page is deleted, and its title goes to a new one.
            place, new = rng.randrange(PAGES), max(self._ids) + 1
            del self._texts[self._ids[place]]
            self._ids[place], self._texts[new] = new, self._text()
            if rng.random() < 0.3:
                self._template = f"A {rng.choice(WORDS)}."
        counts = rng.sample(range(1, PAGES + 1), PAGES)
        rows = "".join(f"Bird_{place}\t{count}\n" for place, count in enumerate(counts))
        (self.views / f"views-{self._day}.tsv").write_text(rows)
        for old in sorted(self.views.iterdir())[:-VIEW_DAYS]:
            old.unlink()

    def download(self, pages: int = PAGES, share: float = 1) -> None:
        """Writes a dump of the first `pages`, cut after a share of its bytes."""
        entries = [
            (f"Bird {place}", 0, page, self._texts[page]) for place, page in enumerate(self._ids[:pages])
        ]
        body = "".join(
            f"<page><title>{title}</title><ns>{namespace}</ns><id>{page}</id><revision><id>{page}</id>"
            f"<timestamp>2024-01-01T00:00:00Z</timestamp><text>{text}</text></revision></page>\n"
            for title, namespace, page, text in [*entries, ("Template:Bird", 10, 10**6, self._template)]
        )
        packed = bz2.compress(f"{HEAD}{body}</mediawiki>\n".encode())
        self.dump.write_bytes(packed[: int(len(packed) * share)])

    def _text(self) -> str:
        links = " ".join(f"[[Bird {place}]]" for place in self._rng.sample(range(PAGES), 5))
        words = " ".join(self._rng.choices(WORDS, k=60))
        return f"{{{{Bird}}}} {words}. {links} [[Category:{self._rng.choice(WORDS)}]]"
