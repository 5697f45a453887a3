-- In:  piece, the pages of a run of whole shards.
-- Out: batch, the same in rank order, so that each shard reads only its own rows. Returns their number.
DROP TABLE IF EXISTS batch;

CREATE TABLE batch AS FROM piece ORDER BY rank;
