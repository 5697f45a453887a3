-- Each page's views, from the rows of the view files.

-- ## inputs
-- In:  bound lists, with an element per view file.
-- Out: inputs, a row per view file. medians, still empty, for a row per viewed page.
CREATE TABLE inputs AS
SELECT
    generate_subscripts($groups::INTEGER[], 1) - 1 AS input,
    unnest($groups::INTEGER[]) AS input_group,
    unnest($first_days::DATE[]) AS first_day,
    unnest($last_days::DATE[]) AS last_day,
    unnest($lists_every_site::BOOLEAN[]) AS lists_every_site;

CREATE TABLE medians (doc_id BIGINT, median DOUBLE);

-- ## files
-- In:  bound lists, with an element per Parquet file and view file that it is from.
-- Out: input_files, a row per element.
CREATE OR REPLACE TABLE input_files AS
SELECT
    unnest($indexes::BIGINT[]) AS file_index,
    unnest($members::INTEGER[]) AS member,
    unnest($inputs::INTEGER[]) AS input;

-- ## none
-- In:  nothing.
-- Out: view_rows without a row, for inputs that left no file.
CREATE VIEW view_rows AS
SELECT
    '' AS site, '' AS name, 0::BIGINT AS key, 0::BIGINT AS page_id, NULL::DATE AS day, 0::BIGINT AS views,
    0::BIGINT AS rows, 0::BIGINT AS file_index
LIMIT 0;

-- ## match
-- In:  view_rows, input_files, page_ids, titles.
-- Out: $path, a row per view row, with the page that its id leads to, or else its title, or NULL.
--      A row without a site belongs to $path_host. Only a row without a page keeps its name and keys,
--      and only one with a page its series.
COPY (
    SELECT
        input,
        if(view_rows.site = '', $path_host::VARCHAR, view_rows.site) AS site,
        view_rows.site = '' OR loose_key IS NOT NULL AS is_url,
        NULL::VARCHAR AS scope,
        day,
        coalesce(page_ids.doc_id, titles.doc_id) AS doc_id,
        page_ids.doc_id IS NULL AND titles.doc_id IS NULL AS missed,
        if(missed, coalesce(name, 'page id ' || view_rows.page_id, ''), NULL) AS unmatched_name,
        if(missed, view_rows.key, NULL) AS missed_key,
        if(missed, loose_key, NULL) AS missed_loose_key,
        slash_key,
        www_key,
        www_slash_key,
        views,
        rows,
        if(missed, NULL, series) AS series,
        false AS is_repeat
    FROM (
        FROM view_rows
        -- The columns that no file need have.
        UNION ALL BY NAME
        SELECT
            NULL::BIGINT AS loose_key, NULL::BIGINT AS slash_key, NULL::BIGINT AS www_key,
            NULL::BIGINT AS www_slash_key, NULL::STRUCT(day DATE, views BIGINT)[] AS series,
            NULL::INTEGER AS member
        WHERE false
    ) AS view_rows
    JOIN input_files
        ON input_files.file_index = view_rows.file_index AND input_files.member = coalesce(view_rows.member, 0)
    LEFT JOIN page_ids ON page_ids.site = view_rows.site AND page_ids.page_id = view_rows.page_id
    LEFT JOIN titles USING (key)
) TO $path (FORMAT parquet);

-- ## url_names
-- In:  matched, urls, loose_names, docs.
-- Out: scoped_docs, a row per page, with its scope: what a table covers as a whole. That is a wiki, or the
--      web pages of a host. url_names, a row per hash of a URL that a row without a page asks for, with the
--      page that it leads to. Returns their number.
CREATE VIEW scoped_docs AS
SELECT doc_id, site, host, source = 'web' AS is_web, if(is_web, '//' || host, site) AS scope FROM docs;

CREATE TABLE url_names AS
WITH names AS (
    SELECT
        unnest([key, loose_key, if(host = $path_host::VARCHAR, path_key, NULL)]) AS name,
        doc_id, is_alias, is_gone, is_https, key
    FROM urls
    UNION ALL
    SELECT loose_key, doc_id, false, false, true, loose_key FROM loose_names
), asked AS (
    SELECT unnest([missed_key, missed_loose_key, slash_key, www_key, www_slash_key]) AS name
    FROM matched
    WHERE missed
), best AS (
    SELECT name, doc_id
    FROM names SEMI JOIN asked USING (name)
    QUALIFY row_number() OVER (PARTITION BY name ORDER BY is_alias, is_gone, is_https DESC, key) = 1
)
SELECT name, doc_id, scope FROM best JOIN scoped_docs USING (doc_id);

-- ## match_urls
-- In:  matched, url_names.
-- Out: $path, the rows of matched. One without a page gets the page, and its scope, of the first of its
--      keys that leads to one as a URL.
COPY (
    SELECT
        input,
        site,
        is_url OR exact.doc_id IS NOT NULL AS is_url,
        coalesce(exact.scope, loose.scope, slash.scope, www.scope, www_slash.scope) AS scope,
        day,
        coalesce(matched.doc_id, exact.doc_id, loose.doc_id, slash.doc_id, www.doc_id, www_slash.doc_id) AS doc_id,
        unmatched_name,
        views,
        rows,
        series,
        is_repeat
    FROM matched
    LEFT JOIN url_names AS exact ON exact.name = missed_key
    LEFT JOIN url_names AS loose ON loose.name = missed_loose_key
    LEFT JOIN url_names AS slash ON slash.name = slash_key
    LEFT JOIN url_names AS www ON www.name = www_key
    LEFT JOIN url_names AS www_slash ON www_slash.name = www_slash_key
) TO $path (FORMAT parquet);

