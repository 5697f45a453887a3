-- What became of the web pages that stood at a date.

-- ## departures
-- In:  docs, the pages at the date; latest, those by all captures.
-- Out: $path, a row per web page of docs.
COPY (
    SELECT docs.doc_id, coalesce(docs.gone_at, latest.gone_at) AS gone_at
    FROM docs LEFT JOIN (SELECT key, gone_at FROM latest WHERE gone_at IS NOT NULL) AS latest USING (key)
    WHERE source = 'web'
    ORDER BY doc_id
) TO $path (FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 32768);
