-- In:  nothing.
-- Out: $path, the disambiguation pages of inputs that hold no dump: no row.
COPY (SELECT NULL::BIGINT AS doc_id LIMIT 0) TO $path (FORMAT parquet);
