-- In:  anchor_ranges, the files of anchors_write in order.
-- Out: $path, their rows in that order, streamed without a sort.
SET preserve_insertion_order = true;

COPY anchor_ranges TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);

SET preserve_insertion_order = false;
