"""The usual way to get a dump's links and text in Python. It runs in the peers' environment."""

import bz2
import io
import json
import sys

import mwparserfromhell
import mwxml

with bz2.open(sys.argv[1]) as file:
    # Some dumps have <sha1> where mwxml does not expect it, and it would stop there.
    xml = io.BytesIO(b"".join(line for line in file if not line.lstrip().startswith(b"<sha1")))
    for page in mwxml.Dump.from_file(xml):
        if page.namespace == 0 and not page.redirect:
            for revision in page:
                code = mwparserfromhell.parse(revision.text or "")
                links = [str(link.title) for link in code.ifilter_wikilinks()]
                print(json.dumps({"title": page.title, "links": links, "text": code.strip_code()}))
