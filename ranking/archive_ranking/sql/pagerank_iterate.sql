-- In:  masses, the macro walk_once.
-- Out: masses, one step later. Returns the number of steps, and how much mass moved.
CREATE OR REPLACE TABLE masses AS FROM walk_once('masses', $total, $nodes, $damping_percent);

SELECT 1, coalesce(sum(change), 0) FROM masses;
