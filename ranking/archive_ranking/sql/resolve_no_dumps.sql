-- In:  nothing.
-- Out: $titles, $page_ids, $loose_names and dump_urls without a row, for inputs that hold no dump.
COPY (SELECT NULL::BIGINT AS key, NULL::BIGINT AS doc_id LIMIT 0) TO $titles (FORMAT parquet);

COPY (
    SELECT NULL::VARCHAR AS site, NULL::BIGINT AS page_id, NULL::BIGINT AS doc_id LIMIT 0
) TO $page_ids (FORMAT parquet);

COPY (SELECT NULL::BIGINT AS loose_key, NULL::BIGINT AS doc_id LIMIT 0) TO $loose_names (FORMAT parquet);

CREATE TABLE dump_urls (url VARCHAR);
