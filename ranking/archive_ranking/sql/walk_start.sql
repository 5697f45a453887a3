-- In:  frontier, distinct pairs of a cargo and the page where it starts.
-- Out: carried, a row per cargo and page that it has reached.
CREATE OR REPLACE TABLE carried AS FROM frontier;
