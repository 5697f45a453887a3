-- In:  placed, a row per judged page, with its place in one order; $sizes, ascending numbers of pages.
-- Out: a row per stretch of places that ends at one of the sizes: that size's number from 0, the gain,
--      the discounted gain, and the sum of place times doubled rank.
SELECT
    len(list_filter($sizes::BIGINT[], lambda size: size < place)) AS stretch,
    sum(gain),
    sum(gain / log2(place + 1)),
    sum(place * double_rank)
FROM placed
GROUP BY stretch
ORDER BY stretch;
