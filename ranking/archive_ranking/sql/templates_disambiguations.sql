-- In:  typed_labels, given_labels, uses, docs.
-- Out: $path, a row per page that its own text or a template marks as a disambiguation page.
COPY (
    FROM (
        SELECT doc_id FROM typed_labels WHERE category IS NULL
        UNION
        SELECT doc_id
        FROM uses SEMI JOIN (FROM given_labels WHERE category IS NULL) USING (key)
        WHERE NOT conditional
    )
    SEMI JOIN docs USING (doc_id)
) TO $path (FORMAT parquet, COMPRESSION zstd);
