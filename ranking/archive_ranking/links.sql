-- The table links, and the texts of those links.

-- ## no_urls
-- In:  nothing.
-- Out: scanned_url_links without a row, for inputs that are all SQL tables.
CREATE TABLE scanned_url_links (
    file_index BIGINT, doc INTEGER, target BIGINT, loose_target BIGINT, twin_target BIGINT, host VARCHAR, anchor VARCHAR
);

-- ## url_links
-- In:  scanned_url_links, docs, urls, loose_names; $first_doc, with an element per split.
-- Out: url_links, a row per URL that a page links to, with the page's columns in sources. dst is the page
--      that the URL leads to, or NULL. Returns the number of rows in urls.
CREATE TABLE url_splits AS
SELECT generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index, unnest($first_doc::BIGINT[]) AS first_doc;

CREATE VIEW sources AS SELECT links_doc, doc_id AS src FROM docs;

CREATE VIEW url_links AS
SELECT
    sources.*,
    coalesce(urls.doc_id, loose_names.doc_id, served.doc_id, twins.doc_id) AS dst,
    link.host AS typed_host,
    anchor
FROM (SELECT *, first_doc + doc AS links_doc FROM scanned_url_links JOIN url_splits USING (file_index)) AS link
JOIN sources USING (links_doc)
LEFT JOIN urls ON urls.key = target
LEFT JOIN (FROM urls WHERE key = loose_key) AS served ON served.key = loose_target
LEFT JOIN loose_names ON loose_names.loose_key = loose_target
LEFT JOIN (
    SELECT twin_key, arg_min(doc_id, (is_gone, is_alias, key)) AS doc_id
    FROM urls
    WHERE twin_key IS NOT NULL
    GROUP BY twin_key
) AS twins ON twins.twin_key = twin_target;

SELECT count(*) FROM urls;

-- ## no_web_pages
-- In:  scanned_url_links, url_splits, loose_names.
-- Out: url_links, the same without the joins of urls, where that has no row.
CREATE OR REPLACE VIEW url_links AS
SELECT sources.*, loose_names.doc_id AS dst, link.host AS typed_host, anchor
FROM (SELECT *, first_doc + doc AS links_doc FROM scanned_url_links JOIN url_splits USING (file_index)) AS link
JOIN sources USING (links_doc)
LEFT JOIN loose_names ON loose_names.loose_key = loose_target;

-- ## no_templates
-- In:  nothing.
-- Out: template_links and template_uses without a row, for an index of typed links alone.
CREATE TABLE template_links (template INTEGER, dst BIGINT, uses BIGINT);
CREATE TABLE template_uses (src BIGINT, template INTEGER);

-- ## no_titles
-- In:  nothing.
-- Out: title_links without a row, for inputs that hold no dump.
CREATE TABLE title_links (src BIGINT, target BIGINT, anchor VARCHAR, via_template BOOLEAN);

-- ## all_kinds
-- In:  scanned_links.
-- Out: chosen_links, all their rows.
CREATE VIEW chosen_links AS FROM scanned_links;

-- ## typed_only
-- In:  scanned_links.
-- Out: chosen_links, without the links that templates made.
CREATE VIEW chosen_links AS FROM scanned_links WHERE NOT via_template;

-- ## titles
-- In:  chosen_links, splits, docs.
-- Out: title_links, a row per link from a page to a title. Returns the typed rows scanned, and the others that count.
CREATE VIEW title_links AS
SELECT src, target, anchor, via_template
FROM (SELECT *, first_doc + doc AS src FROM chosen_links JOIN splits USING (file_index))
SEMI JOIN docs ON docs.doc_id = src
WHERE target IS NOT NULL;

SELECT count(*) FILTER (NOT via_template), count(*) FILTER (via_template) FROM chosen_links;

-- ## resolve
-- In:  title_links, titles, url_links, scanned_url_links, template_links, template_uses.
-- Out: pairs, a row per link from a page to another, with repeats. Its kind is 1 if it is typed, and 2 if a
--      template makes it. anchors, a row per link that makes an edge and has a text. The parts of both are
--      views too, for link_arrays. Returns the links to URLs that were scanned, those with a text, and the
--      links that templates stand for.
CREATE VIEW title_pairs AS SELECT src, target, 1::TINYINT + via_template::TINYINT AS kind FROM title_links;
CREATE VIEW other_pairs AS SELECT src, dst, 1::TINYINT AS kind FROM url_links WHERE src <> dst;
CREATE VIEW counted_uses AS FROM template_uses;

