-- In:  matched, inputs.
-- Out: totals, a row per view file, site and day. covered, a row per site that any file has a row for,
--      with the number of days of those files. Returns the number of days over all sites.

-- Numbers the days. A file's undated rows are a day of their own, before every date.
CREATE MACRO day_number(input, day) AS coalesce(day - DATE '1970-01-01', -(1::BIGINT << 32) - input);

CREATE TABLE totals AS
SELECT
    input,
    site,
    day,
    sum(rows) AS rows,
    sum(rows) FILTER (doc_id IS NOT NULL) AS matched_rows,
    sum(views) AS views,
    sum(views) FILTER (doc_id IS NOT NULL) AS matched_views
FROM matched
GROUP BY input, site, day;

CREATE TABLE input_days AS
SELECT input, day_number(input, day) AS day_number FROM totals
UNION
SELECT input, unnest(generate_series(day_number(input, first_day), day_number(input, last_day)))
FROM inputs
-- One total for a whole month says nothing of its days, which would all count 0.
WHERE first_day <= last_day AND (lists_every_site OR input IN (SELECT input FROM totals WHERE day IS NOT NULL));

CREATE TABLE covered AS
SELECT site, count(DISTINCT day_number) AS days
FROM (
    SELECT input, site FROM totals
    UNION
    SELECT input, site FROM inputs, (SELECT DISTINCT site FROM totals) WHERE lists_every_site
) JOIN input_days USING (input)
GROUP BY site;

SELECT count(DISTINCT day_number) FROM input_days;
