-- In:  piece, the pairs of one range of dst; template_uses.
-- Out: $path, a file of the table links: a row per distinct pair. One that is typed anywhere is typed.
--      Sorted ids are smaller and quicker to write as differences than through a dictionary.
COPY (
    SELECT src, dst, bool_and(via_template) AS via_template
    FROM (
        SELECT src, dst, false AS via_template FROM piece WHERE template IS NULL
        UNION ALL
        SELECT template_uses.src, dst, true
        FROM template_uses JOIN (FROM piece WHERE template IS NOT NULL) USING (template)
    )
    WHERE src <> dst
    GROUP BY src, dst
    ORDER BY dst, src
) TO $path (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0);
