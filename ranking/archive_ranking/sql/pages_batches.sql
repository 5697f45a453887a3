-- In:  ranked.
-- Out: parted, its rows, each with the number of its batch of $batch_rows ranks.
CREATE TABLE batch_size AS SELECT $batch_rows::BIGINT AS batch_rows;

CREATE VIEW parted AS SELECT *, (rank - 1) // (FROM batch_size) AS part FROM ranked;