-- ## item_rows
-- In:  view_rows and input_files, now of the tables of Wikidata items; items, docs.
-- Out: item_rows, a row per view row. item_wikis, a row per wiki that has items. item_days, a row per view
--      file, day, and wiki with items that its rows are for. Returns the number of pages with an item.
CREATE VIEW item_rows AS
SELECT input, item, site, day, views, rows
FROM (FROM view_rows UNION ALL BY NAME SELECT NULL::INTEGER AS member WHERE false) AS view_rows
JOIN input_files
    ON input_files.file_index = view_rows.file_index AND input_files.member = coalesce(view_rows.member, 0);

CREATE TABLE item_wikis AS SELECT DISTINCT site FROM docs SEMI JOIN items USING (doc_id);

CREATE TABLE item_days AS
SELECT input, day, wikis.site
FROM (SELECT DISTINCT input, day, site FROM item_rows) AS days
JOIN item_wikis AS wikis ON wikis.site = coalesce(days.site, wikis.site);

SELECT count(*) FROM items;

-- ## match_items
-- In:  item_rows, item_days, items, docs.
-- Out: $path, more rows of matched, for one $part of the items. An item may have a page in each wiki, and
--      all but the first of those give repeats, which the totals leave out.
CREATE TABLE item_pages AS
SELECT
    item,
    doc_id,
    site,
    row_number() OVER (PARTITION BY item ORDER BY doc_id) > 1 AS is_later,
    row_number() OVER (PARTITION BY item, site ORDER BY doc_id) > 1 AS is_later_in_site
FROM items JOIN docs USING (doc_id)
WHERE item % $parts = $part;

CREATE TABLE item_matches AS
SELECT
    input, page.site, day, doc_id, views, rows,
    if(doc_id IS NULL, part.item, NULL) AS missed_item,
    coalesce(if(part.site IS NULL, is_later, is_later_in_site), false) AS is_repeat
FROM (FROM item_rows WHERE item % $parts = $part) AS part
LEFT JOIN item_pages AS page ON page.item = part.item AND page.site = coalesce(part.site, page.site);

DROP TABLE item_pages;

COPY (
    WITH largest AS (
        SELECT DISTINCT missed_item AS named
        FROM (FROM item_matches WHERE doc_id IS NULL ORDER BY views DESC, missed_item LIMIT 1000)
    )
    SELECT * EXCLUDE (missed_item), false AS is_url FROM item_matches WHERE doc_id IS NOT NULL
    UNION ALL BY NAME
    -- Most of QRank's rows are for other wikis' pages. They are added up, apart from the most viewed.
    SELECT
        input, day, 'Q' || named AS unmatched_name, least(sum(views), 9223372036854775807)::BIGINT AS views,
        sum(rows)::BIGINT AS rows, false AS is_repeat
    FROM item_matches LEFT JOIN largest ON named = missed_item
    WHERE doc_id IS NULL
    GROUP BY input, day, named
    UNION ALL BY NAME
    -- These cover each wiki that has ids, whether or not a row is for one of its pages.
    SELECT *, false AS is_url, 0::BIGINT AS views, 0::BIGINT AS rows, true AS is_repeat FROM item_days
) TO $path (FORMAT parquet);

DROP TABLE item_matches;

-- ## without_items
-- In:  docs, item_wikis.
-- Out: a row per wiki that has no items.
SELECT DISTINCT site FROM docs ANTI JOIN item_wikis USING (site) WHERE source <> 'web' ORDER BY site;

-- ## days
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
    sum(rows) FILTER (NOT is_repeat) AS rows,
    sum(rows) FILTER (NOT is_repeat AND doc_id IS NOT NULL) AS matched_rows,
    sum(views) FILTER (NOT is_repeat) AS views,
    sum(views) FILTER (NOT is_repeat AND doc_id IS NOT NULL) AS matched_views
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

-- ## daily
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

-- ## median
-- In:  piece, the rows of daily for one range of pages.
-- Out: added to medians, a row per page, with the views of its median day.
INSERT INTO medians
WITH page_days AS (
    SELECT doc_id, days, sum(views)::DOUBLE AS views FROM piece GROUP BY doc_id, days, day_number
), pages AS (
    SELECT doc_id, days, list_reverse_sort(list(views)) AS best_first FROM page_days GROUP BY doc_id, days
)
-- Days without a row lie past the end of the list, and count 0.
SELECT doc_id, (coalesce(best_first[(days + 1) // 2], 0) + coalesce(best_first[days // 2 + 1], 0)) / 2
FROM pages;

-- ## write
-- In:  scoped_docs, covered, matched, medians.
-- Out: $path, a row per page of a covered scope, with its views and the popularity that orders it.
COPY (
    WITH sums AS (
        SELECT doc_id, least(sum(views), 9223372036854775807)::BIGINT AS total FROM matched GROUP BY doc_id
    )
    SELECT
        doc_id,
        coalesce(total, 0) AS views,
        coalesce(if($median, median, total), 0)::DOUBLE AS popularity
    FROM scoped_docs
    SEMI JOIN covered USING (scope)
    LEFT JOIN sums USING (doc_id)
    LEFT JOIN medians USING (doc_id)
) TO $path (FORMAT parquet, COMPRESSION zstd);

-- ## groups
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

-- ## unmatched
-- In:  matched.
-- Out: a row for each of the ten names with the most views that reached no page.
SELECT unmatched_name, sum(views) AS total
FROM matched
WHERE doc_id IS NULL AND unmatched_name IS NOT NULL
GROUP BY unmatched_name
ORDER BY total DESC, unmatched_name
LIMIT 10;
