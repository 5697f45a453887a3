"""A file that Wikimedia publishes and a scan does not read is named, with what to download instead."""

import gzip
import io
import tarfile

import pytest

from archive_scanners.errors import BadInput, Unrecognised
from archive_scanners.formats import recognise
from archive_scanners.views import TableOptions
from archive_scanners.views.inspection import inspect_views
from support.dumps import dump, page, write
from support.views_reading import EN

STRUCTURED = (
    b'{"name":"Owl","identifier":7,"url":"https://en.wikipedia.org/wiki/Owl","version":{"identifier":9},'
    b'"main_entity":{"identifier":"Q25222"},"is_part_of":{"identifier":"enwiki"},'
    b'"sections":[{"type":"section","name":"Abstract","has_parts":[]}]}\n'
)


def in_tar(content):
    packed, member = io.BytesIO(), tarfile.TarInfo("enwiki_namespace_0_0.ndjson")
    member.size = len(content)
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


KINDS = [
    ("CirrusSearch", b'{"index":{"_type":"page","_id":"7"}}\n{"text":"A bird."}\n'),
    ("CirrusSearch", b'{"index": {"_id": 7}}\n{"page_id": 7, "namespace": 0, "title": "Owl"}\n'),
    ("Structured Contents", STRUCTURED),
    ("Structured Contents", in_tar(STRUCTURED)),
    ("Wikidata JSON", b'[\n{"type":"item","id":"Q31","labels":{}},\n{"type":"item","id":"Q8"}\n]\n'),
    ("Wikidata JSON", b'{"entities":{"Q42":{"pageid":138,"title":"Q42","type":"item","id":"Q42"}}}'),
    ("Wikidata RDF", b"@prefix wikibase: <http://wikiba.se/ontology#> .\n"),
    ("Wikidata RDF", b'<http://www.wikidata.org/entity/Q31> <http://schema.org/name> "Belgium"@en .\n'),
    ("categories", b"@prefix mediawiki: <https://www.mediawiki.org/ontology#> .\n"),
    ("abstracts", b"<feed>\n<doc>\n<title>Wikipedia: Owl</title>\n"),
    ("list of titles", b"page_title\nBarn_owl\nOwl\n"),
    ("list of titles", b"page_namespace\tpage_title\n0\tOwl\n1\tOwl\n"),
    ("log events", dump("<logitem><id>1</id></logitem>").encode()),
    ("edit events", b"enwiki\trevision\tcreate\t2001-01-15 19:27:13.0\t\t7\n"),
    ("namespaces", b'{"batchcomplete":"","query":{"namespaces":{"0":{"id":0}}}}'),
    ("status report", b'{"jobs": {"articlesdump": {"status": "done"}}}'),
    (
        "RSS feed",
        b'<?xml version="1.0"?>\n<rss version="2.0"><link>http://download.wikimedia.org/enwiki</link>',
    ),
    ("checksums", b"a" * 40 + b"  enwiki-20260101-page.sql.gz\n"),
]


@pytest.mark.parametrize(("name", "content"), KINDS, ids=[name for name, _ in KINDS])
def test_it_is_named_as_an_archive_and_as_views(tmp_path, name, content):
    path = write(tmp_path / "download.gz", gzip.compress(content))
    with pytest.raises(Unrecognised, match=rf"it is [^.]*{name}.*\. (Download|Give the files)"):
        recognise(path)
    with pytest.raises(BadInput, match=rf"it is [^.]*{name}.*not a table of page views"):
        inspect_views(path, [EN], TableOptions())


def test_a_dump_that_speaks_of_them_is_still_a_dump(tmp_path):
    content = dump(page("Formats", "<logitem> " + STRUCTURED.decode()))
    assert recognise(write(tmp_path / "dump.xml", content)).gives_pages
