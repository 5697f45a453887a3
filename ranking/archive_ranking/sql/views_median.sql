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
