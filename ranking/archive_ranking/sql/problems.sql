-- In:  $rows, a JSON list of [file, position, reason].
-- Out: $path, the table problems.
COPY (
    SELECT problem[1] AS file, problem[2]::BIGINT AS position, problem[3] AS reason
    FROM (SELECT unnest(from_json($rows, '[["VARCHAR"]]')) AS problem)
    ORDER BY ALL
) TO $path (FORMAT parquet, COMPRESSION zstd);
