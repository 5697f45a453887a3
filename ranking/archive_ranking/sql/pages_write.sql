-- In:  batch.
-- Out: $path, a shard of the table pages: the $rows pages that follow rank $before.
COPY (
    FROM batch WHERE rank > $before AND rank <= $before + $rows ORDER BY rank
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
