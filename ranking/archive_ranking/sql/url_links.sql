-- In:  scanned_url_links, docs, urls, loose_names; $first_doc, with an element per split.
-- Out: url_links, a row per URL that a page links to. dst is the page that the URL leads to, or NULL.
CREATE TABLE url_splits AS
SELECT generate_subscripts($first_doc::BIGINT[], 1) - 1 AS file_index, unnest($first_doc::BIGINT[]) AS first_doc;

CREATE VIEW url_links AS
SELECT
    docs.doc_id AS src,
    docs.host AS src_host,
    coalesce(urls.doc_id, loose_names.doc_id) AS dst,
    link.host AS typed_host,
    anchor
FROM (SELECT *, first_doc + doc AS links_doc FROM scanned_url_links JOIN url_splits USING (file_index)) AS link
JOIN docs USING (links_doc)
LEFT JOIN urls ON urls.key = target
LEFT JOIN loose_names ON loose_names.loose_key = loose_target;
