-- In:  frontier, the rows that the last step added to carried; steps, from each page to the next.
-- Out: frontier and carried, one step later. No cargo enters a page twice, so loops end.
--      Returns the number of new rows.
CREATE OR REPLACE TABLE frontier AS
FROM (SELECT DISTINCT cargo, next AS page FROM frontier JOIN steps USING (page))
ANTI JOIN carried USING (cargo, page);

INSERT INTO carried FROM frontier;
