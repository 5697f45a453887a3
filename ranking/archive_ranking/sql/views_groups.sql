-- In:  inputs, totals.
-- Out: a row per group of view files, with its rows and views, and those of them that matched.
SELECT
    input_group,
    coalesce(sum(rows), 0),
    coalesce(sum(matched_rows), 0),
    coalesce(sum(views), 0),
    coalesce(sum(matched_views), 0)
FROM inputs LEFT JOIN totals USING (input)
GROUP BY input_group
ORDER BY input_group;
