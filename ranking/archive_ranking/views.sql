-- Each page's views, from the rows of the view files that have been matched to pages.

-- ## inputs
-- In:  bound lists, with an element per view file; parts, the totals of the matched parts.
-- Out: inputs, a row per view file. totals, the rows of parts, each with its view file.
CREATE TABLE inputs AS
SELECT
    generate_subscripts($groups::INTEGER[], 1) - 1 AS input,
    unnest($parts::BIGINT[]) AS file_index,
    unnest($members::INTEGER[]) AS member,
    unnest($groups::INTEGER[]) AS input_group,
    unnest($first_days::DATE[]) AS first_day,
    unnest($last_days::DATE[]) AS last_day,
    unnest($lists_every_site::BOOLEAN[]) AS lists_every_site;

CREATE TABLE totals AS
SELECT input, site, is_url, scope, day, is_repeat, is_hit, rows::HUGEINT AS rows, views::HUGEINT AS views
FROM parts JOIN inputs USING (file_index, member);

-- ## days
-- In:  totals, inputs, scoped_docs.
-- Out: covered, a row per scope that any file has a row for, with the number of days of those files.
--      covered_docs, a row per page of those, with that number. Returns the number of days over all sites.

-- Numbers the days. A file's undated rows are a day of their own, before every date.
CREATE MACRO day_number(input, day) AS coalesce(day - DATE '1970-01-01', -(1::BIGINT << 32) - input);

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

CREATE TABLE covered_docs AS SELECT doc_id, days FROM scoped_docs JOIN covered USING (scope) ORDER BY doc_id;

SELECT count(DISTINCT day_number) FROM input_days;

-- ## dated
-- In:  hits, inputs, input_days; $hit_parts, the number of the part of each file of hits.
-- Out: dated_hits, each with the number of its day. placed_hits, each with that day's place among all, from 0.
CREATE TABLE hit_inputs AS
SELECT hit_file AS file_index, member, input
FROM (
    SELECT generate_subscripts($hit_parts::BIGINT[], 1) - 1 AS hit_file, unnest($hit_parts::BIGINT[]) AS file_index
)
JOIN inputs USING (file_index);

CREATE VIEW dated_hits AS
SELECT doc_id, views, day_number(input, day) AS day_number FROM hits JOIN hit_inputs USING (file_index, member);

CREATE TABLE day_places AS
SELECT day_number, row_number() OVER () - 1 AS place FROM (SELECT DISTINCT day_number FROM input_days);

CREATE VIEW placed_hits AS FROM dated_hits JOIN day_places USING (day_number);

-- ## sizes
-- In:  hits, docs, totals.
-- Out: combined, still empty. Returns the number of hits, the end of the doc ids, and the sum of all views.
CREATE TABLE combined (doc_id BIGINT, views BIGINT, popularity DOUBLE);

SELECT (SELECT count(*) FROM hits), coalesce(max(doc_id) + 1, 0), (SELECT coalesce(sum(views), 0) FROM totals)
FROM docs;

-- ## ranges
-- In:  hits, counted for each $width doc ids.
-- Out: the last doc id of each range of pages that has about $range_rows hits.
SELECT max(last)
FROM (
    SELECT last, (sum(rows) OVER (ORDER BY last ROWS UNBOUNDED PRECEDING) - rows) // $range_rows AS range
    FROM (SELECT max(doc_id) AS last, count(*) AS rows FROM hits GROUP BY doc_id // $width)
)
GROUP BY range
ORDER BY range;

-- ## sum
-- In:  hits, of the pages from $first to $last.
-- Out: added to combined, a row per page with a hit, which is as popular as the sum of its views.
INSERT INTO combined
SELECT doc_id, least(sum(views), 9223372036854775807)::BIGINT AS total, total
FROM hits
WHERE doc_id BETWEEN $first AND $last
GROUP BY doc_id;

-- ## median
-- In:  dated_hits and covered_docs, of the same pages.
-- Out: the same, where a page is as popular as the views of its median day.
INSERT INTO combined
WITH page_days AS (
    SELECT doc_id, sum(views) AS views
    FROM dated_hits
    WHERE doc_id BETWEEN $first AND $last
    GROUP BY doc_id, day_number
), pages AS (
    SELECT doc_id, sum(views) AS total, list(views::DOUBLE) AS each_day
    FROM page_days
    GROUP BY doc_id
)
SELECT
    doc_id,
    least(total, 9223372036854775807),
    -- Days without a row count 0.
    if(2 * len(each_day) < days, 0, list_median(list_resize(each_day, days, 0)))
FROM pages JOIN (FROM covered_docs WHERE doc_id BETWEEN $first AND $last) USING (doc_id);

-- ## write
-- In:  covered_docs, combined.
-- Out: $path, a row per page of a covered scope, with its views and the popularity that orders it.
COPY (
    SELECT doc_id, coalesce(views, 0) AS views, coalesce(popularity, 0) AS popularity
    FROM covered_docs LEFT JOIN combined USING (doc_id)
) TO $path (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1);

-- ## without_items
-- In:  docs, items.
-- Out: a row per wiki that has no items.
SELECT site FROM docs WHERE source <> 'web'
EXCEPT
SELECT site FROM docs SEMI JOIN items USING (doc_id)
ORDER BY site;

-- ## groups
-- In:  inputs, totals.
-- Out: a row per group of view files, with its rows and views, and those of them that matched.
SELECT
    input_group,
    coalesce(sum(rows), 0),
    coalesce(sum(rows) FILTER (is_hit), 0),
    coalesce(sum(views), 0),
    coalesce(sum(views) FILTER (is_hit), 0)
FROM inputs LEFT JOIN (FROM totals WHERE NOT is_repeat) USING (input)
GROUP BY input_group
ORDER BY input_group;

-- ## unmatched
-- In:  misses.
-- Out: a row for each of the ten names with the most views that reached no page.
SELECT unmatched_name AS name, sum(views) AS total
FROM misses
WHERE name IS NOT NULL
GROUP BY name
ORDER BY total DESC, name
LIMIT 10;
