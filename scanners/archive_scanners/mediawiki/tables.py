"""The Parquet files that scanning one split of a dump leaves behind.

It also has `url_links` and `texts`, which `web.tables` describes.
"""

import pyarrow as pa

#: entries.parquet: one row per <page> of any namespace, in file order, since any of them can replace
#: an older page of the same id or title.
ENTRIES = pa.schema(
    [
        # 0, 1, 2... over the split's candidate pages: wikitext, in a chosen namespace, no redirect.
        # NULL for every other entry.
        ("doc", pa.int32()),
        # A hash of the wiki and the normalised title. Links, redirects and views join on it.
        ("key", pa.int64()),
        ("is_redirect", pa.bool_()),
        # The key that a redirect points at; NULL where that is invalid or on another wiki.
        ("target", pa.int64()),
        ("page_id", pa.int64()),
        ("revision_id", pa.int64()),
        ("namespace", pa.int32()),
        ("timestamp", pa.timestamp("us")),
        # Title and URL are given for candidates and for redirects in a chosen namespace.
        ("title", pa.string()),
        ("url", pa.string()),
        # The hash of that URL which `web.tables` describes.
        ("loose_key", pa.int64()),
        ("length", pa.int64()),
        ("content_digest", pa.string()),
        # The number of its file within a group of archives.
        ("member", pa.int32()),
        # The title without its prefix, for a category page that is no redirect, candidate or not.
        ("category", pa.string()),
    ]
)

#: sources.parquet: the same rows with the place of their wikitext, where templates are to be run. The split
#: then has no other table, and running the templates gives the rest.
SOURCES = pa.schema(
    [
        ("title", pa.string()),
        # -1 for an entry that is no candidate.
        ("doc", pa.int64()),
        ("key", pa.int64()),
        ("namespace", pa.int64()),
        # 1 if including the page brings its own text: it is wikitext, and no redirect.
        ("has_wikitext", pa.int64()),
        # Of the text, in bytes. 0 for talk pages that are no candidates.
        ("length", pa.int64()),
        # The texts of consecutive rows make one LZ4 block, which lies at these bytes of WIKITEXT_FILE.
        ("block_start", pa.int64()),
        ("block_end", pa.int64()),
    ]
)

#: links.parquet: the titles that each candidate page links to, each at most once per page. The anchor is
#: the first typed link's label, if it has one and text is wanted.
LINKS = pa.schema(
    [("doc", pa.int32()), ("target", pa.int64()), ("anchor", pa.string()), ("via_template", pa.bool_())]
)

#: external_links.parquet: the distinct addresses that each candidate shows as links, spelt as on the page.
#: Unlike `url_links`, it has those that templates make, and gives no edges.
EXTERNAL_LINKS = pa.schema([("doc", pa.int32()), ("url", pa.string()), ("in_reference", pa.bool_())])

#: text_digests.parquet: where templates are run, a checksum of each candidate's text as it reads on one
#: fixed day.
TEXT_DIGESTS = pa.schema([("doc", pa.int32()), ("digest", pa.int64())])

#: uses.parquet: the pages, mostly templates, that each candidate includes and that were not run. A use is
#: conditional when every one of its kind stands in a branch of #if, #switch or the like.
USES = pa.schema([("doc", pa.int32()), ("target", pa.int64()), ("conditional", pa.bool_())])

#: labels.parquet: what a candidate's own text says that it is. A row is a category, or with a NULL
#: category, marks a disambiguation page.
LABELS = pa.schema([("doc", pa.int32()), ("category", pa.string())])

#: infoboxes.parquet: the filled fields of each candidate's infoboxes, by `doc` and `position`, where text is
#: wanted.
INFOBOXES = pa.schema(
    [
        ("doc", pa.int32()),
        # Without its namespace. NULL for a rendered page that does not name it.
        ("template", pa.string()),
        # 0, 1, 2... over all the boxes of the page.
        ("position", pa.int32()),
        ("field", pa.string()),
        ("value", pa.string()),
    ]
)

#: parents.parquet: for each category page, by its row in entries.parquet, the categories that it is in. A
#: row has a parent's name, or the key of a template that was not run and is used outside any branch.
PARENTS = pa.schema([("entry", pa.int32()), ("parent", pa.string()), ("template", pa.int64())])

#: transcluded.parquet: what a page gives to those that include it. It covers templates, and candidates
#: with <noinclude> or the like; each of those has at least its SOURCE row. Any other candidate gives its
#: own links, uses and labels.
TRANSCLUDED = pa.schema(
    [
        # The page's row number in entries.parquet.
        ("entry", pa.int32()),
        ("kind", pa.int8()),
        # The key of a LINK's or a USE's title.
        ("target", pa.int64()),
        ("conditional", pa.bool_()),
        ("category", pa.string()),
    ]
)
SOURCE, LINK, USE, CATEGORY, DISAMBIGUATION = range(5)

#: wikidata_ids.parquet: the Wikidata item of pages of the split's wiki, whichever input gives those pages.
#: No XML dump has it. A format that does lists it in its `tables`, and has a `site`. Rows for redirects and
#: for pages that are not indexed are ignored.
WIKIDATA_IDS = pa.schema(
    [
        ("page_id", pa.int64()),
        # The key of the page's own title, which is read only where `page_id` is NULL.
        ("key", pa.int64()),
        # Of several rows for a page, the newest revision's wins. NULL, as from `page_props`, wins over all,
        # and then the later input does.
        ("revision_id", pa.int64()),
        # Such as Q42. A row with NULL or any other text is ignored.
        ("wikidata_id", pa.string()),
    ]
)

# A SQL table gives one of the following, for pages of every namespace of its `site`. Ids can dangle, and
# rows can repeat. The table `page` gives `entries`, where `target` is NULL.

#: redirect_rows.parquet, from `redirect`. The target is a key, or NULL on another wiki.
REDIRECT_ROWS = pa.schema([("page_id", pa.int64()), ("target", pa.int64())])

#: link_rows.parquet, from `pagelinks`. A row has the key of its target or, where the table holds no title,
#: an id of `link_targets`, which is no page id.
LINK_ROWS = pa.schema([("page_id", pa.int64()), ("target", pa.int64()), ("target_id", pa.int64())])

#: link_targets.parquet, from `linktarget`. The category is the title in namespace 14, and otherwise NULL.
LINK_TARGETS = pa.schema([("target_id", pa.int64()), ("key", pa.int64()), ("category", pa.string())])

#: category_rows.parquet, from `categorylinks`. A row has the category's name or an id of `link_targets`.
CATEGORY_ROWS = pa.schema([("page_id", pa.int64()), ("category", pa.string()), ("target_id", pa.int64())])

#: disambiguations.parquet, from `page_props`, which gives `wikidata_ids` too.
DISAMBIGUATIONS = pa.schema([("page_id", pa.int64())])
