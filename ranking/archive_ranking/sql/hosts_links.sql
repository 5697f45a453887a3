-- In:  crossings.
-- Out: $path, the table host_links: a row per pair of different hosts with a link from one to the other.
COPY (
    SELECT src_host, dst_host, sum(links)::BIGINT AS links
    FROM crossings
    GROUP BY src_host, dst_host
    ORDER BY src_host, dst_host
) TO $path (FORMAT parquet, COMPRESSION zstd);
