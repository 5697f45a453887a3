-- In:  scanned_links, splits, docs, titles.
-- Out: pairs, a row per link from a page to another page, with repeats. Returns the rows scanned.
CREATE VIEW pairs AS
SELECT src, titles.doc_id AS dst, via_template
FROM (
    SELECT first_doc + doc AS src, target, false AS via_template
    FROM scanned_links JOIN splits USING (file_index)
)
JOIN titles ON titles.key = target
SEMI JOIN docs ON docs.doc_id = src
WHERE src <> titles.doc_id;

SELECT count(*) FROM scanned_links;
