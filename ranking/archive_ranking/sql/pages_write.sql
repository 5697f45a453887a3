-- In:  batch.
-- Out: $path, a shard of the table pages: the $rows pages that follow rank $before.
--      Most columns hold few repeats, so a dictionary is given up early.
COPY (
    FROM batch WHERE rank > $before AND rank <= $before + $rows ORDER BY rank
) TO $path
(FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 512, ROW_GROUP_SIZE 16384);
