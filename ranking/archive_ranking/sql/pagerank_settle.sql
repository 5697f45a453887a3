-- In:  masses, the macro walk_once.
-- Out: masses, after the first step that moves less than $settled. Returns the number of steps, and how much
--      mass the last one moved.
CREATE OR REPLACE TABLE masses AS
WITH RECURSIVE walk AS (
    SELECT 0 AS steps, id, outlinks, mass, change FROM masses
    UNION ALL
    SELECT steps + 1, next.*
    FROM walk_once('walk', $total, $nodes, $damping_percent) AS next
    CROSS JOIN (SELECT max(steps) AS steps, sum(change) AS moved FROM walk)
    WHERE steps = 0 OR moved >= $settled
)
FROM walk WHERE steps = (SELECT max(steps) FROM walk);

SELECT coalesce(max(steps), 1), coalesce(sum(change), 0) FROM masses;
