-- In:  nothing.
-- Out: $urls and $copies without a row, for inputs that hold no web archive.
COPY (
    SELECT
        0::BIGINT AS key, 0::BIGINT AS loose_key, 0::BIGINT AS path_key, '' AS host, 0::BIGINT AS doc_id,
        false AS is_alias, false AS is_gone, false AS is_https
    LIMIT 0
) TO $urls (FORMAT parquet);

COPY (SELECT 0::BIGINT AS doc_id, 0::BIGINT AS source_doc LIMIT 0) TO $copies (FORMAT parquet);
