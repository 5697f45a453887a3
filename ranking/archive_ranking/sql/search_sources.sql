-- In:  docs, redirects, anchors.
-- Out: page_names, a row per text that names a page. addresses, a row per page. Returns how many of each.
CREATE VIEW page_names AS
SELECT doc_id, 0::BIGINT AS field, title AS text, 1::BIGINT AS repeats FROM docs
UNION ALL
SELECT doc_id, 1, title, 1 FROM redirects WHERE title IS NOT NULL
UNION ALL
-- A text that many pages use counts more, but far less than in proportion.
SELECT dst, 2, anchor, 1 + floor(log2(sources))::BIGINT FROM anchors;

CREATE VIEW addresses AS SELECT doc_id, url, title FROM docs;

SELECT (SELECT count(*) FROM docs), count(*) FROM page_names;
