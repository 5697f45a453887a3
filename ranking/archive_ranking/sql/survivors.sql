-- In:  docs; $ends, the exclusive upper bounds of ranges of doc ids.
-- Out: $path, the doc ids in order. Returns a row per range that has any: its end, and their checksum.
COPY (SELECT doc_id FROM docs ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);

SELECT range_end, bit_xor(md5_number(doc_id::VARCHAR))::VARCHAR
FROM docs ASOF JOIN (SELECT DISTINCT unnest($ends::BIGINT[]) AS range_end) ON doc_id < range_end
GROUP BY range_end;
