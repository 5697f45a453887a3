-- In:  piece, the pairs of one range of dst.
-- Out: $path, a file of the table links: a row per distinct pair. One that is typed anywhere is typed.
COPY (
    SELECT src, dst, bool_and(via_template) AS via_template
    FROM piece
    GROUP BY src, dst
    ORDER BY dst, src
) TO $path (FORMAT parquet, COMPRESSION zstd);
