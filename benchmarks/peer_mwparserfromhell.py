"""The usual way to get a dump's links and text in Python. It runs in the peers' environment."""

import bz2
import json
import sys

import mwparserfromhell
import mwxml

with bz2.open(sys.argv[1]) as file:
    for page in mwxml.Dump.from_file(file):
        if page.namespace == 0 and not page.redirect:
            for revision in page:
                code = mwparserfromhell.parse(revision.text or "")
                links = [str(link.title) for link in code.ifilter_wikilinks()]
                print(json.dumps({"title": page.title, "links": links, "text": code.strip_code()}))
