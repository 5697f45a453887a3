-- In:  entries, redirect_ends.
-- Out: $path, a file of the table redirects: a row per redirect that has a URL and reaches a page.
COPY (
    SELECT url, title, ends.doc_id
    FROM entries JOIN redirect_ends AS ends USING (position)
    WHERE has_url AND ends.doc_id IS NOT NULL
    ORDER BY ends.doc_id, position
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
