"""The Parquet files that scanning one split of a web archive leaves behind.

A URL has two 64-bit hashes. Its `key` stands for the normalised URL. Its `loose_key` ignores the scheme,
percent escapes and the other spellings of a wiki article's address, so that it also finds a dump's page.
A URL that may have twins, as `urls.escapes` defines them, also has the `twin_key` that it shares with them.
"""

import pyarrow as pa

# What a record says of its URL.
#: A body that has a reader, such as HTML, from a 200 or 203 response or a resource record.
PAGE = 0
#: The text of a page without its HTML, from a WET record.
TEXT = 1
#: The text that a browser rendered for a PAGE; FINAL once the page's scripts had run.
RENDERED, RENDERED_FINAL = 2, 3
#: The payload is that of an earlier record. A revisit whose own headers tell more has that outcome instead.
REVISIT = 4
#: An HTTP redirect or an immediate meta refresh, to another URL.
REDIRECT = 5
#: 404 or 410.
GONE = 6
#: A page that asks not to be indexed.
NOINDEX = 7

#: captures.parquet: a row per record with one of those outcomes, in file order.
CAPTURES = pa.schema(
    [
        # 0, 1, 2... over the split's PAGE, TEXT and RENDERED rows, else NULL.
        ("doc", pa.int32()),
        ("outcome", pa.int8()),
        ("key", pa.int64()),
        ("loose_key", pa.int64()),
        # A hash of the path and query alone, for tables of views that name no host.
        ("path_key", pa.int64()),
        ("twin_key", pa.int64()),
        ("url", pa.string()),
        ("host", pa.string()),
        # NULL where the record's date is invalid.
        ("timestamp", pa.timestamp("us")),
        # Of a REDIRECT: where it leads. NULL if that is no http(s) URL.
        ("target", pa.int64()),
        ("loose_target", pa.int64()),
        ("twin_target", pa.int64()),
        # Hashes of the record's id and of its payload digest, as revisits refer to them.
        ("record_id", pa.int64()),
        ("payload", pa.int64()),
        # Of a REVISIT: what it says of its original, each NULL where it does not.
        ("refers_to_id", pa.int64()),
        ("refers_to_key", pa.int64()),
        ("refers_to_time", pa.timestamp("us")),
        ("title", pa.string()),
        ("language", pa.string()),
        ("mime", pa.string()),
        ("length", pa.int64()),
        ("content_digest", pa.string()),
        # Where a reader can enter the file at this record, else NULL.
        ("offset", pa.int64()),
        # The keys of the URL that a PAGE names as canonical.
        ("canonical", pa.int64()),
        ("loose_canonical", pa.int64()),
        # What `duplicates/signatures.py` makes of the text. Without one, there are 0 words and no sketch.
        ("words", pa.int32()),
        ("text_digest", pa.int64()),
        ("sketch", pa.binary()),
        # The number of its file within a group.
        ("member", pa.int32()),
    ]
)

#: responses.parquet: a row per response, resource or revisit of an http(s) URL, whatever it holds.
RESPONSES = pa.schema(
    [
        ("url", pa.string()),
        ("timestamp", pa.timestamp("us")),
        ("status", pa.int32()),
        ("content_digest", pa.string()),
        ("offset", pa.int64()),
        ("is_revisit", pa.bool_()),
        # The hash of the record's id. A revisit has that of its original here.
        ("record_id", pa.int64()),
        ("payload", pa.int64()),
        ("refers_to_url", pa.string()),
        ("refers_to_time", pa.timestamp("us")),
        ("member", pa.int32()),
    ]
)

#: url_links.parquet: the URLs that each PAGE links to, each once. A dump's split has this file too, with
#: its pages' external links.
URL_LINKS = pa.schema(
    [
        ("doc", pa.int32()),
        ("target", pa.int64()),
        ("loose_target", pa.int64()),
        ("twin_target", pa.int64()),
        ("host", pa.string()),
        # The link's text, kept for search: NULL in a dump, and when no text is wanted.
        ("anchor", pa.string()),
    ]
)

#: addresses.parquet, of a site on disk: the addresses at which a web server would give each file.
ADDRESSES = pa.schema(
    [
        ("loose_key", pa.int64()),
        ("path_key", pa.int64()),
        # The key of the file's capture. Of several files for one address, the lowest precedence wins.
        ("key", pa.int64()),
        ("precedence", pa.int8()),
        # Or, for a link with a query that no file may answer, the loose key of the address without it.
        ("same_as", pa.int64()),
        ("member", pa.int32()),
    ]
)

#: texts.parquet: a row per `doc`, unless no text is wanted. A dump's split has this file too.
TEXTS = pa.schema(
    [("doc", pa.int32()), ("summary", pa.string()), ("text", pa.string()), ("anchors", pa.string())]
)
