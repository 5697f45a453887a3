-- In:  node_ranks, walked (the edges).
-- Out: $path, a row per page, with its PageRank and its numbers of links.
COPY (
    SELECT id AS doc_id, pagerank, coalesce(inlinks, 0) AS inlinks, outlinks
    FROM node_ranks LEFT JOIN (SELECT dst AS id, count(*) AS inlinks FROM walked GROUP BY dst) USING (id)
) TO $path (FORMAT parquet, COMPRESSION zstd);
