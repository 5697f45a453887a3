-- In:  terms, a row per page with the list of its terms' values; $weights, in the same order.
-- Out: scores, a row per page, with the weighted sum, added up in the profile's order.
--      Returns a row per term that was NULL or not finite: its number from 0, and on how many pages.
CREATE TABLE scores AS
SELECT
    doc_id,
    list_reduce(
        list_transform(term_values, lambda value, i: if(isfinite(value), value * ($weights::DOUBLE[])[i], 0)),
        lambda total, part: total + part
    ) AS score,
    list_filter(
        list_transform(term_values, lambda value, i: if(isfinite(value), NULL, i - 1)),
        lambda term: term IS NOT NULL
    ) AS undefined
FROM terms;

SELECT term, count(*) FROM (SELECT unnest(undefined) AS term FROM scores) GROUP BY term ORDER BY term;
