-- In:  scanned_links, splits, docs, titles.
-- Out: title_links, a row per link from a page to a title that leads to a page.
--      Returns the rows scanned, and those with a label.
CREATE VIEW title_links AS
SELECT src, titles.doc_id AS dst, anchor
FROM (SELECT first_doc + doc AS src, target, anchor FROM scanned_links JOIN splits USING (file_index))
JOIN titles ON titles.key = target
SEMI JOIN docs ON docs.doc_id = src;

SELECT count(*), count(anchor) FROM scanned_links;
