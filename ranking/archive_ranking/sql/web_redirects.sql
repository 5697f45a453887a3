-- In:  aliases.
-- Out: $path, a file of the table redirects: a row per URL whose latest capture redirects to a page.
COPY (
    SELECT url, NULL::VARCHAR AS title, doc_id FROM aliases ORDER BY doc_id, key
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
