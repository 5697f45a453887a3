-- In:  matched, inputs, scoped_docs.
-- Out: totals, a row per view file, site and day. covered, a row per scope that any file has a row for,
--      with the number of days of those files. Returns the number of days over all sites.

-- Numbers the days. A file's undated rows are a day of their own, before every date.
CREATE MACRO day_number(input, day) AS coalesce(day - DATE '1970-01-01', -(1::BIGINT << 32) - input);

CREATE TABLE totals AS
SELECT
    input,
    site,
    is_url,
    scope,
    day,
    sum(rows) AS rows,
    sum(rows) FILTER (doc_id IS NOT NULL) AS matched_rows,
    sum(views) AS views,
    sum(views) FILTER (doc_id IS NOT NULL) AS matched_views
FROM matched
GROUP BY input, site, is_url, scope, day;

CREATE TABLE input_days AS
SELECT input, day_number(input, day) AS day_number FROM totals
UNION
SELECT input, unnest(generate_series(day_number(input, first_day), day_number(input, last_day)))
FROM inputs
-- One total for a whole month says nothing of its days, which would all count 0.
WHERE first_day <= last_day AND (lists_every_site OR input IN (SELECT input FROM totals WHERE day IS NOT NULL));

CREATE TABLE covered AS
WITH scopes AS (
    SELECT DISTINCT scope, site, host, is_web FROM scoped_docs
), sites AS (
    -- Titles are always a wiki's, so a row for any other site is for a URL.
    SELECT DISTINCT input, site, is_url OR site NOT IN (SELECT site FROM scopes WHERE NOT is_web) AS is_url
    FROM totals
), with_rows AS (
    SELECT input, site AS scope FROM sites
    UNION
    SELECT input, scope FROM sites JOIN scopes ON host = sites.site WHERE is_url
    UNION
    -- A page that has moved to another host takes its views along.
    SELECT input, scope FROM totals WHERE scope IS NOT NULL
)
SELECT scope, count(DISTINCT day_number) AS days
FROM (
    FROM with_rows
    UNION
    SELECT input, scope
    FROM inputs, (FROM scopes SEMI JOIN with_rows USING (scope) WHERE NOT is_web)
    WHERE lists_every_site
) JOIN input_days USING (input)
GROUP BY scope;

SELECT count(DISTINCT day_number) FROM input_days;
