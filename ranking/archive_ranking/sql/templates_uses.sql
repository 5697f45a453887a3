-- In:  carried after the walk of links, included, uses, docs.
-- Out: linking, a row per directly used template that gives links, with a number that is quick to join on.
--      $path, a row per use of one of them by a page.
CREATE TABLE linking AS
SELECT page, row_number() OVER (ORDER BY page)::INTEGER AS template
FROM (SELECT DISTINCT page FROM carried)
SEMI JOIN (FROM included WHERE direct_uses > 0) USING (page);

CREATE TABLE linking_keys AS SELECT key, template FROM included JOIN linking USING (page);

COPY (
    SELECT doc_id AS src, template FROM uses JOIN linking_keys USING (key) SEMI JOIN docs USING (doc_id)
) TO $path (FORMAT parquet);
