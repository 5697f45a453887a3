-- In:  docs, pageranks, page_views, offsets.
-- Out: signals, a row per page, with all that a profile can read.
CREATE TABLE numbers AS
SELECT *, 10 - log10(rank_offset + 1) AS doc_rank, $pages::BIGINT AS N
FROM offsets JOIN pageranks USING (doc_id) LEFT JOIN page_views USING (doc_id);

CREATE VIEW signals AS FROM docs JOIN numbers USING (doc_id);
