-- In:  nodes, of which there are $nodes; edges.
-- Out: masses, a row per node, with an equal part of $total. Returns the number of edges.
CREATE TABLE masses AS
SELECT
    id,
    coalesce(outlinks, 0) AS outlinks,
    $total::BIGINT // $nodes AS mass,
    0::BIGINT AS change
FROM nodes LEFT JOIN (SELECT src AS id, count(*) AS outlinks FROM edges GROUP BY src) USING (id);

SELECT count(*) FROM edges;
