-- In:  piece, the addresses of one range of doc ids.
-- Out: $path, a file of the table search_docs. A hit reads one row group, so they are small.
COPY (SELECT doc_id, url, title FROM piece ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 2048);
