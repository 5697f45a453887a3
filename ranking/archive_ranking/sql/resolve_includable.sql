-- In:  current_entries, redirect_ends.
-- Out: $path, a row per title key of any namespace that leads to a page of any namespace:
--      that page's position among the entries, and its doc id if it is indexed.
COPY (
    SELECT key, position AS page, doc_id FROM current_entries WHERE NOT is_redirect
    UNION ALL
    SELECT key, page, doc_id FROM redirect_ends WHERE page IS NOT NULL
) TO $path (FORMAT parquet, COMPRESSION zstd);
