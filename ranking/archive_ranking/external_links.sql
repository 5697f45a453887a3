-- The table external_links.

-- ## write
-- In:  scanned_external_links, whose rows are distinct; splits, docs.
-- Out: $path, the rows of the candidates that became pages.
COPY (
    SELECT doc_id, url, in_reference
    FROM (
        SELECT first_doc + doc AS doc_id, url, in_reference
        FROM scanned_external_links JOIN splits USING (file_index)
        -- Boxes and notices offer to edit pages of the wiki itself.
        WHERE NOT (contains(url, 'action=') AND contains(url, '//' || host || '/'))
    )
    SEMI JOIN docs USING (doc_id)
    ORDER BY doc_id, url, in_reference
) TO $path (FORMAT parquet, COMPRESSION zstd);
