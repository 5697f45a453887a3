-- In:  all_docs, the pages of the dumps and of the web.
-- Out: $path, a row per page.
COPY all_docs TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
