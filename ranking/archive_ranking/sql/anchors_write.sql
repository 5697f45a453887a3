-- In:  piece, the rows of anchored for one range of dst.
-- Out: $path, a row per page and text of the links to it, with the number of pages that use the text.
COPY (
    SELECT dst, anchor, count(DISTINCT src) AS sources FROM piece GROUP BY dst, anchor ORDER BY dst, anchor
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
