-- The table external_links.

-- ## pages
-- In:  docs.
-- Out: page_ids, in order, so that a range of them is quickly found.
CREATE TABLE page_ids AS SELECT doc_id FROM docs ORDER BY doc_id;

-- ## write
-- In:  scanned_external_links of some splits, whose rows are distinct; splits; page_ids from $first to $end.
-- Out: $path, the rows of the candidates that became pages.
COPY (
    SELECT doc_id, url, in_reference
    FROM (
        SELECT first_doc + doc AS doc_id, url, in_reference
        FROM scanned_external_links JOIN splits USING (file_index)
        -- Boxes and notices offer to edit pages of the wiki itself.
        WHERE NOT CASE WHEN contains(url, 'action=') THEN contains(url, '//' || host || '/') ELSE false END
    )
    SEMI JOIN (FROM page_ids WHERE doc_id >= $first AND doc_id < $end) USING (doc_id)
    ORDER BY doc_id, url, in_reference
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 0);

DROP TABLE splits;
