-- In:  docs, pageranks, page_views.
-- Out: offsets, a row per page, with its position in the frequency table. Returns their number.
CREATE TABLE offsets AS
WITH placed AS (
    -- Pages that a view table covers and pages that none does are ordered apart.
    SELECT
        doc_id,
        popularity IS NOT NULL AS is_covered,
        row_number() OVER (
            PARTITION BY popularity IS NOT NULL
            ORDER BY popularity DESC, pagerank DESC, length DESC NULLS LAST, md5_number(url), doc_id
        ) - 1 AS place
    FROM docs JOIN pageranks USING (doc_id) LEFT JOIN page_views USING (doc_id)
), sizes AS (
    SELECT count(*) AS covered, (SELECT count(*) FROM docs) - count(*) AS uncovered FROM page_views
)
-- They merge by percentile, place / own size. Multiplied by both sizes, that is an exact integer.
SELECT
    doc_id,
    row_number() OVER (ORDER BY place * greatest(if(is_covered, uncovered, covered), 1), is_covered DESC) - 1
        AS rank_offset
FROM placed CROSS JOIN sizes;
