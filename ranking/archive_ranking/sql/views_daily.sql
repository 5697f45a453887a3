-- In:  matched, covered.
-- Out: daily, a row per view row that matched, with its day and the number of days of its scope.
--      medians, still empty, for a row per viewed page.
CREATE VIEW daily AS
SELECT doc_id, days, day_number(input, day) AS day_number, views
FROM matched JOIN covered ON covered.scope = coalesce(matched.scope, site)
WHERE doc_id IS NOT NULL;

CREATE TABLE medians (doc_id BIGINT, median DOUBLE);
