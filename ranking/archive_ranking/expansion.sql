-- The directory in which templates find pages, and the checksums of the texts that they made.

-- ## stored_pages
-- In:  current_entries.
-- Out: $path, a row per title, with 0 for what it lacks. A page whose text was not kept has no digest.
COPY (
    SELECT
        key,
        position,
        coalesce(page_id, 0) AS page_id,
        is_redirect::BIGINT AS is_redirect,
        coalesce(target, 0) AS target,
        coalesce(('0x' || left(content_digest, 15))::BIGINT | 1, 0) AS digest
    FROM current_entries
    ORDER BY key
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, DICTIONARY_SIZE_LIMIT 0);

-- ## text_digests
-- In:  scanned_text_digests, splits, docs.
-- Out: $path, a row per page of the dumps.
COPY (
    SELECT doc_id, digest
    FROM (SELECT first_doc + doc AS doc_id, digest FROM scanned_text_digests JOIN splits USING (file_index))
    SEMI JOIN docs USING (doc_id)
    ORDER BY doc_id
) TO $path (FORMAT parquet, COMPRESSION zstd);
