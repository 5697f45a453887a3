-- In:  matched, covered.
-- Out: daily, a row per view row that matched, or per day of its series, with the number of days of its scope.
--      Returns their number.
CREATE VIEW daily AS
SELECT doc_id, days, day_number(input, day) AS day_number, views
FROM (
    SELECT doc_id, input, scope, site, day, views FROM matched WHERE doc_id IS NOT NULL AND series IS NULL
    UNION ALL
    SELECT doc_id, input, scope, site, unnest(series, recursive := true) FROM matched WHERE series IS NOT NULL
) AS dated
JOIN covered ON covered.scope = coalesce(dated.scope, site);

SELECT coalesce(sum(coalesce(len(series), 1)), 0) FROM matched WHERE doc_id IS NOT NULL;
