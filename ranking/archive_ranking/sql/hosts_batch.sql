-- In:  nodes.
-- Out: one row, a list of the $rows hosts from number $first on.
SELECT list(host ORDER BY id) FROM nodes WHERE id >= $first AND id < $first + $rows;
