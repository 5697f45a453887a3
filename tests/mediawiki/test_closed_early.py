"""A dump that was resumed has a closing tag before its end."""

import pytest

from archive_scanners.errors import BadInput
from archive_scanners.job import Job, Split
from archive_scanners.mediawiki.dump.pages import PageReader
from support.dumps import dump, page, write


def read(path, cut, allow_damaged):
    splits = Split(0, cut), Split(cut, path.stat().st_size)
    jobs = [Job(path, split, path.parent, allow_damaged) for split in splits]
    batches = [batch for job in jobs for batch in PageReader(job, "utf-8")]
    titles = [batch.titles.row(row).decode() for batch in batches for row in range(len(batch.usable))]
    return (
        "".join(titles),
        sum(job.skipped["damaged"] for job in jobs),
        sum(len(job.problems) for job in jobs),
    )


@pytest.mark.parametrize(
    ("between", "lost"),
    [
        ("</mediawiki>", 0),
        ("</mediawiki>\r\n<!-- resumed -->\n  ", 0),
        ("</mediawiki>\n</mediawiki>\n", 0),
        ("</mediawiki>\nResuming\n", 0),
        ("<page><title>X</title><revision><text>cut\n</mediawiki>\n", 1),
    ],
)
def test_no_whole_page_is_lost_wherever_the_split_ends(tmp_path, between, lost):
    content = dump(page("A", "a"), between, page("B", "b"), page("C", "c"))
    path = write(tmp_path / "d.xml", content)
    for cut in range(content.index("<page>"), len(content), 7):
        with pytest.raises(BadInput, match="--allow-damaged"):
            read(path, cut, allow_damaged=False)
        assert read(path, cut, allow_damaged=True) == ("ABC", lost, 1)
