-- In:  current_entries, redirect_ends.
-- Out: $titles and $page_ids, a row per title key and per page id that leads to a page:
--      those of the pages, and of the redirects in the chosen namespaces.
CREATE TABLE names AS
SELECT key, file_index::INTEGER AS file_index, page_id, coalesce(entry.doc_id, ends.doc_id) AS doc_id
FROM current_entries AS entry
LEFT JOIN (SELECT position, doc_id FROM redirect_ends WHERE has_url AND doc_id IS NOT NULL) AS ends USING (position)
WHERE coalesce(entry.doc_id, ends.doc_id) IS NOT NULL;

COPY (SELECT key, doc_id FROM names) TO $titles (FORMAT parquet, COMPRESSION zstd);

COPY (
    SELECT site, page_id, doc_id FROM names JOIN splits USING (file_index) WHERE page_id IS NOT NULL
) TO $page_ids (FORMAT parquet, COMPRESSION zstd);

DROP TABLE names;
