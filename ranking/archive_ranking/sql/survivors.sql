-- In:  docs, copies; $ends, the exclusive upper bounds of ranges of doc ids.
-- Out: $path, a row per page. Returns a row per range that has pages: its end, and their checksum.
CREATE TABLE survivors AS
SELECT doc_id, coalesce(source_doc, doc_id) AS source_doc FROM docs LEFT JOIN copies USING (doc_id);

COPY (FROM survivors ORDER BY doc_id) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);

SELECT range_end, bit_xor(md5_number(doc_id || ' ' || source_doc))::VARCHAR
FROM survivors ASOF JOIN (SELECT DISTINCT unnest($ends::BIGINT[]) AS range_end) ON doc_id < range_end
GROUP BY range_end;
