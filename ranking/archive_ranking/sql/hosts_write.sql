-- In:  nodes, domains, node_ranks.
-- Out: $path, the table hosts: a row per host, best first.
COPY (
    SELECT host, domain, pages, pagerank
    FROM nodes JOIN domains USING (id) JOIN node_ranks USING (id)
    ORDER BY pagerank DESC, id
) TO $path (FORMAT parquet, COMPRESSION zstd);