CREATE VIEW pairs AS
SELECT src, doc_id AS dst, kind FROM title_pairs JOIN titles ON key = target WHERE src <> doc_id
UNION ALL
FROM other_pairs
UNION ALL
SELECT src, dst, 2::TINYINT FROM counted_uses JOIN template_links USING (template) WHERE src <> dst;

CREATE VIEW title_anchors AS SELECT src, target, anchor FROM title_links WHERE anchor <> '';
CREATE VIEW other_anchors AS SELECT src, dst, anchor FROM url_links WHERE anchor <> '' AND src <> dst;

CREATE VIEW anchors AS
SELECT src, doc_id AS dst, anchor FROM title_anchors JOIN titles ON key = target WHERE src <> doc_id
UNION ALL
FROM other_anchors;

SELECT count(*), count(anchor), (SELECT coalesce(sum(uses), 0) FROM template_links) FROM scanned_url_links;

-- ## no_url_anchors
-- In:  nothing.
-- Out: other_anchors without a row, which spares the joins of url_links.
CREATE OR REPLACE VIEW other_anchors AS SELECT 0::BIGINT AS src, 0::BIGINT AS dst, '' AS anchor LIMIT 0;

-- ## with_tables
-- In:  title_links, url_links, template_uses, replaced, table_links.
-- Out: the parts of pairs, with the tables' links. Where a table gives a page's links, a typed one is of kind 0:
--      it is no edge by itself, and only shows that the table's is typed. Returns the number of the tables' links.
CREATE VIEW tabled AS SELECT doc_id AS src FROM replaced WHERE of_links;

CREATE OR REPLACE VIEW title_pairs AS
SELECT title_links.src, target, (tabled.src IS NULL)::TINYINT + via_template::TINYINT AS kind
FROM title_links LEFT JOIN tabled ON tabled.src = title_links.src
WHERE tabled.src IS NULL OR NOT via_template;

CREATE OR REPLACE VIEW other_pairs AS
FROM (
    SELECT src, dst, 1::TINYINT + via_template::TINYINT AS kind FROM table_links
    UNION ALL
    -- A table holds no links that leave its wiki.
    SELECT src, dst, 1::TINYINT
    FROM url_links
    LEFT JOIN (FROM replaced WHERE of_links) AS source ON source.doc_id = src
    LEFT JOIN replaced AS target ON target.doc_id = dst
    WHERE NOT coalesce(source.wiki = target.wiki, false)
)
WHERE src <> dst;

CREATE OR REPLACE VIEW counted_uses AS FROM template_uses ANTI JOIN tabled USING (src);

SELECT count(*) FROM table_links;

-- ## anchors_write
-- In:  anchors.
-- Out: $path, a row per page and text of the links to it, with the number of pages that use the text.
COPY (
    SELECT dst, anchor, count(DISTINCT src) AS sources FROM anchors GROUP BY dst, anchor
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 0);

-- ## write
-- In:  pairs; $typed_only.
-- Out: $path, the table links: a row per distinct pair. One that is typed anywhere is typed.
--      Sorted ids are smaller and quicker to write as differences than through a dictionary.
COPY (
    SELECT src, dst, min(kind) = 2 AS via_template
    FROM pairs
    GROUP BY src, dst
    HAVING max(kind) > 0 AND NOT ($typed_only::BOOLEAN AND min(kind) = 2)
    ORDER BY dst, src
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0);

-- ## included
-- In:  links.
-- Out: included_links, a row per page that templates link to, with the number of those links.
CREATE TABLE included_links AS
SELECT dst AS doc_id, count(*) AS inlinks FROM links WHERE via_template GROUP BY dst;

-- ## most_included
-- In:  included_links, docs.
-- Out: a row for each of the ten pages with the most links through templates: its title and their number.
SELECT title, inlinks
FROM (FROM included_links ORDER BY inlinks DESC, doc_id LIMIT 10)
JOIN docs USING (doc_id)
ORDER BY inlinks DESC, doc_id;
