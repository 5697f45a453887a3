-- In:  scanned_links, splits, docs, titles, template_links.
-- Out: pairs, a row per link to a page from a page (src) or from a template, with repeats. A template's row
--      stands for a link from each of its uses. Returns the typed rows scanned and the links stood for.
CREATE VIEW pairs AS
SELECT src, NULL::INTEGER AS template, titles.doc_id AS dst, 1::BIGINT AS uses
FROM (SELECT first_doc + doc AS src, target FROM scanned_links JOIN splits USING (file_index))
JOIN titles ON titles.key = target
SEMI JOIN docs ON docs.doc_id = src
UNION ALL
SELECT NULL, template, dst, uses FROM template_links;

SELECT (SELECT count(*) FROM scanned_links), (SELECT coalesce(sum(uses), 0) FROM template_links);
