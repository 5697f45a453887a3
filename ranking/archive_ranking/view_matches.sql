-- The page that each row of the view files is for.

-- ## scopes
-- In:  docs.
-- Out: scoped_docs, a row per page, with its scope: what a table covers as a whole. That is a wiki, or the
--      web pages of a host.
CREATE VIEW scoped_docs AS
SELECT doc_id, site, host, source = 'web' AS is_web, if(is_web, '//' || host, site) AS scope FROM docs;

-- ## id_totals
-- In:  nothing.
-- Out: id_totals, still empty, for a row per input and site with the sums of the rows that view_ids matches.
CREATE TABLE id_totals (input INTEGER, site VARCHAR, day DATE, rows BIGINT, views BIGINT);

-- ## id_sizes
-- In:  page_ids.
-- Out: a row per wiki, with the length of its array and the end of all doc ids. The wikis share $places.
SELECT
    site,
    1 + greatest(0, least(max(page_id), count(*) * $per_id, count(*) * $places // sum(count(*)) OVER ()))::BIGINT,
    1 + max(max(doc_id)) OVER ()
FROM page_ids
GROUP BY site;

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

-- ## unused
-- In:  view_rows.
-- Out: whole_rows, the same with the columns that no file need have. Returns which of series and near_keys
--      would be NULL in every row of the next section.
CREATE VIEW whole_rows AS
FROM view_rows
UNION ALL BY NAME
SELECT
    NULL::BIGINT AS loose_key, NULL::BIGINT AS slash_key, NULL::BIGINT AS www_key, NULL::BIGINT AS www_slash_key,
    NULL::STRUCT(day DATE, views BIGINT)[] AS series, NULL::INTEGER AS member
WHERE false;

SELECT 'series' WHERE NOT EXISTS (FROM (DESCRIBE view_rows) WHERE column_name = 'series')
UNION ALL
SELECT 'near_keys'
WHERE NOT EXISTS (FROM whole_rows WHERE coalesce(loose_key, slash_key, www_key, www_slash_key) IS NOT NULL);

-- ## match
-- In:  whole_rows, input_files, page_ids, titles.
-- Out: $path, a row per view row, with the page that its id leads to, or else its title, or NULL.
--      A row without a site belongs to $path_host. Only a row without a page keeps its name and keys,
--      and only one with a page its series. Writing is most of the cost, even of NULLs, so the columns
--      that are $unused are left out.
COPY (
    WITH looked_up AS (
        SELECT
            input,
            if(view_rows.site = '', $path_host::VARCHAR, view_rows.site) AS site,
            view_rows.site = '' OR loose_key IS NOT NULL AS is_url,
            day,
            coalesce(page_ids.doc_id, titles.doc_id) AS doc_id,
            if(
                page_ids.doc_id IS NULL AND titles.doc_id IS NULL,
                coalesce(name, 'page id ' || view_rows.page_id, ''),
                NULL
            ) AS unmatched_name,
            if(unmatched_name IS NULL, NULL, view_rows.key) AS missed_key,
            if(
                unmatched_name IS NULL OR coalesce(loose_key, slash_key, www_key, www_slash_key) IS NULL,
                NULL,
                [loose_key, slash_key, www_key, www_slash_key]
            ) AS near_keys,
            views,
            rows,
            if(unmatched_name IS NULL, series, NULL) AS series
        FROM whole_rows AS view_rows
        JOIN input_files
            ON input_files.file_index = view_rows.file_index
            AND input_files.member = coalesce(view_rows.member, 0)
        -- One number for the site and the id halves the table that each row is looked up in.
        LEFT JOIN (
            SELECT xor(hash(site), page_id::UBIGINT) AS id, doc_id FROM page_ids WHERE page_id >= 0
        ) AS page_ids ON page_ids.id = xor(hash(view_rows.site), try_cast(view_rows.page_id AS UBIGINT))
        LEFT JOIN titles ON titles.key = if(page_ids.doc_id IS NULL, view_rows.key, NULL)
    )
    SELECT COLUMNS(lambda name: NOT list_contains($unused::VARCHAR[], name)) FROM looked_up
) TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 256);

-- ## matched
-- In:  found, the files that this and the next sections write.
-- Out: matched, their rows, with the columns that only some of them have.
CREATE OR REPLACE VIEW matched AS
SELECT * REPLACE (coalesce(is_repeat, false) AS is_repeat)
FROM (
    FROM found
    UNION ALL BY NAME
    SELECT
        NULL::VARCHAR AS scope, NULL::BOOLEAN AS is_repeat, NULL::BIGINT[] AS near_keys,
        NULL::STRUCT(day DATE, views BIGINT)[] AS series
    WHERE false
);

-- ## url_names
-- In:  matched, urls, loose_names, scoped_docs.
-- Out: url_names, a row per hash of a URL that a row without a page asks for, with the page that it leads to.
--      Returns their number.
CREATE TABLE url_names AS
WITH names AS (
    SELECT
        unnest([key, loose_key, if(host = $path_host::VARCHAR, path_key, NULL)]) AS name,
        doc_id, is_alias, is_gone, is_https, key
    FROM urls
    UNION ALL
    SELECT loose_key, doc_id, false, false, true, loose_key FROM loose_names
), asked AS (
    SELECT missed_key AS name FROM matched UNION ALL SELECT unnest(near_keys) FROM matched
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
        if(coalesce(exact.name, loose.name, slash.name, www.name, www_slash.name) IS NULL, unmatched_name, NULL)
            AS unmatched_name,
        views,
        rows,
        series
    FROM matched
    LEFT JOIN url_names AS exact ON exact.name = missed_key
    LEFT JOIN url_names AS loose ON loose.name = near_keys[1]
    LEFT JOIN url_names AS slash ON slash.name = near_keys[2]
    LEFT JOIN url_names AS www ON www.name = near_keys[3]
    LEFT JOIN url_names AS www_slash ON www_slash.name = near_keys[4]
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

-- ## mostly_misses
-- In:  matched.
-- Out: whether most of its rows have no page.
SELECT 2 * count(doc_id) < count(*) FROM matched;

-- ## write
-- In:  matched and id_totals, whose inputs from $first to $last are one part, and become its members from 0.
-- Out: $hits, a row per page, member and day. They are in the order of the pages, so that a range
--      of those can be read alone. $totals, a row per member, site and day, and for whether a page was found.
COPY (
    SELECT doc_id, (input - $first)::INTEGER AS member, day, least(sum(views), 9223372036854775807)::BIGINT AS views
    FROM (
        SELECT doc_id, input, day, views FROM matched WHERE doc_id IS NOT NULL AND series IS NULL
        UNION ALL
        SELECT doc_id, input, unnest(series, recursive := true) FROM matched WHERE series IS NOT NULL
    )
    WHERE input BETWEEN $first AND $last
    GROUP BY doc_id, input, day
    ORDER BY doc_id
) TO $hits (FORMAT parquet, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE 32768);

-- Parquet has no integer of 128 bits.
COPY (
    SELECT
        input - $first AS member, site, is_url, scope, day, is_repeat, doc_id IS NOT NULL AS is_hit,
        sum(rows)::DECIMAL(38) AS rows, sum(views)::DECIMAL(38) AS views
    FROM matched
    WHERE input BETWEEN $first AND $last
    GROUP BY ALL
    UNION ALL
    SELECT 0, site, false, NULL, day, false, true, rows, views FROM id_totals WHERE input = $first
) TO $totals (FORMAT parquet);

-- ## write_misses
-- In:  matched, whose inputs from $first to $last are one part.
-- Out: $misses, a row per view row without a page.
COPY (
    SELECT unmatched_name, views FROM matched WHERE input BETWEEN $first AND $last AND unmatched_name IS NOT NULL
) TO $misses (FORMAT parquet, DICTIONARY_SIZE_LIMIT 256);
