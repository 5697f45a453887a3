-- In:  masses.
-- Out: node_ranks, a row per node, with its share of the mass.
CREATE TABLE node_ranks AS
SELECT id, mass::DOUBLE / $total::DOUBLE AS pagerank, outlinks FROM masses;

DROP TABLE masses;
