-- In:  matched.
-- Out: a row for each of the ten names with the most views that reached no page.
SELECT unmatched_name, sum(views) AS total
FROM matched
WHERE doc_id IS NULL
GROUP BY unmatched_name
ORDER BY total DESC, unmatched_name
LIMIT 10;
