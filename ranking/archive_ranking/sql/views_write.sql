-- In:  scoped_docs, covered, matched, medians.
-- Out: $path, a row per page of a covered scope, with its views and the popularity that orders it.
COPY (
    WITH sums AS (
        SELECT doc_id, least(sum(views), 9223372036854775807)::BIGINT AS total FROM matched GROUP BY doc_id
    )
    SELECT
        doc_id,
        coalesce(total, 0) AS views,
        coalesce(if($median, median, total), 0)::DOUBLE AS popularity
    FROM scoped_docs
    SEMI JOIN covered USING (scope)
    LEFT JOIN sums USING (doc_id)
    LEFT JOIN medians USING (doc_id)
) TO $path (FORMAT parquet, COMPRESSION zstd);
