-- Orders of the pages: judged by views that came later, or written for search to try.

-- ## names
-- In:  names, a row per published page and redirect, with its keys.
-- Out: $docs, $titles, $page_ids, $loose_names and $urls, as resolve.sql and captures.sql write them.
CREATE VIEW docs AS
SELECT doc_id, site, host, if(is_web, 'web', 'mediawiki') AS source FROM names WHERE NOT is_alias;

COPY docs TO $docs (FORMAT parquet);

COPY (SELECT key, doc_id FROM names WHERE NOT is_web) TO $titles (FORMAT parquet);

COPY (SELECT site, page_id, doc_id FROM names WHERE page_id IS NOT NULL) TO $page_ids (FORMAT parquet);

COPY (
    SELECT loose_key, arg_min(doc_id, (is_alias::BIGINT << 62) + (key >> 2)) AS doc_id
    FROM names
    WHERE NOT is_web
    GROUP BY loose_key
) TO $loose_names (FORMAT parquet);

COPY (
    SELECT key, loose_key, path_key, host, doc_id, is_alias, is_gone, is_https FROM names WHERE is_web
) TO $urls (FORMAT parquet);

-- ## weighing
-- In:  nothing.
-- Out: weighed, the score that pages.sql gives a page with those values of the terms.
CREATE MACRO weighed(term_values, weights) AS list_reduce(
    list_transform(term_values, lambda value, i: if(isfinite(value), value * weights[i], 0)),
    lambda total, part: total + part
);

-- ## judged
-- In:  pages, terms, later (the later views of each page that they cover); $groups.
-- Out: judged, a row per covered page that is no main page, with its gain and all that can order it.
--      Returns one row of totals.
CREATE TABLE judged AS
WITH gains AS (
    SELECT later.popularity AS gain, count(*) AS pages
    FROM later JOIN pages USING (doc_id)
    WHERE kind <> 'main'
    GROUP BY gain
), ranks AS (
    -- Equal gains share their mean rank. Doubled, that is a whole number.
    SELECT gain, (2 * sum(pages) OVER (ORDER BY gain DESC) - pages + 1)::BIGINT AS double_rank FROM gains
)
SELECT
    doc_id, rank, coalesce(title, url) AS name, length, inlinks, pagerank, pages.popularity, term_values,
    -- Salted, since the index's own order ends in a hash of the URL.
    md5_number('eval ' || url) AS tie,
    (row_number() OVER (ORDER BY md5_number('eval ' || url)) % $groups)::INTEGER AS page_group,
    pages.views AS earlier_views,
    later.views AS later_views,
    gain,
    double_rank
FROM pages JOIN later USING (doc_id) JOIN terms USING (doc_id) JOIN ranks ON gain = later.popularity
WHERE kind <> 'main';

SELECT
    count(*),
    count(*) FILTER (later_views > 0),
    sum(later_views),
    sum(gain),
    count(earlier_views) > 0,
    bool_and(earlier_views IS NOT DISTINCT FROM later_views),
    sum(double_rank::HUGEINT * double_rank)
FROM judged;

-- ## undefined
-- In:  judged.
-- Out: a row per term that is NULL or not finite somewhere: its number from 0, and on how many pages.
SELECT term, count(*)
FROM (SELECT unnest(list_transform(term_values, lambda value, i: if(isfinite(value), NULL, i - 1))) AS term FROM judged)
WHERE term IS NOT NULL
GROUP BY term
ORDER BY term;

-- ## sums
-- In:  placed, a row per judged page, with its place in one order; $sizes, ascending numbers of pages;
--      $band_growth.
-- Out: sums, a row per group of pages, band of places and stretch of places that ends at one of the sizes.
--      Returns a row per stretch: its size's number from 0, the gain, the discounted gain, and the sum of
--      place times doubled rank.
CREATE OR REPLACE TABLE sums AS
SELECT
    len(list_filter($sizes::BIGINT[], lambda size: size < place)) AS stretch,
    floor(ln(place) / ln($band_growth))::INTEGER AS band,
    page_group,
    count(*) AS pages,
    sum(gain) AS gain,
    sum(gain / log2(place + 1)) AS dcg,
    sum(place) AS x,
    sum(double_rank) AS y,
    sum(place * place) AS xx,
    sum(double_rank * double_rank) AS yy,
    sum(place * double_rank) AS xy
FROM placed
GROUP BY stretch, band, page_group;

SELECT stretch, sum(gain), sum(dcg), sum(xy) FROM sums GROUP BY stretch ORDER BY stretch;

-- ## cells
-- In:  sums.
-- Out: a row per group of pages and band of places, with its pages and their gain.
SELECT page_group, band, sum(pages), sum(gain) FROM sums GROUP BY page_group, band;

-- ## moments
-- In:  sums.
-- Out: a row per group of pages, with the sums that a correlation of place and doubled rank needs.
SELECT sum(pages), sum(x), sum(y), sum(xx), sum(yy), sum(xy) FROM sums GROUP BY page_group ORDER BY page_group;

-- ## scores
-- In:  judged, weighed; $weights, one for each term.
-- Out: rescored, a row per judged page, with its score under those weights.
CREATE OR REPLACE TABLE rescored AS
SELECT weighed(term_values, $weights::DOUBLE[]) AS score, tie, page_group, gain, double_rank FROM judged;

-- ## plain_orders
-- In:  pages.
-- Out: $alphabet and $none, each a row per page, best first, with its score. The alphabet deals out the
--      index's own scores, so that it lifts its first pages as much as the index does.
COPY (
    WITH placed AS (
        SELECT doc_id, row_number() OVER (ORDER BY coalesce(title, url), md5_number('eval ' || url)) AS rank
        FROM pages
    )
    SELECT placed.doc_id, score FROM placed JOIN pages USING (rank) ORDER BY rank
) TO $alphabet (FORMAT parquet);

COPY (SELECT doc_id, 0::DOUBLE AS score FROM pages ORDER BY md5_number('eval ' || url)) TO $none (FORMAT parquet);

-- ## profile_order
-- In:  pages, terms; $weights, one for each term.
-- Out: $path, a row per page, best first, with its score; judged, the pages' values of the terms.
CREATE VIEW judged AS FROM terms;

COPY (
    SELECT doc_id, weighed(term_values, $weights::DOUBLE[]) AS score
    FROM terms JOIN (SELECT doc_id, rank_offset FROM pages) USING (doc_id)
    ORDER BY score DESC, rank_offset
) TO $path (FORMAT parquet);
