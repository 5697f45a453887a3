-- In:  piece, the memberships of one range of pages.
-- Out: $path, a file of the table categories: a row per page and category.
COPY (
    SELECT DISTINCT doc_id, category FROM piece ORDER BY doc_id, category
) TO $path (FORMAT parquet, COMPRESSION zstd);
