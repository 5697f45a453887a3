-- In:  all_docs, the pages of the dumps and of the web.
-- Out: $path, a row per page.
COPY all_docs TO $path
(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 512, ROW_GROUP_SIZE 16384);
