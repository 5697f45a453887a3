-- In:  pages, terms, later (the later views of each page that they cover).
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
