-- PageRank, of the pages or of any graph that is given as nodes and edges.

-- ## pages
-- In:  docs, links.
-- Out: nodes and edges, the graph of pages as the iteration takes it.
CREATE VIEW nodes AS SELECT doc_id AS id FROM docs;
CREATE VIEW edges AS SELECT src, dst FROM links;

-- ## size
-- In:  nodes, edges.
-- Out: one row: the number of nodes, a bound on their ids, and the number of edges.
SELECT count(*), coalesce(max(id) + 1, 0), (SELECT count(*) FROM edges) FROM nodes;

-- ## start
-- In:  nodes, of which there are $nodes; edges.
-- Out: masses, a row per node, with an equal part of $total.
CREATE TABLE masses AS
SELECT id, coalesce(inlinks, 0) AS inlinks, coalesce(outlinks, 0) AS outlinks, $total::BIGINT // $nodes AS mass
FROM nodes
LEFT JOIN (SELECT dst AS id, count(*) AS inlinks FROM edges GROUP BY dst) USING (id)
LEFT JOIN (SELECT src AS id, count(*) AS outlinks FROM edges GROUP BY src) USING (id);

-- ## step
-- In:  masses, edges.
-- Out: masses, one step of the random walk later. Returns how much mass moved.
CREATE OR REPLACE TABLE masses AS
WITH shares AS (
    SELECT id AS src, outlinks, mass // 100 * $damping_percent // outlinks AS share FROM masses WHERE outlinks > 0
), received AS (
    SELECT dst AS id, sum(share)::BIGINT AS by_links FROM edges JOIN shares USING (src) GROUP BY dst
), spread AS (
    -- All that no link carries is spread evenly: the teleport, dangling nodes' mass and rounding.
    SELECT ($total - coalesce(sum(share * outlinks), 0))::BIGINT // $nodes AS evenly FROM shares
)
SELECT
    id,
    inlinks,
    outlinks,
    evenly + coalesce(by_links, 0) AS mass,
    abs(evenly + coalesce(by_links, 0) - previous.mass) AS change
FROM masses AS previous LEFT JOIN received USING (id) CROSS JOIN spread;

SELECT coalesce(sum(change), 0) FROM masses;

-- ## finish
-- In:  masses.
-- Out: node_ranks, a row per node, with its share of the mass.
CREATE TABLE node_ranks AS
SELECT id, mass::DOUBLE / $total::DOUBLE AS pagerank, inlinks, outlinks FROM masses;

DROP TABLE masses;

-- ## write
-- In:  node_ranks.
-- Out: $path, a row per page, with its PageRank and its numbers of links.
COPY (
    SELECT id AS doc_id, pagerank, inlinks, outlinks FROM node_ranks
) TO $path (FORMAT parquet, COMPRESSION zstd);
