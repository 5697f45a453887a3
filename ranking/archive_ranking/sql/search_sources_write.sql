-- In:  piece, the page_names of one range of doc ids.
-- Out: $path, a row per name and repeat.
COPY (
    SELECT doc_id, field, text FROM (SELECT *, unnest(range(repeats)) FROM piece) ORDER BY doc_id, field, text
) TO $path (FORMAT parquet, COMPRESSION zstd);
