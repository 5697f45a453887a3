-- In:  nothing.
-- Out: $path, the anchors of an index whose links have no text: no row.
COPY (SELECT 0::BIGINT AS dst, '' AS anchor, 0::BIGINT AS sources LIMIT 0) TO $path (FORMAT parquet);
