-- In:  judged.
-- Out: a row per term that is NULL or not finite somewhere: its number from 0, and on how many pages.
SELECT term, count(*)
FROM (SELECT unnest(list_transform(term_values, lambda value, i: if(isfinite(value), NULL, i - 1))) AS term FROM judged)
WHERE term IS NOT NULL
GROUP BY term
ORDER BY term;
