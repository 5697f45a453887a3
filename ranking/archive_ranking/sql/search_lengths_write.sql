-- In:  text_lengths, a row per page. name_lengths, a row per name.
-- Out: $path, the table search_lengths: a row per page, with the number of tokens in each field.
COPY (
    SELECT doc_id, body, heading, title, alias, anchor
    FROM text_lengths JOIN (
        SELECT doc_id, sum(title)::INTEGER AS title, sum(alias)::INTEGER AS alias, sum(anchor)::INTEGER AS anchor
        FROM name_lengths
        GROUP BY doc_id
    ) USING (doc_id)
    ORDER BY doc_id
) TO $path (FORMAT parquet, COMPRESSION zstd);
